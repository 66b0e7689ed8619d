/* Return addresses have a table of their own in each chunk that holds a stack, with a word for each word. A record is
 * rewritten by each call, so nothing needs to be undone after longjmp, an exception or a switch of stacks. */
#pragma once

#include "records/values.h"

static inline bool may_hold_stack(uintptr_t address) {
    return *directory_entry(BAILEY_RETURN_DIRECTORY, address) != 0;
}

/* The address that the slot should hold, or 0. */
uintptr_t return_get(uintptr_t slot);
/* The same, and tells the monitor that a check or a copy relies on it. */
uintptr_t return_for(uintptr_t slot, const char *site);
/* Needs HIDDEN_WRITING. */
void put_return(uintptr_t slot, uintptr_t address);

/* Whole words. Compares only the low half of each, which no disguise changes. */
static inline __attribute__((always_inline)) bool any_return_agrees(uintptr_t records, uintptr_t memory, size_t size) {
#pragma nounroll
    for (size_t done = 0; done < size; done += WORD_BYTES) {
        uint32_t recorded = *HIDDEN_AT(uint32_t, records + done);
        if (UNLIKELY(!((recorded ^ *(const uint32_t *)(memory + done)) | !recorded)))
            return true;
    }
    return false;
}

/* Whether a word that starts in the range still holds the return address that was recorded for it. Reads the memory,
 * and may err towards true. */
bool returns_live(uintptr_t start, size_t size);

/* Whether any of these whole pages has had a return address recorded. Does not read the memory. */
bool returns_present(uintptr_t start, size_t size);

/* For a block of the heap that is being freed, and that may have been a fiber's stack. */
bool is_stack_going_for_good(uintptr_t block, size_t size);
