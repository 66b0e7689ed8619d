#include "records/shared_memory.h"

#include "base/fatal.h"
#include "records/ranges.h"

/* Twice the kernel's default limit on mappings. */
#define RANGE_LIMIT 131072
#define CLAIMED UINTPTR_MAX
/* Added to a range's end, which is otherwise a multiple of the page size. */
#define DROPPABLE 1

/* Free while `start` is 0. Lock-free, for signal handlers and fork: a range is changed only by whoever maps or unmaps
 * it, and `end` is 0 whenever it is not in use. */
struct range {
    uintptr_t start;
    uintptr_t end;
};

ASSERT_FITS(HIDDEN_SHARED_RANGES, sizeof(struct range) * RANGE_LIMIT, BAILEY_RECORD_DIRECTORY);

static volatile struct range HIDDEN *range_at(size_t index) {
    return HIDDEN_AT(volatile struct range, HIDDEN_SHARED_RANGES) + index;
}

static size_t range_count(void) {
    return __atomic_load_n(&hidden_state()->shared_range_count, __ATOMIC_ACQUIRE);
}

static void add_range(uintptr_t start, uintptr_t end) {
    HIDDEN_WRITING;
    for (size_t index = 0; index < RANGE_LIMIT; index++) {
        uintptr_t unused = 0;
        if (range_at(index)->start || !__atomic_compare_exchange_n(&range_at(index)->start, &unused, CLAIMED, false,
                                                                   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            continue;
        range_at(index)->end = end;
        range_at(index)->start = start;
        for (uint64_t count = range_count(); count <= index;)
            __atomic_compare_exchange_n(&hidden_state()->shared_range_count, &count, index + 1, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE);
        return;
    }
    fatal("more than 131072 shared mappings, which is the most that Bailey tracks");
}

void shared_memory_add(uintptr_t start, size_t size) {
    add_range(start, start + size);
}

void droppable_memory_add(uintptr_t start, size_t size) {
    add_range(start, start + size + DROPPABLE);
}

void shared_memory_remove(uintptr_t start, size_t size) {
    if (!range_count())
        return;
    HIDDEN_WRITING;
    uintptr_t end = start + size;
    for (size_t index = 0, count = range_count(); index < count; index++) {
        volatile struct range HIDDEN *range = range_at(index);
        uintptr_t old_start = range->start;
        uintptr_t kind = range->end & DROPPABLE;
        uintptr_t old_end = range->end & ~DROPPABLE;
        if (!old_start || old_start >= end || old_end <= start || old_start != range->start)
            continue;
        if (old_end > end)
            add_range(end, old_end + kind);
        range->end = old_start < start ? start + kind : 0;
        if (old_start >= start)
            range->start = 0;
    }
}

static bool find_range(uintptr_t address, struct range *found) {
    for (size_t index = 0, count = range_count(); index < count; index++) {
        *found = (struct range){range_at(index)->start, range_at(index)->end};
        if (found->start && found->start <= address && address < (found->end & ~DROPPABLE))
            return true;
    }
    return false;
}

bool is_shared_memory(uintptr_t address) {
    struct range range;
    return find_range(address, &range);
}

bool is_droppable_memory(uintptr_t address) {
    struct range range;
    return find_range(address, &range) && (range.end & DROPPABLE);
}

size_t shared_memory_size(uintptr_t start) {
    struct range range;
    return find_range(start, &range) && range.start == start ? (range.end & ~DROPPABLE) - start : 0;
}

void forget_mapping(uintptr_t start, size_t size) {
    size = align_up(size, PAGE_BYTES);
    records_release(start, size);
    shared_memory_remove(start, size);
}
