/* Hidden memory holds the records and the runtime's state. It lies at a random address and is reached through the GS
 * base, so ordinary memory holds no pointer to it. abi/address_space.h draws it. Its first part, the window, is mapped
 * at start-up and has the tables that compiled code reads. */
#pragma once

#include "base/keys.h"
#include "process/hooks.h"
#include "process/options.h"

/* A thread that is older than the runtime has a zero GS base, and so reads NOT_ATTACHED. */
enum readiness : uint8_t { NOT_ATTACHED, READY, BEHIND_KEY };

/* The fixed page, which any thread may read at any time. Under records=pkey it has no key, and is read-only. */
struct hidden_fixed {
    uint64_t signature;
    uintptr_t base;            /* for mapping more, since a seccomp filter may forbid asking the kernel */
    uintptr_t withheld_shift;  /* from a table that inline code reads to the runtime's own */
    uintptr_t directory_shift; /* the same for the records' directory, which a monitor also moves */
    uint32_t keys_to_write;    /* the PKRU bits to clear before writing hidden memory, or SWITCH_IS_SMAP */
    uint8_t records_key;       /* or 0 */
    enum readiness readiness;
    uint8_t smap_kind; /* the mechanism whose virtual machine the process runs in, or 0 */
    bool has_domains;
    bool has_log;
    bool logs_without_keys; /* there is a log, and appending to it needs no change to PKRU */
};

struct hidden_state {
    uint64_t chunk_count;
    uint64_t shared_range_count;
    bool log_only;
    bool has_data;
    bool is_started;
    /* The mechanisms that records=, vaults= and domains= name, all known to be available; or MECHANISM_AUTO. */
    enum mechanism_kind for_records, for_vaults, for_domains;
};

ASSERT_FITS(HIDDEN_FIXED, sizeof(struct hidden_fixed), BAILEY_MEMCPY);
ASSERT_FITS(HIDDEN_STATE, sizeof(struct hidden_state), HIDDEN_SIGNALS);

static inline struct hidden_fixed HIDDEN *hidden_fixed(void) {
    return HIDDEN_AT(struct hidden_fixed, HIDDEN_FIXED);
}

static inline struct hidden_state HIDDEN *hidden_state(void) {
    return HIDDEN_AT(struct hidden_state, HIDDEN_STATE);
}

static inline uintptr_t HIDDEN *record_directory(void) {
    return HIDDEN_AT(uintptr_t, BAILEY_RECORD_DIRECTORY + hidden_fixed()->directory_shift);
}

/* The runtime's own copy of a code cache or of the mirror's directory, given the offset that inline code reads. */
static inline uintptr_t HIDDEN *hidden_table(uintptr_t table) {
    return HIDDEN_AT(uintptr_t, table + hidden_fixed()->withheld_shift);
}

/* Maps the window and sets the GS base, unless another copy of the runtime has. */
void hidden_create_window(void);

/* Makes the RO_AFTER_START variables read-only. */
void make_variables_read_only(void);

/* Lets threads that were running before the runtime was loaded find the window. */
void hidden_admit_earlier_threads(void);
KEEPS_REGISTERS void hidden_enter_slowly(void);

/* Every entry point of the runtime starts with this, after which it can read hidden memory. */
static inline void hidden_enter(void) {
    if (UNLIKELY(((volatile struct hidden_fixed HIDDEN *)hidden_fixed())->readiness != READY))
        hidden_enter_slowly();
}

/* The value of keys_to_write under records=smap. No set of keys equals it, since a key has two bits. */
#define SWITCH_IS_SMAP 0x80000000U
static inline uint32_t begin_writing(void) {
    uint32_t keys = hidden_fixed()->keys_to_write;
    return LIKELY(!keys) ? 0 : keys == SWITCH_IS_SMAP ? smap_begin_writing() : open_keys(keys);
}

static inline void end_writing(const uint32_t *opened) {
    if (UNLIKELY(*opened) && hidden_fixed()->keys_to_write == SWITCH_IS_SMAP)
        smap_end_writing();
    else
        close_keys(opened);
}

/* Lets the rest of the scope write hidden memory. That scope must not call any of the program's code. */
#define HIDDEN_WRITING __attribute__((cleanup(end_writing), unused)) const uint32_t writing = begin_writing()

/* Maps zeroed memory at an offset from the base. False if something else is there. */
bool hidden_map(uintptr_t offset, size_t size);
void hidden_unmap(uintptr_t offset, size_t size);
void hidden_set_key(uintptr_t offset, size_t size, int key);
/* Leaves inline code an empty directory of records, which sends every event to the runtime. */
void hidden_withhold_records(void);
/* Makes inline code call the runtime even for tiny copies, and for every pointer that crosses a call. Call it before
 * protecting the records, after which inline code must leave every decision to the runtime. */
void hidden_end_shortcuts(void);
/* Gives the window the key. Inline code cannot switch one, so it gets empty tables, which send it to the runtime. */
void hidden_protect_window(int key);
/* Makes the fixed page and the guard table writable, or read-only again. Only records=pkey needs that. */
void hidden_set_fixed_writable(bool is_writable);
void hidden_store(void HIDDEN *to, const void *from, size_t size);
/* Whole words only. */
void hidden_load(void *to, const void HIDDEN *from, size_t size);
/* Zeroes whole pages and returns them to the kernel. False if it refuses, as for locked memory. */
bool hidden_release(uintptr_t offset, size_t size);
