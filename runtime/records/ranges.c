/* Searches and forgets ranges, a marked stretch at a time. Nothing here takes a lock. */
#include "records/ranges.h"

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
    FOR_EACH_MARKED(start, end, STRETCH_BYTES, at, step) {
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
    FOR_EACH_MARKED(start, end, STRETCH_BYTES, at, step) {
        uintptr_t record = record_offset(at);
        if (!record || !any_record_within(record, at, step))
            continue;
        FOR_EACH_RECORDED_SLOT(at, at + step, slot) {
            uintptr_t own = record_offset(slot);
            if (own && record_is_live(value_of(INDEX_AT(own), own), slot, end - slot))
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
    FOR_EACH_RECORDED_SLOT(start, start + size, slot) {
        put_record(align_down(slot, WORD_BYTES), 0, ENTRY_USUAL);
    }
}

/* Marks stay, since memory that had slots usually gets more. */
static void forget_range(uintptr_t start, uintptr_t end) {
    FOR_EACH_MARKED(start, end, PAGE_BYTES, at, step) {
        uintptr_t record = record_offset(at);
        if (record && any_record_within(record, at, step))
            forget_slots(at, step);
    }
}

/* Frees the pages that lie wholly in a part of a table. */
static bool release_within(uintptr_t offset, size_t size) {
    uintptr_t start = align_up(offset, PAGE_BYTES);
    uintptr_t end = align_down(offset + size, PAGE_BYTES);
    return start < end && hidden_release(start, end - start);
}

enum returns { RETURNS_STAY, RETURNS_GO };

/* Whole pages, in one chunk. A page of records covers four, and those at the ends are left to forget_range. */
static void release_in_chunk(uintptr_t start, size_t size, enum returns returns) {
    const size_t covered = RECORD_SCALE * PAGE_BYTES;
    uintptr_t record = record_offset(start);
    bool is_marked = record && records_next_marked(start, start + size) < start + size;
    bool has_returns = record && has_table(record, TABLE_RETURNS);
    if (!is_marked && !(has_returns && returns == RETURNS_GO))
        return;
    /* This event makes the monitor forget return addresses too. forget_range logs slots one by one. */
    if (has_returns && returns == RETURNS_STAY && log_has_returns)
        return;
    if (is_monitored()) {
        forget_known(start, size);
        log_send(LOG_FORGET, start, size);
    }
    if (has_returns && returns == RETURNS_GO)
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

static void release_range(uintptr_t start, uintptr_t end, enum returns returns) {
    CHUNKS_PINNED(start, end - start);
    for (uintptr_t at = align_up(start, PAGE_BYTES), size = 0; at < align_down(end, PAGE_BYTES); at += size) {
        size = smaller(align_down(end, PAGE_BYTES) - at, bytes_to_boundary(at, CHUNK_BYTES));
        release_in_chunk(at, size, returns);
    }
    forget_range(start, end);
    if (!is_in_domain_zone(start) && records_next_marked(start, end) < end)
        note_page_left();
}

/* Most ranges are one small object, and need no walk over marks. False if this is not such a one. */
static inline bool forget_in_one_step(uintptr_t start, size_t size) {
    if (!is_middling(start, size) || size > STRETCH_BYTES || (start | size) % WORD_BYTES || is_monitored() ||
        has_domains())
        return false;
    uintptr_t record = record_offset_quickly(start);
    if (!record || any_line_in(record, start, size))
        return false;
    if (any_mark_in(record, start, size) && any_record_in(record, start, size)) {
        HIDDEN_WRITING;
        zero_records(record, size);
    }
    return true;
}

void records_forget(uintptr_t start, size_t size) {
    if (forget_in_one_step(start, size))
        return;
    if (writing_needs_switch() && size < RELEASE_THRESHOLD && !data_in_use() && !records_present(start, size))
        return;
    RECORDS_CHANGING(start, size);
    uintptr_t end = range_end(start, size);
    if (UNLIKELY(data_in_use()))
        data_forget(start, end - start);
    if (UNLIKELY(size >= RELEASE_THRESHOLD))
        release_range(start, end, RETURNS_GO);
    else
        forget_range(start, end);
}

static void release(uintptr_t start, size_t size, enum returns returns) {
    uintptr_t end = range_end(start, size);
    bool is_in_one_chunk = start < end && end - start <= bytes_to_boundary(start, CHUNK_BYTES);
    if (is_in_one_chunk && !may_hold_stack(start) && records_next_marked(start, end) == end)
        return;
    RECORDS_CHANGING(start, size);
    if (UNLIKELY(data_in_use()))
        data_release(start, end - start);
    release_range(start, end, returns);
}

void records_release(uintptr_t start, size_t size) {
    release(start, size, RETURNS_GO);
}

void records_release_slots_and_data(uintptr_t start, size_t size) {
    release(start, size, RETURNS_STAY);
}
