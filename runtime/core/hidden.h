/* Memory reached through the GS base, whose address is kept nowhere else. */
#ifndef BAILEY_CORE_HIDDEN_H
#define BAILEY_CORE_HIDDEN_H

#include "core/base.h"

#define HIDDEN __seg_gs
#define HIDDEN_AT(type, offset) ((type HIDDEN *)(uintptr_t)(offset))

/* The runtime's own part of the window, between the caches and the directories. */
#define HIDDEN_STATE (BAILEY_WINDOW + 0x10000)
#define HIDDEN_TRAPS (BAILEY_WINDOW + 0x20000)
#define HIDDEN_SHARED_RANGES (BAILEY_WINDOW + 0x100000)

/* Chunks of records start here, which puts their line marks at 4 GiB. */
#define HIDDEN_CHUNKS ((uintptr_t)1 << (32 + BAILEY_LINE_SHIFT))

struct hidden_state {
    uint64_t signature;
    uintptr_t base; /* for mapping more, since a seccomp filter may forbid asking the kernel */
    uint64_t chunk_count;
    uint64_t shared_range_count;
    bool log_only;
};

static inline struct hidden_state HIDDEN *hidden_state(void) {
    return HIDDEN_AT(struct hidden_state, HIDDEN_STATE);
}

/* Lets threads that were running before the runtime was loaded find the window. */
void hidden_admit_earlier_threads(void);
KEEPS_REGISTERS void hidden_attach_thread(void);

static inline bool hidden_is_attached(void) {
    return *HIDDEN_AT(volatile uint64_t, HIDDEN_STATE) != 0;
}

/* Every entry point of the runtime starts with this. */
static inline void hidden_enter(void) {
    if (UNLIKELY(!hidden_is_attached()))
        hidden_attach_thread();
}

/* Maps zeroed memory at an offset from the base. False if something else is there. */
bool hidden_map(uintptr_t offset, size_t size);
void hidden_unmap(uintptr_t offset, size_t size);
/* Zeroes whole pages and returns them to the kernel. False if it refuses, as for locked memory. */
bool hidden_release(uintptr_t offset, size_t size);

#endif
