/* Each stretch of 512 bytes has a mark, a byte that is nonzero if it may hold records or checked data, so that long
 * copies and frees can skip the rest.
 *
 * records_trim frees a page of records while other threads run. So a writer stores its record, finds the mark to be
 * BAILEY_MARKED, and then reads the record back, in that order. If either test fails, it stores again. */
#pragma once

#include "records/chunks.h"

#define STRETCH_BYTES (RECORD_SCALE << BAILEY_MARK_SHIFT)
#define MARKED_FOR_TRIMMING 2

#define INDEX_AT(record) (*HIDDEN_AT(volatile uint16_t, record))

/* Eight records. */
typedef uint64_t record_block __attribute__((vector_size(16), aligned(1), may_alias));
#define BLOCK_AT(record) (*HIDDEN_AT(volatile record_block, record))

static inline bool block_is_empty(record_block block) {
    return !(block[0] | block[1]);
}

/* For a page of any table. */
bool page_is_empty(uintptr_t page);

static inline volatile uint8_t HIDDEN *mark_of(uintptr_t record) {
    return HIDDEN_AT(volatile uint8_t, record >> BAILEY_MARK_SHIFT);
}

KEEPS_REGISTERS void set_mark(uintptr_t record);

/* After a store. False if it must be made again. */
static inline bool was_marked(uintptr_t record) {
    if (LIKELY(*mark_of(record) == BAILEY_MARKED))
        return true;
    set_mark(record);
    return false;
}

static inline void put_index(uintptr_t record, uint16_t index) {
    do
        INDEX_AT(record) = index;
    while (index && !(was_marked(record) && INDEX_AT(record)));
}

/* For a stretch that has no records, and that is all the caller's. */
void clear_mark(uintptr_t record);

/* The first address from `start` on whose stretch is marked, or `end`. */
uintptr_t records_next_marked(uintptr_t start, uintptr_t end);

/* Visits the marked parts of a range, each within one aligned `unit`. The loop declares `at` and `step`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_MARKED(start, end, unit, at, step)                                                                    \
    for (uintptr_t at = (start), step;                                                                                 \
         (at = records_next_marked(at, end)) < (end) && (step = smaller((end) - at, bytes_to_boundary(at, unit)));     \
         at += step)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Frees every page of records that holds none. */
void records_trim(void);
/* Memory has gone, but the page of its records stays, since it covers other memory too. Needs HIDDEN_WRITING. */
void note_page_left(void);
