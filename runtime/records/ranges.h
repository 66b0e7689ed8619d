/* Finds, forgets and copies the records of whole ranges. A record belongs to the range that its slot starts in. */
#pragma once

#include "base/copy.h"
#include "records/data_table.h"
#include "records/return_table.h"
#include "records/table.h"

/* Returns true to stop the walk. */
typedef bool range_visitor(uintptr_t start, size_t size, void *context);

/* The quick tests take ranges of up to this size, whose records fit in two blocks. */
#define SHORT_RANGE 120
/* Eight marks are read at once, which covers a range of this size wherever it starts. */
#define MIDDLING_RANGE (7 * STRETCH_BYTES)

/* The quick tests read on a little, which must not be past a table's end. */
static inline bool is_near_chunk_end(uintptr_t start) {
    return !((start + (2 * PAGE_BYTES)) & (CHUNK_BYTES - (2 * PAGE_BYTES)));
}

/* Whether the quick tests can take the range. */
static inline bool is_middling(uintptr_t start, size_t size) {
    return size - 1 < MIDDLING_RANGE && start < USER_ADDRESS_LIMIT && !is_near_chunk_end(start);
}

/* A bit for each of the next 16 words, which is set if it has a record; the higher bits are all set. With no branch,
 * since sizes and marks are hard to predict. Reading unmarked records would cost page faults. */
static inline unsigned recorded_words(uintptr_t record) {
    record = __builtin_unpredictable(*HIDDEN_AT(uint16_t, record >> BAILEY_MARK_SHIFT) != 0) ? record : HIDDEN_ZEROES;
    /* Packing saturates, so only a record of zero becomes a byte of zero. */
    __m128i bytes = _mm_packs_epi16((__m128i)BLOCK_AT(record), (__m128i)BLOCK_AT(record + sizeof(record_block)));
    return ~_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
}

static inline bool short_range_is_empty(uintptr_t record, uintptr_t start, size_t size) {
    unsigned empty_words = __builtin_ctz(recorded_words(record));
    return (start % WORD_BYTES) + size <= empty_words * WORD_BYTES;
}

static inline bool any_mark_in(uintptr_t record, uintptr_t start, size_t size) {
    size_t last = ((start % STRETCH_BYTES) + size - 1) / STRETCH_BYTES;
    return *HIDDEN_AT(unaligned_word, record >> BAILEY_MARK_SHIFT) << (56 - (8 * last));
}

static inline bool any_record_in(uintptr_t record, uintptr_t start, size_t size) {
    size_t bytes = ((start % WORD_BYTES) + size + WORD_BYTES - 1) / WORD_BYTES * RECORD_BYTES;
    if (bytes <= WORD_BYTES)
        return *HIDDEN_AT(unaligned_word, record) << (64 - (8 * bytes));
    if (bytes < sizeof(record_block))
        return *HIDDEN_AT(unaligned_word, record) | *HIDDEN_AT(unaligned_word, record + bytes - WORD_BYTES);
    record_block any = BLOCK_AT(record + bytes - sizeof any);
#pragma nounroll
    for (size_t done = 0; done + sizeof any < bytes; done += sizeof any)
        any |= BLOCK_AT(record + done);
    return !block_is_empty(any);
}

/* Whether any line of a range that is_middling may hold checked data. */
static inline __attribute__((always_inline)) bool any_line_in(uintptr_t record, uintptr_t start, size_t size) {
    if (LIKELY(!data_in_use()) || !any_mark_in(record, start, size) || !has_table(record, TABLE_DATA))
        return false;
    uintptr_t marks = (uintptr_t)line_mark(values_at(start, record));
    size_t last = ((start % LINE_BYTES) + size - 1) / LINE_BYTES;
#pragma nounroll
    for (; last >= WORD_BYTES; marks += WORD_BYTES, last -= WORD_BYTES)
        if (*HIDDEN_AT(unaligned_word, marks))
            return true;
    return *HIDDEN_AT(unaligned_word, marks) << (56 - (8 * last));
}

/* A test for slots and checked data that makes no calls. False proves nothing: the range may just be long. */
static inline __attribute__((always_inline)) bool certainly_no_records(uintptr_t start, size_t size) {
    if (UNLIKELY(!is_middling(start, size)))
        return false;
    uintptr_t record = record_offset_quickly(start);
    if (!record)
        return !*directory_entry(BAILEY_RECORD_DIRECTORY, start);
    return !any_mark_in(record, start, size) ||
           !(any_record_in(record, start, size) || any_line_in(record, start, size));
}

static inline __attribute__((always_inline)) bool certainly_no_data(uintptr_t start, size_t size) {
    if (LIKELY(!data_in_use()))
        return true;
    uintptr_t record = is_middling(start, size) ? record_offset_quickly(start) : 0;
    return record ? !any_line_in(record, start, size) : certainly_no_records(start, size);
}

/* The range lies in one chunk, and is not empty. */
static inline __attribute__((always_inline)) bool certainly_no_returns(uintptr_t start, size_t size) {
    uintptr_t entry = *directory_entry(BAILEY_RETURN_DIRECTORY, start);
    if (LIKELY(!entry))
        return true;
    /* Whole blocks, which lie in the pages that the range does. */
    return entry != HAD_A_STACK && size <= STRETCH_BYTES &&
           !any_return_agrees(2 * entry, align_down(start, sizeof(__m128i)), start + size);
}

