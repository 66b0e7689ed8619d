/* Keeps the log in the same order as the table, with no lock. A reader logs what it read at the position that was the
 * log's end before the read, and starts again if another event took that position, or if the record was in flight. */
#include "records/logged_records.h"

#include "records/races.h"

/* The wait for another writer is bounded, since that may never finish: a signal handler can jump away from it, and the
 * child of a fork has lost its thread. */
uint16_t take_record(uintptr_t record) {
    uint16_t index = 0;
    for (int retries = 0; (index = try_to_take_record(record)) == INDEX_IN_FLIGHT && wait_for_racing_writer(retries);)
        retries++;
    return index;
}

KEEPS_REGISTERS uintptr_t logged_read(uintptr_t slot, uintptr_t record, uint64_t kind, const char *site) {
    HIDDEN_WRITING;
    uintptr_t word = align_down(slot, WORD_BYTES);
    int retries = 0;
    FOR_EACH_ATTEMPT(position) {
        uint16_t index = INDEX_AT(record);
        uintptr_t value = value_of(index, record);
        if (index == INDEX_IN_FLIGHT ? !wait_for_racing_writer(retries++) : is_known(word, value))
            return value;
        if (index != INDEX_IN_FLIGHT && log_append_check_at(position, slot_header(kind, slot), value, site)) {
            note_known(word, value);
            return value;
        }
    }
}
