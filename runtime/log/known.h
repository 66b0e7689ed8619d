/* A cache of the records that the monitor holds, as far as the log has told it. A check that agrees with an entry would
 * tell it nothing new, and needs no event. One that relies on a forged record does not agree, and is logged. Forging an
 * entry too takes the same access as forging an event. */
#pragma once

#include "process/hidden.h"

#define KNOWN_COUNT 2048

/* An aligned word's address, and its record. */
typedef uintptr_t known_record __attribute__((vector_size(2 * WORD_BYTES)));

static inline volatile known_record HIDDEN *known_place(uintptr_t word) {
    return HIDDEN_AT(volatile known_record, HIDDEN_KNOWN_TO_MONITOR) + (word / WORD_BYTES % KNOWN_COUNT);
}

static inline bool is_known(uintptr_t word, uintptr_t value) {
    const volatile uintptr_t HIDDEN *entry = (const volatile uintptr_t HIDDEN *)known_place(word);
    return entry[0] == word && entry[1] == value;
}

/* These need HIDDEN_WRITING. */

static inline void note_known(uintptr_t word, uintptr_t value) {
    *known_place(word) = (known_record){word, value};
}

void forget_known(uintptr_t start, size_t size);
