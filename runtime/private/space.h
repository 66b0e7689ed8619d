/* Shares out the offsets of the two regions among four arenas, a heap and a mapping arena for each, so that no offset
 * is ever mapped in both regions. An access that is forced into the wrong region therefore faults. */
#pragma once

#include <pthread.h>

#include "private/regions.h"

#define ARENA_SPACE
#include "base/arena.h"

#define REGION_PAGES (BAILEY_REGION_BYTES / PAGE_BYTES)

/* A heap's pages are always accessible. Those of a mapping arena are so only while they are taken. */
enum arena_kind { HEAP_ARENA, MAPPING_ARENA, ARENA_KINDS };

/* A page's number is its offset divided by its size, whichever arena has it. */
struct arena {
    struct heap heap;
    struct page *pages;
};
extern struct arena arenas[2][ARENA_KINDS] __attribute__((visibility("hidden")));

static inline struct view view_of(bool is_private, enum arena_kind kind) {
    return (struct view){&arenas[is_private][kind].heap, arenas[is_private][kind].pages};
}

void reserve_regions(void);

/* One lock guards all four arenas. */
extern pthread_mutex_t space_lock __attribute__((visibility("hidden")));
bool lock_space(void);
void unlock_space(const bool *is_locked);
#define SPACE_LOCKED __attribute__((cleanup(unlock_space), unused)) const bool space_is_locked = lock_space()

/* Needs the lock. Returns an address, or 0 if the regions are full. */
uintptr_t take_from_arena(bool is_private, enum arena_kind kind, size_t size, size_t alignment);

/* Whether that region's arenas have been given the offset of this address. */
bool region_owns_offset(bool is_private, uintptr_t address);
/* Replaces the pages with fresh ones. */
bool reset_pages(uintptr_t start, size_t size, int protection);
