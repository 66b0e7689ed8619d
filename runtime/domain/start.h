/* What a process, and then each thread, needs before it first enters a domain. Each gives 0 or an errno. */
#pragma once

#include "domain/state.h"

/* Why this process cannot have domains of that kind, as words that follow its name; or NULL if it can. */
const char *domains_obstacle(enum mechanism_kind kind);
int prepare_tables(void);
int prepare_process(enum mechanism_kind kind);
int prepare_thread(enum mechanism_kind kind);
/* A child of fork has no timers, and its system calls are not diverted. */
void prepare_thread_in_child(void);

static inline bool thread_is_prepared(enum mechanism_kind kind) {
    return domain_thread.is_prepared && (kind != MECHANISM_PKEY || domain_thread.is_prepared_for_keys);
}
