#include "records/locking.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include "base/kernel.h"
#include "base/limits.h"
#include "records/mirror.h"

#define SETTLED_PAGES 8192
#define GENERATION_SHIFT 35

/* A cache of the pages that need no more locking. */
static uintptr_t settled_pages[SETTLED_PAGES];

enum copy_kind { COPY_IN_MIRROR, COPY_OF_DATA, COPY_OF_REGISTERS, COPY_KINDS };

static volatile uintptr_t *place_of(uintptr_t address, enum copy_kind kind) {
    return &settled_pages[((address / PAGE_BYTES * COPY_KINDS) + kind) % SETTLED_PAGES];
}

static uintptr_t stamp_of(uintptr_t address) {
    return (address / PAGE_BYTES) | ((uintptr_t)hidden_state()->lock_generation << GENERATION_SHIFT);
}

void recheck_locks(void) {
    __atomic_fetch_add(&hidden_state()->lock_generation, 1, __ATOMIC_SEQ_CST);
}

void set_locking(enum locking locking) {
    __atomic_store_n(&hidden_wiped()->locking, locking, __ATOMIC_SEQ_CST);
    recheck_locks();
    if (locks_by_page())
        withdraw_mirrors();
}

/* This msync does nothing, except that it refuses a locked page. */
static bool should_be_locked(uintptr_t address) {
    return hidden_wiped()->locking != LOCKS_SOME ||
           KERNEL_CALL(SYS_msync, align_down(address, PAGE_BYTES), PAGE_BYTES, MS_ASYNC | MS_INVALIDATE) == -EBUSY;
}

static void lock_or_stop(uintptr_t start, size_t size) {
    if (!lock_sparse(start, size))
        fatal_cannot_map(size, EAGAIN);
}

KEEPS_REGISTERS void lock_copy(uintptr_t original, uintptr_t offset) {
    volatile uintptr_t *place = place_of(original, offset >= BAILEY_DATA_VALUES ? COPY_OF_DATA : COPY_OF_REGISTERS);
    uintptr_t stamp = stamp_of(original);
    if (*place == stamp)
        return;
    if (should_be_locked(original))
        lock_or_stop(hidden_fixed()->base + align_down(offset, PAGE_BYTES), PAGE_BYTES);
    *place = stamp;
}

/* The kernel adds zero to the page's first word, atomically. */
static bool is_writable(uintptr_t page) {
    uint32_t no_waiters = 0;
    return KERNEL_CALL(SYS_futex, &no_waiters, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) != -EFAULT;
}

/* The frame's size is unknown, so this goes on to the top of the stack, or to a page that has been through it. */
void lock_mirror_of_frame(uintptr_t stack_pointer, uintptr_t distance, uintptr_t mirror) {
    uintptr_t start = larger(align_down(stack_pointer, PAGE_BYTES), mirror - distance);
    uintptr_t stamp = stamp_of(start + distance);
    if (*place_of(start, COPY_IN_MIRROR) == stamp)
        return;
    if (should_be_locked(start)) {
        uintptr_t limit = smaller(start + BAILEY_MIRROR_REACH, mirror + MIRROR_BYTES - distance);
        uintptr_t end = start + PAGE_BYTES;
        while (end < limit && *place_of(end, COPY_IN_MIRROR) != stamp_of(end + distance) && is_writable(end))
            end += PAGE_BYTES;
        lock_or_stop(start + distance, end - start);
    }
    *place_of(start, COPY_IN_MIRROR) = stamp;
}

static uintptr_t copy_at(uintptr_t zone, uintptr_t record) {
    return hidden_fixed()->base + in_zone(zone, record);
}

void for_each_page_of_copies(range_visitor *visit, void *context) {
    for (size_t number = 0; number < hidden_state()->chunk_count; number++) {
        uintptr_t start = start_of_chunk(number);
        CHUNKS_PINNED(start, 1);
        FOR_EACH_MARKED(start, range_end(start, CHUNK_BYTES), PAGE_BYTES, at, step) {
            uintptr_t record = record_offset(align_down(at, PAGE_BYTES));
            if (data_has_lines(at, step))
                visit(copy_at(BAILEY_DATA_VALUES, record), PAGE_BYTES, context);
            if (has_table(record, TABLE_WIDE) && !page_is_empty(in_zone(HIDDEN_WIDE_RECORDS, record)))
                visit(copy_at(HIDDEN_WIDE_RECORDS, record), PAGE_BYTES, context);
        }
    }
}

static bool unlock(uintptr_t start, size_t size, void *unused) {
    (void)unused;
    KERNEL_CALL(SYS_munlock, start, size);
    return false;
}

void unlock_copies(uintptr_t start, size_t size) {
    HIDDEN_WRITING;
    CHUNKS_PINNED(start, size);
    withdraw_mirrors();
    any_mirrored_part(start, size, unlock, NULL);
    for (uintptr_t end = range_end(start, size); start < end; start += size) {
        size = smaller(end - start, bytes_to_boundary(start, CHUNK_BYTES));
        uintptr_t record = record_offset(start);
        if (record && has_table(record, TABLE_DATA))
            unlock(copy_at(BAILEY_DATA_VALUES, record), size, NULL);
        if (record && has_table(record, TABLE_WIDE))
            unlock(copy_at(HIDDEN_WIDE_RECORDS, record), size, NULL);
    }
    recheck_locks();
}