/* For an untyped copy, which may be of a stack. */
static inline __attribute__((always_inline)) bool certainly_nothing_to_carry(uintptr_t source, size_t size) {
    if (size < WORD_BYTES)
        return certainly_no_data(source, size);
    return certainly_no_records(source, size) && certainly_no_returns(source, size);
}

/* Zeroes the records of whole words. Needs HIDDEN_WRITING, and tells no monitor. */
static inline void zero_records(uintptr_t record, size_t size) {
    size_t bytes = size / RECORD_SCALE;
    if (bytes >= sizeof(record_block)) {
#pragma nounroll
        for (size_t done = 0; done + sizeof(record_block) < bytes; done += sizeof(record_block))
            BLOCK_AT(record + done) = (record_block){0};
        BLOCK_AT(record + bytes - sizeof(record_block)) = (record_block){0};
    } else if (bytes >= WORD_BYTES) {
        *HIDDEN_AT(unaligned_word, record) = *HIDDEN_AT(unaligned_word, record + bytes - WORD_BYTES) = 0;
    } else if (bytes) {
        INDEX_AT(record) = INDEX_AT(record + align_down(bytes / 2, RECORD_BYTES)) = 0;
        INDEX_AT(record + bytes - RECORD_BYTES) = 0;
    }
}

/* Forgets a short aligned range in a process that is_basic. False if it has not. */
static inline __attribute__((always_inline)) bool records_forget_quickly(uintptr_t start, size_t size) {
    if (UNLIKELY(size > SHORT_RANGE || is_near_chunk_end(start)))
        return false;
    uintptr_t entry = *directory_entry(BAILEY_RECORD_DIRECTORY, start);
    intptr_t sum = (intptr_t)(entry + (start / WORD_BYTES));
    if (UNLIKELY(sum >= 0))
        return !entry;
    if (LIKELY(short_range_is_empty((uintptr_t)sum * RECORD_BYTES, start, size)))
        return true;
    if (UNLIKELY((start | size) % WORD_BYTES))
        return false;
    zero_records((uintptr_t)sum * RECORD_BYTES, size);
    return true;
}

/* The first slot that has a record and starts between the two addresses, or `end`. */
static inline uintptr_t next_recorded_slot(uintptr_t start, uintptr_t end) {
    for (uintptr_t word = align_down(start, WORD_BYTES), record = 0; word < end; word += WORD_BYTES) {
        record = record && word % CHUNK_BYTES ? record + RECORD_BYTES : record_offset(word);
        uint16_t index = record ? INDEX_AT(record) : 0;
        if (index && word + misalignment_of(index) >= start)
            return smaller(word + misalignment_of(index), end);
    }
    return end;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `slot` names the variable that the loop declares */
#define FOR_EACH_RECORDED_SLOT(start, end, slot)                                                                       \
    for (uintptr_t slot = (start); (slot = next_recorded_slot(slot, end)) < (end);                                     \
         slot = align_up(slot + 1, WORD_BYTES))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the range has any record of a slot, or any checked data. */
bool records_present(uintptr_t start, size_t size);
/* Whether a record still describes its slot, of which that many bytes can be read at `contents`. A pointer that was
 * changed to another nearby counts, so that its record goes along and the copy is still caught. */
bool record_is_live(uintptr_t value, uintptr_t contents, size_t readable);
/* Whether the range holds a record that still describes the memory. Pools leave old records under new data, and if
 * copies carried those they would spread through every buffer. Reads the memory, and may err towards true. */
bool records_live(uintptr_t start, size_t size);

void records_forget(uintptr_t start, size_t size);
/* The same for memory that is going for good. Also frees the pages of its records, those of return addresses too. */
void records_release(uintptr_t start, size_t size);
/* The same, but those of return addresses stay. */
void records_release_slots_and_data(uintptr_t start, size_t size);

/* Like memmove, on the records of a block that is no stack. `contents` is where the bytes can be read: at the source
 * until they have moved. They are read only for checked data, and where the ranges are not aligned. */
void records_follow(uintptr_t destination, uintptr_t source, size_t size, uintptr_t contents);
/* For an untyped copy that is about to happen, and for a step of a loop that copies. Either may be of a stack. */
void records_carry(uintptr_t destination, uintptr_t source, size_t size);
void records_carry_piece(uintptr_t destination, uintptr_t source, size_t size);
void records_swap(uintptr_t first, uintptr_t second, size_t size);

/* For bytes that have moved already. Their records may have too, if the call came back through an interposer. */
static inline void records_catch_up(uintptr_t destination, uintptr_t source, size_t size) {
    if (records_present(source, size))
        records_follow(destination, source, size, destination);
}

/* Copies the bytes too, to a place that has no records. */
static inline void copy_with_records(uintptr_t destination, uintptr_t source, size_t size, bool has_records) {
    if (has_records)
        records_follow(destination, source, size, source);
    (*HIDDEN_AT(copy_function *, BAILEY_MEMMOVE))((void *)destination, (const void *)source, size);
}

/* The end of a range, cut off where addresses do. */
static inline uintptr_t range_end(uintptr_t start, size_t size) {
    return start < USER_ADDRESS_LIMIT ? start + smaller(size, USER_ADDRESS_LIMIT - start) : start;
}

/* Needs HIDDEN_WRITING. Forgets the slots that start in a range, which lies within a page. */
void forget_slots(uintptr_t start, size_t size);
