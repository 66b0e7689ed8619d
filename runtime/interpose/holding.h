/* Keeps a range's records safe across a call that may spoil them: one that frees the range, so that another thread can
 * reuse it, or one that would carry them a second time. Holding copies the records to spare addresses, whose memory is
 * never touched. The copies are in the record table, so whatever protects the table still protects them. */
#pragma once

#include "records/ranges.h"

/* The part of a range from its first marked stretch to its last. */
struct marked_part {
    size_t offset;
    size_t size;
};

/* Whether holding the range's records would take long. The search stops early in a range that is full of them. */
bool has_many_records(uintptr_t start, size_t size);

struct held_records {
    struct marked_part part;
    uintptr_t place; /* 0 if nothing is held */
    _Alignas(WORD_BYTES) char room[STRETCH_BYTES];
};

/* Leaves the range's own records as they are. False if there is no address space for the copy. */
bool hold_records(struct held_records *held, uintptr_t start, size_t size);
/* Gives `start` the held records, as far as they lie in the first `size` bytes of their range. */
void put_back_records(const struct held_records *held, uintptr_t start, size_t size);
/* The same for the range that they came from, which also loses any records that it has gained. */
void reset_records(const struct held_records *held, uintptr_t start, size_t size);
void drop_held_records(struct held_records *held);
