/* Under `bailey run`, each write of a record, and each read that a decision rests on, is also an event. The monitor
 * keeps a copy of the table, and stops a process whose reads disagree with it. */
#pragma once

#include <sys/single_threaded.h>

#include "log/log.h"

/* A record holds this value from before its write is logged until the write is done. So no reader can log the old
 * record after the new one's event, and the table and the log agree on which of two writers came last. */
#define RECORD_IN_FLIGHT 0xb56e0fd1a93c47b5

/* In all of these, `offset` is where the address's record is. */
#define RECORD_AT(offset) (*HIDDEN_AT(volatile unaligned_word, offset))

/* The size is at most a word. `kind` is one of the LOG_CHECK kinds. */
KEEPS_REGISTERS uintptr_t logged_read(uintptr_t address, uintptr_t offset, size_t size, uint64_t kind,
                                      const char *site);
/* Any size, for a copy. Words that hold nothing are not logged. Returns whether any byte is nonzero. */
bool logged_read_bytes(uint8_t *bytes, uintptr_t address, uintptr_t offset, size_t size);
/* Needs HIDDEN_WRITING. */
void logged_write_bytes(uintptr_t address, uintptr_t offset, const uint8_t *bytes, size_t size);

uint8_t logged_read_tag(uintptr_t address, uintptr_t offset);
void logged_change_tag(uintptr_t address, uintptr_t offset, uint8_t cleared, uint8_t set);

KEEPS_REGISTERS void take_record_from_other_threads(uintptr_t offset);

/* Needs HIDDEN_WRITING. */
static inline void logged_write(uintptr_t address, uintptr_t offset, uintptr_t record) {
    if (__libc_single_threaded)
        RECORD_AT(offset) = RECORD_IN_FLIGHT;
    else
        take_record_from_other_threads(offset);
    log_append(log_header(LOG_DEFINE, address, WORD_BYTES), record);
    RECORD_AT(offset) = record;
}
