/* Keeps the log in the same order as the table, with no lock. A reader logs what it read at the position that was the
 * log's end before the read, and starts again if another event took that position, or if the record was in flight. */
#include "records/logged_records.h"

#include "records/marks.h"
#include "records/races.h"
#include "records/values.h"

/* The wait for another writer is bounded, since that may never finish: a signal handler can jump away from it, and the
 * child of a fork has lost its thread. */
uint16_t take_record(uintptr_t record) {
    uint16_t index = INDEX_AT(record);
    if (__libc_single_threaded) {
        INDEX_AT(record) = INDEX_IN_FLIGHT;
        return index;
    }
    for (int retries = 0;
         (index = __atomic_exchange_n(&INDEX_AT(record), INDEX_IN_FLIGHT, __ATOMIC_SEQ_CST)) == INDEX_IN_FLIGHT &&
         wait_for_racing_writer(retries);)
        retries++;
    return index;
}

KEEPS_REGISTERS uintptr_t logged_read(uintptr_t slot, uintptr_t record, uint64_t kind, const char *site) {
    HIDDEN_WRITING;
    int retries = 0;
    FOR_EACH_ATTEMPT(position) {
        uint16_t index = INDEX_AT(record);
        uintptr_t value = value_of(index, record);
        if (index == INDEX_IN_FLIGHT ? !wait_for_racing_writer(retries++)
                                     : log_append_check_at(position, slot_header(kind, slot), value, site))
            return value;
    }
}
