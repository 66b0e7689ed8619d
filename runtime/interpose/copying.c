/* Lets records follow the copies that foreign libraries make, as when one keeps an array of the program's callbacks.
 * Hardened code has sent its own event, which knows the destination's bounds, and mostly goes straight to libc. */
#include <string.h>

#include "core/copy.h"
#include "core/modules.h"
#include "integrity/entries.h"
#include "integrity/records.h"
#include "interpose/next.h"

#ifdef BAILEY_STATIC

__attribute__((constructor(102))) static void use_libc_copies(void) {
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = memcpy;
    *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = memmove;
}

#else

_Noreturn void __chk_fail(void);

static copy_function *next_memcpy = copy_slowly;
static copy_function *next_memmove = copy_slowly;

__attribute__((constructor(102))) static void use_libc_copies(void) {
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = next_memcpy = next_definition("memcpy");
    *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = next_memmove = next_definition("memmove");
}

/* The cache of hardened code also remembers foreign callers, under a key that no hardened block has. */
#define FOREIGN_KEY(caller) (~((caller) >> BAILEY_CACHE_SHIFT))

static bool is_foreign_caller(uintptr_t caller) {
    uintptr_t HIDDEN *cached = cache_entry(BAILEY_HARDENED_CACHE, caller);
    struct module module;
    if (*cached == FOREIGN_KEY(caller))
        return true;
    if (is_hardened_code(caller) || (module_containing(caller, &module) && is_system_address(&module, caller)))
        return false;
    *cached = FOREIGN_KEY(caller);
    return true;
}

static __attribute__((noinline)) void *carry_and_copy(void *destination, const void *source, size_t size,
                                                      copy_function *next, uintptr_t caller) {
    hidden_enter();
    if (is_foreign_caller(caller) && records_live((uintptr_t)source, size))
        records_copy((uintptr_t)destination, (uintptr_t)source, size);
    return next(destination, source, size);
}

static inline __attribute__((always_inline)) void *copy(void *destination, const void *source, size_t size,
                                                        copy_function *next) {
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    uintptr_t cached = *cache_entry(BAILEY_HARDENED_CACHE, caller);
    if (LIKELY(cached == caller >> BAILEY_CACHE_SHIFT) || size < WORD_BYTES ||
        (cached == FOREIGN_KEY(caller) && certainly_no_records((uintptr_t)source, size)))
        return next(destination, source, size);
    return carry_and_copy(destination, source, size, next, caller);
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
