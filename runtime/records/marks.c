#include "records/marks.h"

#include <sys/single_threaded.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/other_threads.h"
#include "log/log.h"
#include "process/domains.h"

#define MARKS_PER_PAGE (PAGE_BYTES >> BAILEY_MARK_SHIFT)
#define PAGES_PER_CHUNK (CHUNK_BYTES / RECORD_SCALE / PAGE_BYTES)

static bool change_mark(uintptr_t record, uint8_t from, uint8_t to) {
    return __atomic_compare_exchange_n(mark_of(record), &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

KEEPS_REGISTERS void set_mark(uintptr_t record) {
    if (__libc_single_threaded) {
        *mark_of(record) = BAILEY_MARKED;
        return;
    }
    for (uint8_t mark = 0; (mark = *mark_of(record)) != BAILEY_MARKED;) {
        /* A child of fork has the marks, but not the thread that was trimming. */
        if (mark == MARKED_FOR_TRIMMING && hidden_wiped()->is_trimming)
            KERNEL_CALL(SYS_sched_yield);
        else
            change_mark(record, mark, BAILEY_MARKED);
    }
}

void clear_mark(uintptr_t record) {
    if (__libc_single_threaded)
        *mark_of(record) = 0;
    else
        change_mark(record, BAILEY_MARKED, 0);
}

uintptr_t records_next_marked(uintptr_t start, uintptr_t end) {
    for (uintptr_t stop = 0; start < end; start = stop) {
        stop = smaller(end, start + bytes_to_boundary(start, CHUNK_BYTES));
        uintptr_t record = record_offset(start);
        if (!record)
            continue;
        /* Eight marks cover a page of memory. */
        uintptr_t marks_at = align_down(record >> BAILEY_MARK_SHIFT, WORD_BYTES);
        uintptr_t wanted = ~(uintptr_t)0 << (8 * (start % PAGE_BYTES / STRETCH_BYTES));
        for (uintptr_t page = align_down(start, PAGE_BYTES); page < stop; page += PAGE_BYTES) {
            uintptr_t marks = *HIDDEN_AT(volatile uintptr_t, marks_at) & wanted;
            if (marks)
                return smaller(end, larger(start, page + (__builtin_ctzl(marks) / 8 * STRETCH_BYTES)));
            marks_at += WORD_BYTES;
            wanted = ~(uintptr_t)0;
        }
    }
    return end;
}

bool page_is_empty(uintptr_t page) {
    for (size_t done = 0; done < PAGE_BYTES; done += sizeof(record_block))
        if (!block_is_empty(BLOCK_AT(page + done)))
            return false;
    return true;
}

static bool page_is_marked(uintptr_t page) {
    const uintptr_t marks = page >> BAILEY_MARK_SHIFT;
    return !block_is_empty(BLOCK_AT(marks) | BLOCK_AT(marks + sizeof(record_block)));
}

static void mark_page(uintptr_t page, uint8_t mark) {
    for (size_t index = 0; index < MARKS_PER_PAGE; index++)
        mark_of(page)[index] = mark;
}

static void release_empty_pages(uintptr_t start, size_t size) {
    hidden_release(start, size);
    if (has_table(start, TABLE_WIDE))
        hidden_release(in_zone(HIDDEN_WIDE_RECORDS, start), size * RECORD_SCALE);
}

/* Returns how many pages stay. */
static size_t trim_chunk(uintptr_t first) {
    bool chosen[PAGES_PER_CHUNK];
    bool any = false;
    size_t kept = 0;
    for (size_t index = 0; index < PAGES_PER_CHUNK; index++) {
        uintptr_t page = first + (index * PAGE_BYTES);
        bool is_marked = page_is_marked(page);
        any |= chosen[index] = is_marked && page_is_empty(page);
        kept += is_marked && !chosen[index];
        if (chosen[index])
            mark_page(page, MARKED_FOR_TRIMMING);
    }
    bool has_met = any && meet_other_threads();
    for (size_t index = 0, count = 0; any && index < PAGES_PER_CHUNK; index += count + 1) {
        uintptr_t start = first + (index * PAGE_BYTES);
        for (count = 0; has_met && index + count < PAGES_PER_CHUNK && chosen[index + count] &&
                        page_is_empty(start + (count * PAGE_BYTES));)
            count++;
        if (count)
            release_empty_pages(start, count * PAGE_BYTES);
        /* Checked data needs the marks too. */
        for (size_t done = 0; done < count; done++)
            mark_page(start + (done * PAGE_BYTES), has_table(first, TABLE_DATA) ? BAILEY_MARKED : 0);
        if (index + count < PAGES_PER_CHUNK && chosen[index + count])
            mark_page(start + (count * PAGE_BYTES), BAILEY_MARKED);
    }
    return kept;
}

void records_trim(void) {
    /* A record that is in flight must not vanish, even for a moment. */
    if (is_monitored() && !__libc_single_threaded)
        return;
    HIDDEN_WRITING;
    /* A handler's store would wait for its own thread. */
    uint64_t mask = block_all_signals();
    if (!__atomic_exchange_n(&hidden_wiped()->is_trimming, true, __ATOMIC_SEQ_CST)) {
        size_t kept = 0;
        for (size_t number = 0; number < hidden_state()->chunk_count; number++) {
            uintptr_t start = start_of_chunk(number);
            CHUNKS_PINNED(start, 1);
            if (record_offset(start) && !is_in_domain_zone(start))
                kept += trim_chunk(record_offset(start)) + 1;
        }
        hidden_state()->pages_after_trim = kept;
        __atomic_store_n(&hidden_wiped()->is_trimming, false, __ATOMIC_SEQ_CST);
    }
    restore_signals(mask);
}

/* A trim looks at every page in use, so it waits for a share of that many. */
void note_page_left(void) {
    const uint32_t fewest = 256;
    if (++hidden_state()->pages_left < larger(fewest, hidden_state()->pages_after_trim / 4) || is_in_domain())
        return;
    hidden_state()->pages_left = 0;
    records_trim();
}
