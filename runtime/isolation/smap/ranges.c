#include "isolation/smap/ranges.h"

#include "base/fatal.h"
#include "base/limits.h"

static size_t index_from(uintptr_t address) {
    size_t low = 0, high = machine()->range_count;
    while (low < high) {
        size_t middle = low + ((high - low) / 2);
        if (machine()->ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct range *range_from(uintptr_t address) {
    size_t index = index_from(address);
    return index < machine()->range_count ? &machine()->ranges[index] : NULL;
}

const struct range *range_at(uintptr_t address) {
    const struct range *range = range_from(address);
    return range && range->start <= address ? range : NULL;
}

static void insert(size_t index, struct range range) {
    if (machine()->range_count == RANGE_LIMIT)
        fatal("smap cannot follow more than 262,144 mappings");
    for (size_t place = machine()->range_count++; place > index; place--)
        machine()->ranges[place] = machine()->ranges[place - 1];
    machine()->ranges[index] = range;
}

static void erase(size_t first, size_t end) {
    struct range *ranges = machine()->ranges;
    if (first == end)
        return;
    copy_bytes(ranges + first, ranges + end, (machine()->range_count - end) * sizeof *ranges);
    machine()->range_count -= end - first;
}

/* Returns the index of the first range that starts at the address or above it. */
static size_t split_at(uintptr_t address) {
    size_t index = index_from(address);
    struct range *range = &machine()->ranges[index];
    if (index == machine()->range_count || range->start >= address)
        return index;
    struct range lower = {range->start, address, range->flags};
    range->start = address;
    insert(index, lower);
    return index + 1;
}

static void join_to_previous(size_t index) {
    struct range *range = &machine()->ranges[index];
    if (!index || index >= machine()->range_count || range[-1].end != range->start || range[-1].flags != range->flags ||
        (range->flags & RANGE_SEGMENT))
        return;
    range[-1].end = range->end;
    erase(index, index + 1);
}

void ranges_remove(uintptr_t start, uintptr_t end) {
    size_t first = split_at(start);
    erase(first, split_at(end));
}

void ranges_add(uintptr_t start, uintptr_t end, unsigned flags) {
    if (start >= end)
        return;
    ranges_remove(start, end);
    size_t index = index_from(start);
    insert(index, (struct range){start, end, flags});
    join_to_previous(index + 1);
    join_to_previous(index);
}

void ranges_change(uintptr_t start, uintptr_t end, unsigned cleared, unsigned set) {
    size_t first = split_at(start), after = split_at(end);
    for (size_t index = first; index < after; index++)
        machine()->ranges[index].flags = (machine()->ranges[index].flags & ~cleared) | set;
    for (size_t index = after + 1; index-- > first;)
        join_to_previous(index);
}

void ranges_remove_uninherited(void) {
    size_t kept = 0;
    for (size_t index = 0; index < machine()->range_count; index++)
        if (!(machine()->ranges[index].flags & RANGE_NOT_INHERITED))
            machine()->ranges[kept++] = machine()->ranges[index];
    machine()->range_count = kept;
}

static void add_mapping(const struct mapping *mapping, void *unused) {
    (void)unused;
    ranges_add(mapping->start, mapping->start + mapping->size,
               mapping->protection | (mapping->is_main_stack ? RANGE_GROWS_DOWN : 0));
}

void ranges_read_from_kernel(void) {
    expect_success(for_each_mapping(add_mapping, NULL), "read /proc/self/maps");
    ranges_remove(HOST_ZONE_START, HOST_ZONE_START + HOST_ZONE_BYTES);
    machine()->program_break = KERNEL_CALL(SYS_brk, 0);
}
