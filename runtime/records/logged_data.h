/* Under `bailey run`, each change to the tables of checked data is logged before it is made. The monitor applies the
 * same change to tables of its own. All of these need HIDDEN_WRITING. */
#pragma once

#include "log/log.h"
#include "records/data_table.h"

/* For at most a word. */
static inline uint64_t data_header(uint64_t kind, struct data data) {
    return log_header(kind, data.start, data.size) | ((uint64_t)(uint8_t)~data.bits << LOG_IGNORED_BITS_SHIFT);
}

/* One event for each word. `logged`, unless it is NULL, gets the contents as they were logged. */
void log_data(uint64_t kind, struct data data, const uint8_t *contents, uint8_t *logged);
void log_data_forget(uintptr_t start, size_t size);
/* The records that a copy is about to pass on. */
void log_data_source(uintptr_t start, size_t size, const uint8_t *values, const uint8_t *states);
