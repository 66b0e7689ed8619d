#include "records/values.h"

#define PROBES 8

static bool holds_or_takes(uint16_t index, uintptr_t stored) {
    uintptr_t found = VALUE_AT(index);
    return found == stored ||
           (!found &&
            (__atomic_compare_exchange_n(&VALUE_AT(index), &found, stored, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
             found == stored));
}

uint16_t index_slowly(uintptr_t value, size_t misalignment) {
    if (!value)
        return 0;
    if (!misalignment && (value == BAILEY_RECORD_NULL || value == BAILEY_RECORD_RELAXED))
        return value == BAILEY_RECORD_NULL ? INDEX_NULL : BAILEY_INDEX_RELAXED;
    /* An empty entry is zero. */
    uintptr_t stored = disguised(value);
    bool is_address = value < USER_ADDRESS_LIMIT || value > -PAGE_BYTES;
    if (!misalignment && is_address && home_of(value) > BAILEY_INDEX_RELAXED && holds_or_takes(home_of(value), stored))
        return home_of(value);
    size_t first = misalignment ? INDEX_MISALIGNED + misalignment : INDEX_AWAY;
    size_t step = misalignment ? WORD_BYTES : 1;
    size_t count = misalignment ? (INDEX_IN_FLIGHT - INDEX_MISALIGNED) / WORD_BYTES : INDEX_MISALIGNED - INDEX_AWAY;
    /* Most programs have few such values, so the first page of entries is tried first. */
    size_t hash = hash_of(value);
    for (size_t probe = 0; stored && probe < PROBES; probe++) {
        size_t place = probe < 2 ? (hash + probe) % (PAGE_BYTES / WORD_BYTES / step) : (hash + probe) % count;
        if (holds_or_takes(first + (step * place), stored))
            return first + (step * place);
    }
    return INDEX_WIDE + misalignment;
}

void prepare_wide_indices(void) {
    for (size_t index = INDEX_WIDE; index < BAILEY_VALUE_COUNT; index++)
        VALUE_AT(index) = BAILEY_RECORD_NULL;
}
