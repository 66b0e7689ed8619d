/* From addresses to protected memory. Nothing here takes a lock or writes. */
#include "isolation/state.h"

const struct region HIDDEN *region_touching(uintptr_t start, size_t size) {
    if (!size || start >= REGION_ZONE_END)
        return NO_REGION;
    uintptr_t end = start + smaller(size, REGION_ZONE_END - start);
    for (uintptr_t arena = start < REGION_ZONE_START ? REGION_ZONE_START : align_down(start, ARENA_BYTES); arena < end;
         arena += ARENA_BYTES) {
        const struct region HIDDEN *region = region_of_arena(arena);
        size_t bytes = __atomic_load_n(&region->size, __ATOMIC_ACQUIRE);
        if (bytes && ranges_overlap(start, end - start, region->start - GAP_BYTES, bytes + (2 * GAP_BYTES)))
            return region;
    }
    return NO_REGION;
}

bool touches_records(uintptr_t start, size_t size, unsigned accesses) {
    size_t count = size ? __atomic_load_n(&tables()->record_range_count, __ATOMIC_ACQUIRE) : 0;
    for (size_t index = 0; index < count; index++) {
        const struct record_range HIDDEN *range = &tables()->record_ranges[index];
        if ((range->accesses & accesses) && ranges_overlap(start, size, range->start, range->size))
            return true;
    }
    return false;
}
