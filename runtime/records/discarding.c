#include "records/discarding.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/kernel.h"
#include "records/mirror.h"
#include "records/ranges.h"

/* A program may save a parked stack, discard it and read it back, and nothing tells that from a stack that has ended.
 * So its records stay until it is unmapped or freed. The memory may also be used afresh, as zeroes. */
static void follow_emptying(uintptr_t start, uintptr_t end) {
    for (size_t size = 0; start < end; start += size) {
        size = smaller(end - start, bytes_to_boundary(start, CHUNK_BYTES));
        bool is_stack = records_present(start, size) &&
                        (returns_present(start, size + FRAME_REACH) || mirror_is_used(start, size + FRAME_REACH));
        if (!is_stack)
            records_release_slots_and_data(start, size);
        else if (data_in_use())
            data_allow_zeroes(start, size);
    }
}

/* The kernel takes MADV_FREE for private anonymous memory alone. It lets pages be emptied at any later time, so it may
 * touch only those that the real advice is sure to empty next: none beyond a mapping that may refuse that. */
static bool is_anonymous(uintptr_t start, size_t size) {
    long result = KERNEL_CALL(SYS_madvise, start, size, MADV_FREE);
    return result == 0 || result == -ENOMEM;
}

/* The program's call, which is made in parts. Each page gets the advice once, or another thread's write could be lost.
 */
struct discarding {
    madvise_function *madvise;
    int advice;
    uintptr_t done;
    bool has_hole;
};

/* A range with holes gives ENOMEM, but the advice is taken for the rest. */
static bool discard_up_to(struct discarding *call, uintptr_t end) {
    bool has_failed = call->done < end && call->madvise((void *)call->done, end - call->done, call->advice) != 0;
    call->done = end;
    call->has_hole |= has_failed;
    return !has_failed || errno == ENOMEM;
}

/* A range of several kinds is halved until each part is of one. Where a page may still hold its slots, their records
 * stay. Others go first, since another thread may fill a page as soon as it is empty. */
static bool discard_marked_parts(struct discarding *call, uintptr_t end) {
    size_t size = end - call->done;
    for (uintptr_t marked = 0; (marked = records_next_marked(call->done, end)) < end;) {
        if (size == PAGE_BYTES && !discard_up_to(call, align_down(marked, PAGE_BYTES)))
            return false;
        uintptr_t start = call->done;
        size = smaller(size, end - start);
        bool is_emptied = is_anonymous(start, size);
        if (!is_emptied && size > PAGE_BYTES) {
            size = align_up(size / 2, PAGE_BYTES);
            continue;
        }
        if (is_emptied)
            follow_emptying(start, start + size);
        if (!discard_up_to(call, start + size))
            return false;
        if (is_emptied)
            size *= 2;
        else if (data_in_use())
            data_forget_changed(start, size);
    }
    return true;
}

/* The kernel is asked nothing more unless there is a record to end, or a page of them to free. */
static int discard_with_records(void *memory, size_t length, int advice, madvise_function *madvise) {
    uintptr_t start = (uintptr_t)memory;
    if (start % PAGE_BYTES || start >= USER_ADDRESS_LIMIT || length > USER_ADDRESS_LIMIT - start)
        return madvise(memory, length, advice);
    size_t size = align_up(length, PAGE_BYTES);
    if (records_next_marked(start, start + size) == start + size)
        return madvise(memory, length, advice);
    CHUNKS_PINNED(start, size);
    struct discarding call = {madvise, advice, start, false};
    if (size < RECORD_SCALE * PAGE_BYTES && !records_present(start, size)) {
        HIDDEN_WRITING;
        note_page_left();
    } else if (!discard_marked_parts(&call, start + size)) {
        return -1;
    }
    if (!discard_up_to(&call, start + size))
        return -1;
    if (call.has_hole)
        errno = ENOMEM;
    return call.has_hole ? -1 : 0;
}

void records_follow_advice(uintptr_t start, size_t size, int advice) {
    size = align_up(size, PAGE_BYTES);
    if (advice == MADV_REMOVE) {
        CHUNKS_PINNED(start, size);
        follow_emptying(start, range_end(start, size));
    } else if ((advice == MADV_FREE || advice == MADV_GUARD_INSTALL) && data_in_use()) {
        data_allow_zeroes(start, size);
    } else if (advice == MADV_WIPEONFORK) {
        HIDDEN_WRITING;
        __atomic_fetch_max(&hidden_state()->wiped_end, start + size, __ATOMIC_RELAXED);
        __atomic_fetch_max(&hidden_state()->inverse_of_wiped_start, ~start, __ATOMIC_RELAXED);
    }
}

int advise_with_records(void *memory, size_t length, int advice, madvise_function *madvise) {
    if (advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED)
        return discard_with_records(memory, length, advice, madvise);
    int result = madvise(memory, length, advice);
    if (result == 0)
        records_follow_advice((uintptr_t)memory, length, advice);
    return result;
}

static bool is_zero_page(uintptr_t page) {
    uintptr_t at = page;
    while (at < page + PAGE_BYTES && !load_word(at))
        at += WORD_BYTES;
    return at == page + PAGE_BYTES;
}

void data_follow_zeroing(uintptr_t start, size_t size) {
    uintptr_t end = data_in_use() ? range_end(start, size) : 0;
    for (uintptr_t page = start; page < end && (page = records_next_marked(page, end)) < end; page += PAGE_BYTES) {
        page = align_down(page, PAGE_BYTES);
        if (data_has_state(page, PAGE_BYTES) && kernel_can_read(page, PAGE_BYTES) && is_zero_page(page))
            data_forget(page, PAGE_BYTES);
    }
}

/* One range covers all that were ever to be wiped. The pages themselves tell which were. */
void data_follow_fork(void) {
    uintptr_t start = ~hidden_state()->inverse_of_wiped_start;
    if (hidden_state()->wiped_end)
        data_follow_zeroing(start, hidden_state()->wiped_end - start);
}
