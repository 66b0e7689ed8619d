#include "interpose/holding.h"

#include <sys/mman.h>

#include "base/kernel.h"
#include "domain/allocation.h"

bool has_many_records(uintptr_t start, size_t size) {
    size_t left = 32;
    for (uintptr_t at = start, end = start + size; left && (at = records_next_marked(at, end)) < end; left--)
        at += STRETCH_BYTES;
    return !left;
}

static struct marked_part marked_part_of(uintptr_t start, size_t size) {
    struct marked_part part = {0};
    uintptr_t end = start + size;
    for (uintptr_t at = start; (at = records_next_marked(at, end)) < end;) {
        if (!part.size)
            part.offset = at - start;
        at = align_up(at + 1, STRETCH_BYTES);
        part.size = smaller(end, at) - start - part.offset;
    }
    return part;
}

/* Spare addresses that need no system call. Only their records are used, never the memory. */
#define SHELF_COUNT 16
_Alignas(WORD_BYTES) static char shelves[SHELF_COUNT][32 << 10];
static bool shelf_is_taken[SHELF_COUNT];

static uintptr_t reserve_addresses(size_t size) {
    /* A domain may change only the records of what it could write. */
    if (is_in_domain())
        return (uintptr_t)domain_allocate(current_domain(), size, MALLOC_ALIGNMENT);
    for (size_t index = 0; size <= sizeof *shelves && index < SHELF_COUNT; index++)
        if (!__atomic_exchange_n(&shelf_is_taken[index], true, __ATOMIC_ACQUIRE))
            return (uintptr_t)shelves[index];
    long start = KERNEL_CALL(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start < 0 ? 0 : start;
}

static void release_addresses(uintptr_t start, size_t size) {
    size_t shelf = (start - (uintptr_t)shelves) / sizeof *shelves;
    if (is_in_domain()) {
        domain_free((void *)start, CALLER);
    } else if (shelf < SHELF_COUNT) {
        __atomic_store_n(&shelf_is_taken[shelf], false, __ATOMIC_RELEASE);
    } else {
        records_release(start, align_up(size, PAGE_BYTES));
        KERNEL_CALL(SYS_munmap, start, size);
    }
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
    records_follow(held->place, start + part.offset, part.size, start + part.offset);
    return true;
}

void put_back_records(const struct held_records *held, uintptr_t start, size_t size) {
    uintptr_t first = start + held->part.offset;
    if (held->place && held->part.offset < size)
        records_follow(first, held->place, smaller(held->part.size, size - held->part.offset), first);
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
    records_forget(held->place, held->part.size);
    if (held->place != (uintptr_t)held->room)
        release_addresses(held->place, held->part.size);
}
