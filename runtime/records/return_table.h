/* Return addresses have a table of their own in each chunk that holds a stack, with a word for each word. A record is
 * rewritten by each call, so nothing needs to be undone after longjmp, an exception or a switch of stacks. */
#pragma once

#include <emmintrin.h>

#include "records/values.h"

static inline bool may_hold_stack(uintptr_t address) {
    return *directory_entry(BAILEY_RETURN_DIRECTORY, address) != 0;
}

/* The address that the slot should hold, or 0. */
uintptr_t return_get(uintptr_t slot);
/* The same, and under `bailey run --returns` tells the monitor that a check or a copy relies on it. */
uintptr_t return_for(uintptr_t slot, const char *site);
/* Needs HIDDEN_WRITING. */
void put_return(uintptr_t slot, uintptr_t address);

/* Takes blocks of two words from `start` until one reaches `end`. Each word's record is at its address + `distance`.
 * Compares only the low halves, which no disguise changes. */
static inline __attribute__((always_inline)) bool any_return_agrees(uintptr_t distance, uintptr_t start,
                                                                    uintptr_t end) {
    const int low_halves = 0x0f0f;
    __m128i any = _mm_setzero_si128();
#pragma nounroll
    do {
        __m128i recorded = *HIDDEN_AT(__m128i_u, start + distance);
        __m128i same = _mm_cmpeq_epi32(recorded, _mm_loadu_si128((const __m128i_u *)start));
        any = _mm_or_si128(any, _mm_andnot_si128(_mm_cmpeq_epi32(recorded, _mm_setzero_si128()), same));
        start += sizeof any;
    } while (start < end);
    return _mm_movemask_epi8(any) & low_halves;
}

/* Whether a word that starts in the range still holds the return address that was recorded for it. Reads the memory,
 * and may err towards true. */
bool returns_live(uintptr_t start, size_t size);

/* Whether any of these whole pages has had a return address recorded. Does not read the memory. */
bool returns_present(uintptr_t start, size_t size);

/* For a block of the heap that is being freed, and that may have been a fiber's stack. */
bool is_stack_going_for_good(uintptr_t block, size_t size);
