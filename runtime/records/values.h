/* The table of values. Programs store few distinct code pointers, so a record is two bytes: an index into this table.
 * Entries are never changed or removed, so reading one needs no care. An index also tells where in its word the slot
 * starts, which is how a copy finds the word that a packed slot lands in.
 *
 *   0        no record
 *   1, 2     null, and relaxed
 *   ...      homes: for aligned slots, a value that inline code can find
 *   0x8000   for aligned slots, the values whose homes were taken, and those with a state
 *   0x9000   for aligned slots, the values of initialisers, packed close so that start-up touches few pages
 *   0xc000   for misaligned slots: the low three bits of the index are those of the slot
 *   0xfff0   in flight: see logged_records.h
 *   0xfff8   the value is in the chunk's table of wide records, since it is not worth an entry or there was no room */
#pragma once

#include "log/log.h"
#include "records/chunks.h"
#include "records/in_flight.h"

#define INDEX_NULL 1
#define INDEX_AWAY BAILEY_HOME_COUNT
#define INDEX_INITIAL 0x9000
#define INDEX_MISALIGNED 0xc000
#define INDEX_WIDE 0xfff8

#define VALUE_AT(index) (HIDDEN_AT(volatile uintptr_t, BAILEY_VALUES)[index])
#define WIDE_RECORD_AT(record) (*HIDDEN_AT(volatile uintptr_t, in_zone(HIDDEN_WIDE_RECORDS, record)))

/* Under a monitor, values are stored with the top bit flipped. Every inline comparison then fails, and the runtime logs
 * the check. */
static inline uintptr_t disguised(uintptr_t word) {
    return word ^ ((uintptr_t)log_is_attached << 63);
}

static inline uint16_t home_of(uintptr_t value) {
    return ((value + BAILEY_HOME_BIAS) >> BAILEY_HOME_SHIFT) % BAILEY_HOME_COUNT;
}

static inline size_t hash_of(uintptr_t value) {
    return (value * HASH_MULTIPLIER) >> 40;
}

/* Where in its word the slot starts. */
static inline size_t misalignment_of(uint16_t index) {
    return index >= INDEX_MISALIGNED ? index % WORD_BYTES : 0;
}

/* `record` is the offset that the index was read from. */
static inline uintptr_t value_of(uint16_t index, uintptr_t record) {
    if (index <= BAILEY_INDEX_RELAXED)
        return !index ? 0 : index == INDEX_NULL ? BAILEY_RECORD_NULL : BAILEY_RECORD_RELAXED;
    if (UNLIKELY(index >= INDEX_IN_FLIGHT))
        return index >= INDEX_WIDE ? WIDE_RECORD_AT(record) : 0;
    return disguised(VALUE_AT(index));
}

/* Needs HIDDEN_WRITING. Returns one of the wide indices if there is no room. */
uint16_t index_slowly(uintptr_t value, size_t misalignment);
uint16_t index_of_initial(uintptr_t value, size_t misalignment);

static inline uint16_t index_for(uintptr_t value, size_t misalignment) {
    uint16_t home = home_of(value);
    if (LIKELY(!misalignment && home > BAILEY_INDEX_RELAXED && value < USER_ADDRESS_LIMIT &&
               VALUE_AT(home) == disguised(value)))
        return home;
    return index_slowly(value, misalignment);
}

/* Before the first use of a wide index, whose entry must equal no value. */
void prepare_wide_indices(void);
