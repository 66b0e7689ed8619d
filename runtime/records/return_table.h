/* Return addresses have a table of their own in each chunk that holds a stack, with a word for each word. A record is
 * rewritten by each call, so nothing needs to be undone after longjmp, an exception or a switch of stacks. */
#pragma once

#include "records/values.h"

#define RETURN_AT(record) (*HIDDEN_AT(volatile uintptr_t, in_zone(HIDDEN_RETURNS, record)))

static inline bool may_hold_stack(uintptr_t address) {
    return *directory_entry(BAILEY_RETURN_DIRECTORY, address) != 0;
}

/* The address that the slot should hold, or 0. */
uintptr_t return_get(uintptr_t slot);
/* The same, and tells the monitor that a check or a copy relies on it. */
uintptr_t return_for(uintptr_t slot, const char *site);
/* Needs HIDDEN_WRITING. */
void put_return(uintptr_t slot, uintptr_t address);

/* Whether a word that starts in the range still holds the return address that was recorded for it. `contents` is where
 * the bytes can be read. May err towards true. */
bool returns_live(uintptr_t start, size_t size, uintptr_t contents);
