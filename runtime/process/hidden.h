/* Hidden memory holds the records and the runtime's state. It lies at a random address and is reached through the GS
 * base, so ordinary memory holds no pointer to it. abi/address_space.h draws it. Its first part, the window, is mapped
 * at start-up and has the tables that compiled code reads. */
#pragma once

#include "base/keys.h"
#include "process/hooks.h"
#include "process/options.h"

/* A thread that is older than the runtime has a zero GS base, and so reads NOT_ATTACHED. */
enum readiness : uint8_t { NOT_ATTACHED, READY, BEHIND_KEY };

/* What mlockall has locked: nothing; all mappings, with room for ours; some, such as those that existed then; or new
 * ones too, within a limit that ours would use up. */
enum locking : uint8_t { LOCKS_NOTHING, LOCKS_EVERYTHING, LOCKS_SOME, LOCKS_A_LITTLE };

/* The fixed page, which any thread may read at any time. Under records=pkey it has no key, and is read-only. */
struct hidden_fixed {
    uint64_t signature;
    uintptr_t base;         /* for mapping more, since a seccomp filter may forbid asking the kernel */
    uint32_t keys_to_write; /* the PKRU bits to clear before writing hidden memory, or SWITCH_IS_SMAP */
    uint8_t records_key;    /* or 0 */
    enum readiness readiness;
    uint8_t smap_kind; /* the mechanism whose virtual machine the process runs in, or 0 */
    /* No domains, monitor, checked data, protected records or watcher of frees, so quick paths test nothing else. */
    bool is_basic;
    bool has_domains;
    bool has_log;
    bool runtime_writes_returns;
    bool logs_quickly; /* there is a log, and no domain or key to attend to before appending */
};

#define FREED_STACKS 64
#define CHUNK_GROUPS 251

struct hidden_state {
    uint32_t chunk_count; /* one more than the highest number that a chunk has had */
    uint32_t first_free_chunk;
    uint32_t sweep_position;
    uint32_t pages_left, pages_after_trim; /* see note_page_left */
    uint32_t lock_generation;              /* see recheck_locks */
    uint32_t thread_exit_key;
    uintptr_t thread_watcher; /* that key's destructor, or 0 */
    uintptr_t free_watcher;   /* see __bailey_watch_frees, or 0 */
    uintptr_t freed_stacks[FREED_STACKS];
    uint64_t shared_range_count;
    uintptr_t inverse_of_wiped_start, wiped_end; /* of the pages that the program has fork wipe */
    uint64_t last_question, last_answer;         /* positions in the log: see log_note_question */
    bool log_only;
    bool is_started;
    bool has_mirrors;
    /* The mechanisms that records=, vaults= and domains= name, all known to be available; or MECHANISM_AUTO. */
    enum mechanism_kind for_records, for_vaults, for_domains;
};

/* What a child of fork must not inherit, such as what threads are in the middle of. */
struct hidden_wiped {
    bool is_original; /* starts as true */
    bool is_trimming;
    bool is_making_exit_key;
    enum locking locking;
    /* Chunks share these, by their addresses. */
    bool is_retiring[CHUNK_GROUPS];
    uint32_t pins[CHUNK_GROUPS];
};

ASSERT_FITS(HIDDEN_FIXED, sizeof(struct hidden_fixed), BAILEY_MEMCPY);
ASSERT_FITS(HIDDEN_STATE, sizeof(struct hidden_state), BAILEY_HAS_DOUBTS);

static inline struct hidden_fixed HIDDEN *hidden_fixed(void) {
    return HIDDEN_AT(struct hidden_fixed, HIDDEN_FIXED);
}

static inline struct hidden_state HIDDEN *hidden_state(void) {
    return HIDDEN_AT(struct hidden_state, HIDDEN_STATE);
}

static inline volatile struct hidden_wiped HIDDEN *hidden_wiped(void) {
    return HIDDEN_AT(volatile struct hidden_wiped, HIDDEN_WIPED_BY_FORK);
}

static inline bool overlaps_hidden_memory(uintptr_t start, size_t size) {
    uintptr_t first = hidden_fixed()->base + BAILEY_WINDOW;
    return start - first < HIDDEN_LIMIT - BAILEY_WINDOW || first - start < size;
}

#define WINDOW_BYTES (BAILEY_WINDOW_END - BAILEY_WINDOW)
/* Returns 0 or an errno. */
int map_window(uintptr_t address);

/* Maps the window and sets the GS base, unless another copy of the runtime has. */
void hidden_create_window(void);

/* Makes the RO_AFTER_START variables read-only. */
void make_variables_read_only(void);

KEEPS_REGISTERS void hidden_enter_slowly(void);

/* Every entry point of the runtime starts with this, after which it can read hidden memory. */
static inline void hidden_enter(void) {
    if (UNLIKELY(((volatile struct hidden_fixed HIDDEN *)hidden_fixed())->readiness != READY))
        hidden_enter_slowly();
}

/* The same in fewer steps, where the caller is hardened code. That reads the records without asking whether their key
 * is open, and a fault opens it in the rare case that it is not. */
static inline void hidden_enter_from_hardened(void) {
    if (UNLIKELY(((volatile struct hidden_fixed HIDDEN *)hidden_fixed())->readiness == NOT_ATTACHED))
        hidden_enter_slowly();
}

/* The value of keys_to_write under records=smap. No set of keys equals it, since a key has two bits. */
#define SWITCH_IS_SMAP 0x80000000U
static inline uint32_t begin_writing(void) {
    uint32_t keys = hidden_fixed()->keys_to_write;
    return LIKELY(!keys) ? 0 : keys == SWITCH_IS_SMAP ? smap_begin_writing() : open_keys(keys);
}

/* Then it pays to look first whether there is anything to write. */
static inline bool writing_needs_switch(void) {
    return UNLIKELY(hidden_fixed()->keys_to_write & ~key_bits(0));
}

static inline void end_writing(const uint32_t *opened) {
    if (UNLIKELY(*opened) && hidden_fixed()->keys_to_write == SWITCH_IS_SMAP)
        smap_end_writing();
    else
        close_keys(opened);
}

/* Lets the rest of the scope write hidden memory. That scope must not call any of the program's code. */
#define HIDDEN_WRITING __attribute__((cleanup(end_writing), unused)) const uint32_t writing = begin_writing()

/* Maps zeroed memory that mlockall does not fill, and that has no huge pages. Returns 0 or an errno. */
int map_sparse(uintptr_t address, size_t size, int protection);
/* Locks pages as they are used. False if the limit has no room. */
bool lock_sparse(uintptr_t address, size_t size);
/* Frees the pages, locked or not, which then read as zero. False if the kernel refuses. */
bool discard_pages(uintptr_t address, size_t size);

/* Maps zeroed memory at an offset from the base. False if something else is there. */
bool hidden_map(uintptr_t offset, size_t size);
void hidden_unmap(uintptr_t offset, size_t size);
void hidden_set_key(uintptr_t offset, size_t size, int key);
/* Gives the window the key, which threads may read through. */
void hidden_protect_window(int key);
/* Makes the fixed page and the guard table writable, or read-only again. Only records=pkey needs that. */
void hidden_set_fixed_writable(bool is_writable);
void hidden_store(void HIDDEN *to, const void *from, size_t size);
/* Whole words only. */
void hidden_load(void *to, const void HIDDEN *from, size_t size);

static inline bool hidden_release(uintptr_t offset, size_t size) {
    return discard_pages(hidden_fixed()->base + offset, size);
}
