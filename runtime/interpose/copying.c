/* Lets records follow the copies that foreign libraries make, as when one keeps an array of the program's callbacks.
 * Hardened code has sent its own event, which knows the destination's bounds, and goes straight to libc. */
#include <string.h>

#include "core/copy.h"

#include "integrity/records.h"
#include "interpose/next.h"

#ifdef BAILEY_STATIC

__attribute__((constructor(102))) static void use_libc_copies(void) {
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = memcpy;
    *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = memmove;
}

#else

_Noreturn void __chk_fail(void);

SEALED static copy_function *next_memcpy = copy_slowly;
SEALED static copy_function *next_memmove = copy_slowly;

__attribute__((constructor(102))) static void use_libc_copies(void) {
    next_memcpy = next_definition("memcpy");
    next_memmove = next_definition("memmove");
    /* Another copy of the runtime may have made these read-only. */
    if (hidden_fixed()->readiness == BEHIND_KEY || hidden_fixed()->keys_to_write == SWITCH_IS_SMAP)
        return;
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = next_memcpy;
    *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = next_memmove;
}

static __attribute__((noinline)) void *carry_and_copy(void *destination, const void *source, size_t size,
                                                      copy_function *next) {
    hidden_enter();
    if (!certainly_no_records((uintptr_t)source, size))
        records_carry((uintptr_t)destination, (uintptr_t)source, size);
    return next(destination, source, size);
}

static inline void *copy(void *destination, const void *source, size_t size, copy_function *next) {
    if (size < *HIDDEN_AT(size_t, BAILEY_SMALLEST_CARRY) || LIKELY(no_records_nearby((uintptr_t)source, size)))
        return next(destination, source, size);
    return carry_and_copy(destination, source, size, next);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORT void *memcpy(void *destination, const void *source, size_t size) {
    return copy(destination, source, size, next_memcpy);
}

EXPORT void *memmove(void *destination, const void *source, size_t size) {
    return copy(destination, source, size, next_memmove);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

EXPORT void *__memcpy_chk(void *destination, const void *source, size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return copy(destination, source, size, next_memcpy);
}

EXPORT void *__memmove_chk(void *destination, const void *source, size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return copy(destination, source, size, next_memmove);
}

#endif
