/* Under `bailey run`, each change of a record is also an event, and so is each read that a decision rests on, unless
 * the monitor is known to agree. It keeps a copy of the table, and stops a process whose reads disagree with that.
 *
 * A record is in flight from before its write is logged until the write is done. So no reader can log the old record
 * after the new one's event, and the table and the log agree on which of two writers came last. */
#pragma once

#include <sys/single_threaded.h>

#include "log/known.h"
#include "records/marks.h"
#include "records/values.h"

/* In all of these, `record` is the offset of the slot's record. */

/* `kind` is one of the LOG_CHECK kinds. */
KEEPS_REGISTERS uintptr_t logged_read(uintptr_t slot, uintptr_t record, uint64_t kind, const char *site);

/* Each puts the record in flight, and returns the index that it had. The second waits for another writer to finish.
 * They need HIDDEN_WRITING. */
static inline uint16_t try_to_take_record(uintptr_t record) {
    if (!__libc_single_threaded)
        return __atomic_exchange_n(&INDEX_AT(record), INDEX_IN_FLIGHT, __ATOMIC_SEQ_CST);
    uint16_t index = INDEX_AT(record);
    INDEX_AT(record) = INDEX_IN_FLIGHT;
    return index;
}
uint16_t take_record(uintptr_t record);

static inline uint64_t slot_header(uint64_t kind, uintptr_t slot) {
    return log_header(kind, align_down(slot, WORD_BYTES), WORD_BYTES);
}

static inline uint64_t short_event(uintptr_t word, uint16_t index) {
    return LOG_SHORT | ((uint64_t)index << LOG_INDEX_SHIFT) | word;
}

/* `value` is what the index stands for. */
static inline __attribute__((always_inline)) void log_define(uintptr_t slot, uint16_t index, uintptr_t value) {
    uintptr_t word = align_down(slot, WORD_BYTES);
    FOR_EACH_ATTEMPT(position) {
        if (LIKELY(index < INDEX_WIDE ? log_append_short_at(position, short_event(word, index))
                                      : log_append_at(position, slot_header(LOG_DEFINE_WIDE, slot), value)))
            break;
    }
    note_known(word, value);
}
