#ifndef BAILEY_ISOLATION_GUARD_LOANS_H
#define BAILEY_ISOLATION_GUARD_LOANS_H

#include "domain/hooks.h"

EXPORT extern _Thread_local uint32_t __bailey_domain_arena __attribute__((tls_model("initial-exec")));

/* Whether a write that starts here needs its exact length, because no gap may follow it. */
static inline bool may_be_in_a_loan(const void *start) {
    return has_domains() && __bailey_domain_arena && __bailey_domain_arena != (uintptr_t)start >> BAILEY_ARENA_SHIFT;
}

#endif
