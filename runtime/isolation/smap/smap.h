/* smap: the process runs in supervisor mode in a virtual machine of its own. What is isolated lies in user pages, which
 * a thread can reach only while its AC flag is set. This is all that the rest of the runtime needs to know. */
#ifndef BAILEY_ISOLATION_SMAP_SMAP_H
#define BAILEY_ISOLATION_SMAP_SMAP_H

#include "isolation/state.h"

static inline bool is_smap(enum mechanism_kind kind) {
    return kind == MECHANISM_SMAP || kind == MECHANISM_SMAP_RING0;
}

static inline bool runs_under_smap(void) {
    return hidden_fixed()->smap_kind;
}

const char *smap_obstacle(void);

/* The last part of start-up. If an option names smap, this returns inside the virtual machine. */
void smap_start(void);

#endif
