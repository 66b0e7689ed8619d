/* Under `bailey run`, each write of a record, and each read that a decision rests on, is also an event. The monitor
 * keeps a copy of the table, and stops a process whose reads disagree with it.
 *
 * A record is in flight from before its write is logged until the write is done. So no reader can log the old record
 * after the new one's event, and the table and the log agree on which of two writers came last. */
#pragma once

#include "log/log.h"

/* In all of these, `record` is the offset of the slot's record. */

/* `kind` is one of the LOG_CHECK kinds. */
KEEPS_REGISTERS uintptr_t logged_read(uintptr_t slot, uintptr_t record, uint64_t kind, const char *site);

/* Puts the record in flight, and returns the index that it had. Needs HIDDEN_WRITING. */
uint16_t take_record(uintptr_t record);

static inline uint64_t slot_header(uint64_t kind, uintptr_t slot) {
    return log_header(kind, align_down(slot, WORD_BYTES), WORD_BYTES);
}

static inline void log_define(uintptr_t slot, uintptr_t value) {
    log_append(slot_header(LOG_DEFINE, slot), value);
}
