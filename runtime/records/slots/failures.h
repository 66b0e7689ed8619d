/* Under on_violation=log the same check can fail millions of times, and a search for an explanation that finds none is
 * the slowest kind. So such searches are remembered, each by a hash of what its result depends on. In any other mode
 * nothing is known or noted. */
#pragma once

#include "process/hidden.h"

enum search { SEARCH_FOR_WRITER, SEARCH_FOR_RACE, SEARCH_FOR_ENTRY, SEARCH_FOR_VTABLE };

uint64_t hash_of_search(enum search search, const char *site, uintptr_t value, uintptr_t slot, bool has_record);

/* 0 outside log mode. `slot` is 0 if it makes no difference. */
static inline uint64_t search_key(enum search search, const char *site, uintptr_t value, uintptr_t slot,
                                  bool has_record) {
    return UNLIKELY(hidden_state()->log_only) ? hash_of_search(search, site, value, slot, has_record) : 0;
}

bool has_failed_before(uint64_t key);
void note_failure(uint64_t key);
/* When a file is loaded, which may explain them. */
void forget_failures(void);
