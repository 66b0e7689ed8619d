/* Lets records follow the copies that foreign libraries make, as when one keeps an array of the program's
 * callbacks. Hardened code comes here too, but has already sent its own event, which knows the destination's bounds. */
#ifndef BAILEY_STATIC

#include <string.h>

#include "core/modules.h"
#include "integrity/entries.h"
#include "integrity/records.h"
#include "interpose/next.h"

typedef void *copy_function(void *, const void *, size_t);

_Noreturn void __chk_fail(void);

/* Until our constructor has run. */
static void *copy_slowly(void *destination, const void *source, size_t size) {
    bool backwards = (uintptr_t)destination - (uintptr_t)source < size;
    for (size_t done = 0; done < size; done++) {
        size_t index = backwards ? size - 1 - done : done;
        ((volatile char *)destination)[index] = ((const char *)source)[index];
    }
    return destination;
}

static copy_function *next_memcpy = copy_slowly;
static copy_function *next_memmove = copy_slowly;

__attribute__((constructor(102))) static void find_next_definitions(void) {
    next_memcpy = next_definition("memcpy");
    next_memmove = next_definition("memmove");
}

static bool is_foreign_caller(uintptr_t caller) {
    struct module module;

    return !is_hardened_code(caller) && !(module_containing(caller, &module) && is_system_address(&module, caller));
}

static __attribute__((noinline)) void *carry_and_copy(void *destination, const void *source, size_t size,
                                                      copy_function *next, uintptr_t caller) {
    hidden_enter();
    bool known_hardened = *cache_entry(BAILEY_HARDENED_CACHE, caller) == caller >> BAILEY_CACHE_SHIFT;
    if (!known_hardened && records_exist((uintptr_t)source, size) && is_foreign_caller(caller))
        records_copy((uintptr_t)destination, (uintptr_t)source, size);
    return next(destination, source, size);
}

static inline __attribute__((always_inline)) void *copy(void *destination, const void *source, size_t size,
                                                        copy_function *next) {
    if (size < WORD_BYTES || certainly_no_records((uintptr_t)source, size))
        return next(destination, source, size);
    return carry_and_copy(destination, source, size, next, (uintptr_t)__builtin_return_address(0));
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
