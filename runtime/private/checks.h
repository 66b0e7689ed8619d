/* What portals check before trusted code follows an untrusted pointer. Each check ends the process if it fails. */
#pragma once

#include "private/threads.h"
#include "private/violations.h"

/* The bits that a callback's label word must not have if its caller passes only this many public integers. */
#define NEEDS_MORE_THAN(integers) (~(uint32_t)(BAILEY_TAKES_INTEGERS(integers) | BAILEY_HIDES_ALL))

/* An overflow gives a size that no region holds. */
static inline size_t product(size_t count, size_t size) {
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* Public data may flow anywhere, so a private read may be of either region. */
static inline void check_read(struct visit visit, bool is_private, const void *start, size_t size) {
    if (LIKELY(private_holds(is_private, start, size)))
        return;
    if (size && !private_holds(IS_PUBLIC, start, size))
        refuse_access(visit.portal, is_private, start, false, visit.caller);
}

/* Null passes if the write would stay in the unmapped margin at address 0, where it faults. */
static inline void check_write(struct visit visit, bool is_private, const void *start, size_t size) {
    if (LIKELY(private_holds(is_private, start, size)))
        return;
    if (size && (start || size > BAILEY_REGION_MARGIN))
        refuse_access(visit.portal, is_private, start, true, visit.caller);
}

static inline void check_callback(struct visit visit, const void *function, uint32_t forbidden) {
    if (!private_is_callable(function, forbidden))
        refuse_for(visit.portal, "was given a callback that is not a function with fitting labels", visit.caller);
}
