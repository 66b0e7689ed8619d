#include "records/values.h"

#define PROBES 12

/* An empty entry is zero. No thread may use a new one before the monitor has been told of it, so until then it holds
 * the one value that is never looked up. */
static bool holds_or_takes(uint16_t index, uintptr_t value) {
    uintptr_t found = VALUE_AT(index);
    if (found || !__atomic_compare_exchange_n(&VALUE_AT(index), &found, disguised(is_monitored() ? 0 : value), false,
                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return found == disguised(value);
    if (is_monitored()) {
        log_append(log_header(LOG_VALUE, index, WORD_BYTES), value);
        VALUE_AT(index) = disguised(value);
    }
    return true;
}

/* Looks first among one page of entries, and then among more and more, so that few values touch few pages. */
static uint16_t index_between(size_t first, size_t end, size_t step, uintptr_t value) {
    size_t count = (end - first) / step;
    for (size_t probe = 0; disguised(value) && probe < PROBES; probe++) {
        size_t among = smaller(count, (PAGE_BYTES / WORD_BYTES / step) << (probe / 2));
        size_t index = first + (step * ((hash_of(value) + probe) % among));
        if (holds_or_takes(index, value))
            return index;
    }
    return INDEX_WIDE + (first % WORD_BYTES);
}

uint16_t index_slowly(uintptr_t value, size_t misalignment) {
    if (!value)
        return 0;
    if (misalignment)
        return index_between(INDEX_MISALIGNED + misalignment, INDEX_IN_FLIGHT, WORD_BYTES, value);
    if (value == BAILEY_RECORD_NULL || value == BAILEY_RECORD_RELAXED)
        return value == BAILEY_RECORD_NULL ? INDEX_NULL : BAILEY_INDEX_RELAXED;
    bool is_address = value < USER_ADDRESS_LIMIT || value > -PAGE_BYTES;
    if (is_address && home_of(value) > BAILEY_INDEX_RELAXED && holds_or_takes(home_of(value), value))
        return home_of(value);
    return index_between(INDEX_AWAY, INDEX_INITIAL, 1, value);
}

uint16_t index_of_initial(uintptr_t value, size_t misalignment) {
    uint16_t index = misalignment || value >= USER_ADDRESS_LIMIT
                         ? INDEX_WIDE
                         : index_between(INDEX_INITIAL, INDEX_MISALIGNED, 1, value);
    return index == INDEX_WIDE ? index_slowly(value, misalignment) : index;
}

void prepare_wide_indices(void) {
    for (size_t index = INDEX_WIDE; index < BAILEY_VALUE_COUNT; index++)
        VALUE_AT(index) = BAILEY_RECORD_NULL;
}
