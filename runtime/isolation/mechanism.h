/* What a mechanism supplies. Placement, nesting, threads, signals and fork are common to all. */
#pragma once

#include "isolation/state.h"

/* Any member may be NULL. Those that return int give 0 or an errno. */
struct mechanism {
    const char *(*obstacle)(void);
    /* Takes and returns what one region needs, such as a key. */
    int (*claim)(struct region HIDDEN *region, bool stops_reads);
    void (*release)(struct region HIDDEN *region);
    /* Closes pages that have just been mapped readable and writable. */
    int (*protect)(struct region HIDDEN *region);
    /* Called when a thread gains or loses its right. */
    int (*open)(struct region HIDDEN *region);
    void (*close)(struct region HIDDEN *region);
    bool is_process_wide; /* so open and close take a lock, and need signals blocked */
    bool is_inherited;    /* by new threads */
};

extern __attribute__((visibility("hidden"))) const struct mechanism guard_mechanism, pages_mechanism, pkey_mechanism;
extern __attribute__((visibility("hidden"))) const struct mechanism *const mechanisms[MECHANISM_COUNT];

static inline const struct mechanism *mechanism_of(const struct region HIDDEN *region) {
    return mechanisms[region->mechanism];
}

/* Part of start-up. */
void guard_start(void);
