#include "records/discarding.h"

#include <sys/mman.h>
#include <sys/single_threaded.h>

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

/* The kernel takes MADV_FREE for private anonymous memory alone, and there it does nothing to empty pages. A page that
 * another thread has just filled would be emptied at some later time, so that is done now. */
static bool was_emptied(uintptr_t start, size_t size) {
    long result = KERNEL_CALL(SYS_madvise, start, size, MADV_FREE);
    bool is_anonymous = result == 0 || result == -ENOMEM;
    if (!__libc_single_threaded && (is_anonymous || size > PAGE_BYTES))
        KERNEL_CALL(SYS_madvise, start, size, MADV_DONTNEED);
    return is_anonymous;
}

/* A range of several kinds is halved until each part is of one. Where a page may still hold its slots, their records
 * stay. The kernel is asked nothing unless there is a record to end, or a page of them to free. */
void records_follow_dontneed(uintptr_t start, size_t size) {
    uintptr_t end = range_end(start, size);
    if (records_next_marked(start, end) == end)
        return;
    CHUNKS_PINNED(start, size);
    if (size < RECORD_SCALE * PAGE_BYTES && !records_present(start, size)) {
        HIDDEN_WRITING;
        note_page_left();
        return;
    }
    for (uintptr_t marked = 0; (marked = records_next_marked(start, end)) < end;) {
        if (size == PAGE_BYTES)
            start = align_down(marked, PAGE_BYTES);
        size = smaller(size, end - start);
        if (was_emptied(start, size)) {
            follow_emptying(start, start + size);
            start += size;
            size *= 2;
        } else if (size > PAGE_BYTES) {
            size = align_up(size / 2, PAGE_BYTES);
        } else {
            if (data_in_use())
                data_forget_changed(start, size);
            start += size;
        }
    }
}

void records_follow_remove(uintptr_t start, size_t size) {
    CHUNKS_PINNED(start, size);
    follow_emptying(start, range_end(start, size));
}
