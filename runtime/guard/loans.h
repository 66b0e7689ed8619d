#pragma once

#include "domain/state.h"

/* Whether a write that starts here needs its exact length, because no gap may follow it. */
static inline bool may_be_in_a_loan(const void *start) {
    return has_domains() && __bailey_domain_arena && __bailey_domain_arena != (uintptr_t)start >> BAILEY_ARENA_SHIFT;
}
