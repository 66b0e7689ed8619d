/* What isolation remembers. All of it is in hidden memory, so that no stray write can open a region. */
#pragma once

#include "isolation/isolation.h"
#include "process/domains.h"

#define HALF_ZONE (REGION_LIMIT / 2)
#define GAP_BYTES ((uintptr_t)BAILEY_GUARD_GAP)
#define RECORD_RANGE_LIMIT 64

struct isolation_summary {
    uint32_t lock;
    uint32_t region_keys;              /* the PKRU bits of the keys that regions have */
    uint32_t record_keys;              /* and of those that the records have */
    uint32_t domain_keys, sealed_keys; /* of domains, and of those among them that are sealed */
    uint32_t thread_blocks;
    uint32_t frame_pkru_offset; /* in a signal frame's XSAVE image; 0 until a key has been allocated */
    bool active;                /* the tables are mapped */
    bool has_fsgsbase;
    uint8_t guarded_accesses;
    uint8_t notices; /* that vault.c has given */
    bool locked_for_fork, blocked_for_fork;
    uint64_t mask_before_fork;
};

struct region {
    region_id id; /* 0 for a view, and while the region is being made or destroyed */
    uintptr_t start;
    size_t size; /* whole pages; 0 if the arena is free */
    uintptr_t view;
    region_id twin; /* see records/secret_values.h */
    uint16_t lead;  /* the bytes before those that were asked for, which end as near the last page's end as they can */
    uint8_t slack;  /* the bytes after them */
    uintptr_t copy_for_child;
    uint32_t lock, openers; /* for pages */
    enum mechanism_kind mechanism;
    uint8_t key;       /* or 0 */
    uint8_t quick_key; /* the same, if it may be opened with no lock */
    bool is_view, is_locked;
};

struct region_key {
    uint32_t count;
    uint32_t slots;   /* the sum of its regions' places in the table */
    uintptr_t sharer; /* the thread that has pinned it, as it must to put several there */
};

struct record_range {
    uintptr_t start;
    size_t size;
    unsigned accesses;
};

struct isolation_tables {
    struct region regions[REGION_LIMIT]; /* by arena */
    uint64_t serial;
    struct region_key keys[KEY_COUNT];
    uint32_t key_lock, keyed_regions, next_victim;
    bool has_had_regions;
    size_t record_range_count;
    struct record_range record_ranges[RECORD_RANGE_LIMIT];
};

ASSERT_FITS(HIDDEN_ISOLATION_SUMMARY, sizeof(struct isolation_summary), HIDDEN_STAND_IN_BASE);
ASSERT_FITS(HIDDEN_ISOLATION_TABLES, sizeof(struct isolation_tables), HIDDEN_THREAD_BLOCKS);

static inline struct isolation_summary HIDDEN *summary(void) {
    return HIDDEN_AT(struct isolation_summary, HIDDEN_ISOLATION_SUMMARY);
}

static inline struct isolation_tables HIDDEN *tables(void) {
    return HIDDEN_AT(struct isolation_tables, HIDDEN_ISOLATION_TABLES);
}

static inline bool isolation_is_active(void) {
    return __atomic_load_n(&summary()->active, __ATOMIC_ACQUIRE);
}

/* The address must be in the zone. */
static inline struct region HIDDEN *region_of_arena(uintptr_t address) {
    return &tables()->regions[(address - REGION_ZONE_START) >> BAILEY_ARENA_SHIFT];
}

static inline struct region HIDDEN *region_slot(region_id id) {
    return &tables()->regions[id % REGION_LIMIT];
}

/* Safe for any number, such as a forged handle. */
static inline bool region_is_live(region_id id) {
    return id && isolation_is_active() && region_slot(id)->id == id;
}

/* A region like this one, which is made at the first call and destroyed with it. */
int region_twin(struct region HIDDEN *region, region_id *twin);

/* Whether two ranges, neither empty, share a byte. Either may wrap. */
static inline bool ranges_overlap(uintptr_t start, size_t size, uintptr_t other_start, size_t other_size) {
    return start - other_start < other_size || other_start - start < size;
}

static inline bool region_holds(const struct region HIDDEN *region, uintptr_t start, size_t size) {
    return start - region->start < region->size && size <= region->size - (start - region->start);
}

/* The caller has blocked signals, or knows that no handler wants the lock. */
void lock_word(uint32_t HIDDEN *lock);
static inline void unlock_word(uint32_t HIDDEN *lock) {
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

/* Take this lock to add or remove protected memory. It blocks signals, and maps the tables if need be. Returns the old
 * signal mask. */
uint64_t lock_tables(void);
void unlock_tables(uint64_t mask);

void flag_in_guard_table(uintptr_t start, size_t size, unsigned accesses);

#define NO_REGION HIDDEN_AT(struct region, 0)
/* The first region that the range touches, gaps included, or NO_REGION. */
const struct region HIDDEN *region_touching(uintptr_t start, size_t size);
/* Whether the range touches records that are closed to one of the accesses. */
bool touches_records(uintptr_t start, size_t size, unsigned accesses);

static inline bool is_in_region(uintptr_t address) {
    return isolation_is_active() && region_touching(address, 1) != NO_REGION;
}
