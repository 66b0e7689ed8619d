#include "interpose/holding.h"

#include <sys/mman.h>

#include "core/kernel.h"
#include "domain/allocation.h"

bool has_marked_lines(uintptr_t start, size_t size, size_t count) {
    for (uintptr_t at = start, end = start + size; count && (at = records_next_marked(at, end)) < end; count--)
        at = align_up(at + 1, LINE_BYTES);
    return !count;
}

static struct marked_part marked_part_of(uintptr_t start, size_t size) {
    struct marked_part part = {0};
    uintptr_t end = start + size;
    for (uintptr_t at = start; (at = records_next_marked(at, end)) < end;) {
        if (!part.size)
            part.offset = at - start;
        at = align_up(at + 1, LINE_BYTES);
        /* A misaligned slot may reach into a line that is not marked. */
        part.size = smaller(end, at + WORD_BYTES) - start - part.offset;
    }
    return part;
}

struct transfer {
    uintptr_t destination, source;
    size_t size;
    uintptr_t contents;
};

/* Follows each run of lines that are marked on one side, which is the destination or the source. */
static void follow_runs(struct transfer transfer, uintptr_t side) {
    uintptr_t end = side + transfer.size;
    for (uintptr_t at = side; (at = records_next_marked(at, end)) < end;) {
        size_t offset = at - side;
        do
            at = align_up(at + 1, LINE_BYTES);
        while (at < end && records_present(at, 1));
        records_follow(transfer.destination + offset, transfer.source + offset,
                       smaller(end, at + WORD_BYTES) - side - offset, transfer.contents + offset);
    }
}

/* No record is absent even for a moment, since other threads may be reading the destination. */
static void replace_records(struct transfer transfer) {
    follow_runs(transfer, transfer.destination);
    follow_runs(transfer, transfer.source);
}

void follow_marked_lines(uintptr_t destination, uintptr_t source, size_t size) {
    replace_records((struct transfer){destination, source, size, destination});
}

/* Nothing reads or writes the memory. A domain may change only the records of what it could write. */
static uintptr_t reserve_addresses(size_t size) {
    if (is_in_domain())
        return (uintptr_t)domain_allocate(current_domain(), size, MALLOC_ALIGNMENT);
    long start = KERNEL_CALL(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start < 0 ? 0 : start;
}

bool hold_records(struct held_records *held, uintptr_t start, size_t size) {
    struct marked_part part = held->part = marked_part_of(start, size);
    held->place = 0;
    if (!part.size)
        return true;
    held->place = part.size <= sizeof held->room ? (uintptr_t)held->room : reserve_addresses(part.size);
    if (!held->place)
        return false;
    records_forget(held->place, part.size);
    struct transfer transfer = {held->place, start + part.offset, part.size, start + part.offset};
    follow_runs(transfer, transfer.source);
    return true;
}

void put_back_records(const struct held_records *held, uintptr_t start, size_t size) {
    if (held->place && held->part.offset < size)
        follow_marked_lines(start + held->part.offset, held->place, smaller(held->part.size, size - held->part.offset));
}

void reset_records(const struct held_records *held, uintptr_t start, size_t size) {
    if (held->part.size && !held->place)
        return;
    size_t end = held->part.offset + held->part.size;
    records_forget(start, held->part.offset);
    records_forget(start + end, size - end);
    put_back_records(held, start, size);
}

void drop_held_records(struct held_records *held) {
    if (!held->place)
        return;
    size_t size = held->part.size;
    if (held->place == (uintptr_t)held->room) {
        records_forget(held->place, size);
    } else if (is_in_domain()) {
        domain_free((void *)held->place, CALLER);
    } else {
        records_forget(held->place, align_up(size, PAGE_BYTES));
        KERNEL_CALL(SYS_munmap, held->place, size);
    }
}
