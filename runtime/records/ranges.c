/* Searches and forgets ranges, a marked stretch at a time. Nothing here takes a lock. */
#include "records/ranges.h"

#define FOUR_KEPT UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX
const uint16_t record_masks[32] __attribute__((aligned(64))) = {FOUR_KEPT, FOUR_KEPT, FOUR_KEPT, FOUR_KEPT};

/* Visits the marked parts of a range, each within a stretch. `at` and `step` name variables that the loop declares. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_STRETCH(start, end, at, step)                                                                         \
    for (uintptr_t at = (start), step; (at = records_next_marked(at, end)) < (end) &&                                  \
                                       (step = smaller((end) - at, bytes_to_boundary(at, STRETCH_BYTES)));             \
         at += step)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The range lies in one page. Its records may be the last of their table, so nothing is read past them. */
static bool any_record_within(uintptr_t record, uintptr_t start, size_t size) {
    if (size >= RECORD_SCALE * WORD_BYTES)
        return any_record_in(record, start, size);
    for (uintptr_t word = align_down(start, WORD_BYTES); word < start + size;
         word += WORD_BYTES, record += RECORD_BYTES)
        if (INDEX_AT(record))
            return true;
    return false;
}

bool records_present(uintptr_t start, size_t size) {
    uintptr_t end = range_end(start, size);
    FOR_EACH_STRETCH(start, end, at, step) {
        uintptr_t record = record_offset(at);
        if (record && any_record_within(record, at, step))
            return true;
    }
    return UNLIKELY(data_in_use()) && data_has_state(start, end - start);
}

static size_t significant_bytes(uintptr_t word) {
    return word ? ((63 - __builtin_clzl(word)) / 8) + 1 : 0;
}

bool record_is_live(uintptr_t value, uintptr_t contents, size_t readable) {
    if (!value || value == BAILEY_RECORD_NULL)
        return false;
    if (readable < WORD_BYTES)
        return record_is_relaxed(value) ||
               !((load_part((const uint8_t *)contents, readable) ^ value) << (64 - (8 * readable)));
    uintptr_t memory = load_word(contents);
    if (record_is_relaxed(value))
        return memory + PAGE_BYTES < USER_ADDRESS_LIMIT;
    if (!((value ^ memory) % USER_ADDRESS_LIMIT))
        return true;
    bool is_pointer = record_state(value) == RECORD_PLAIN || record_state(value) == RECORD_DAMAGED;
    return is_pointer &&
           significant_bytes((value % USER_ADDRESS_LIMIT) ^ memory) < significant_bytes(value % USER_ADDRESS_LIMIT);
}

bool records_live(uintptr_t start, size_t size) {
    uintptr_t end = range_end(start, size);
    FOR_EACH_STRETCH(start, end, at, step) {
        uintptr_t record = record_offset(at);
        if (!record || !any_record_within(record, at, step))
            continue;
        for (uintptr_t word = align_down(at, WORD_BYTES); word < at + step;
             word += WORD_BYTES, record += RECORD_BYTES) {
            uint16_t index = INDEX_AT(record);
            uintptr_t slot = word + misalignment_of(index);
            if (index && slot - start < size && record_is_live(value_of(index, record), slot, end - slot))
                return true;
        }
    }
    return UNLIKELY(data_in_use()) && data_has_state(start, end - start);
}

void forget_slots(uintptr_t start, size_t size) {
    uintptr_t record = record_offset(start);
    if (!record)
        return;
    if (LIKELY(!((start | size) % WORD_BYTES)) && !is_monitored()) {
        zero_records(record, size);
        return;
    }
    for (uintptr_t word = align_down(start, WORD_BYTES); word < start + size;
         word += WORD_BYTES, record += RECORD_BYTES) {
        uint16_t index = INDEX_AT(record);
        if (index && word + misalignment_of(index) - start < size)
            put_record(word, 0, ENTRY_USUAL);
    }
}

/* Marks stay, since memory that had slots usually gets more. */
static void forget_range(uintptr_t start, uintptr_t end) {
    for (uintptr_t step = 0; (start = records_next_marked(start, end)) < end; start += step) {
        step = smaller(end - start, bytes_to_boundary(start, PAGE_BYTES));
        uintptr_t record = record_offset(start);
        if (record && any_record_within(record, start, step))
            forget_slots(start, step);
    }
}

/* Frees the pages that lie wholly in a part of a table. */
static bool release_within(uintptr_t offset, size_t size) {
    uintptr_t start = align_up(offset, PAGE_BYTES);
    uintptr_t end = align_down(offset + size, PAGE_BYTES);
    return start < end && hidden_release(start, end - start);
}

/* Whole pages, in one chunk. A page of records covers four, and those at the ends are left to forget_range. */
static void release_in_chunk(uintptr_t start, size_t size) {
    const size_t covered = RECORD_SCALE * PAGE_BYTES;
    uintptr_t record = record_offset(start);
    bool is_marked = record && records_next_marked(start, start + size) < start + size;
    if (!is_marked && !(record && has_table(record, TABLE_RETURNS)))
        return;
    log_send(LOG_FORGET, start, size);
    if (has_table(record, TABLE_RETURNS))
        release_within(in_zone(HIDDEN_RETURNS, record), size);
    if (!is_marked)
        return;
    if (release_within(record, size / RECORD_SCALE))
        for (uintptr_t at = align_up(start, covered), end = align_down(start + size, covered);
             (at = records_next_marked(at, end)) < end; at += STRETCH_BYTES)
            clear_mark(record + ((at - start) / RECORD_SCALE));
    if (has_table(record, TABLE_WIDE))
        release_within(in_zone(HIDDEN_WIDE_RECORDS, record), size);
}

static void release_range(uintptr_t start, uintptr_t end) {
    CHUNKS_PINNED(start, end - start);
    for (uintptr_t at = align_up(start, PAGE_BYTES), size = 0; at < align_down(end, PAGE_BYTES); at += size) {
        size = smaller(align_down(end, PAGE_BYTES) - at, bytes_to_boundary(at, CHUNK_BYTES));
        release_in_chunk(at, size);
    }
    forget_range(start, end);
    if (!is_in_domain_zone(start) && records_next_marked(start, end) < end)
        note_page_left();
}

void records_forget(uintptr_t start, size_t size) {
    RECORDS_CHANGING(start, size);
    uintptr_t end = range_end(start, size);
    if (UNLIKELY(data_in_use()))
        data_forget(start, end - start);
    if (UNLIKELY(size >= RELEASE_THRESHOLD))
        release_range(start, end);
    else
        forget_range(start, end);
}

void records_release(uintptr_t start, size_t size) {
    RECORDS_CHANGING(start, size);
    uintptr_t end = range_end(start, size);
    if (UNLIKELY(data_in_use()))
        data_release(start, end - start);
    release_range(start, end);
}
