#pragma once

#include <string.h>

#include "domain/family.h"
#include "domain/interruptions.h"
#include "domain/rollback.h"
#include "interpose/libc.h"

/* An interposer that gives `body` inside a domain, and otherwise passes the call on. */
#define IN_DOMAIN(result, name, body, arguments, ...)                                                                  \
    RARE_INTERPOSER(has_domains(), result, name, arguments, __VA_ARGS__) {                                             \
        return is_in_domain() ? (body) : NEXT(name) arguments;                                                         \
    }

/* One that a domain on guard may call although the compiler checks none of its arguments: see callable.c. */
#define FOR_ANY_DOMAIN(result, name, ...)                                                                              \
    IN_DOMAIN(result, name, __VA_ARGS__)                                                                               \
    ADMIT_UNDER_GUARD(name)
#define ADMIT_UNDER_GUARD(name)                                                                                        \
    extern __attribute__((alias(#name), visibility("hidden"))) __typeof__(own_##name) local_##name;

/* How such an interposer reads and writes through an argument. */
static inline void get_argument(void *value, const void *place, size_t size) {
    isolation_check((uintptr_t)place, size, BAILEY_GUARD_READ, NULL);
    memcpy(value, place, size);
}

static inline void put_result(void *place, const void *value, size_t size) {
    isolation_check((uintptr_t)place, size, BAILEY_GUARD_WRITE, NULL);
    memcpy(place, value, size);
}

/* `text` must have been made to fit in `room` bytes. */
static inline void put_text(char *place, const char *text, size_t room) {
    put_result(place, text, smaller(strlen(text) + 1, room));
}

/* Enough to read the file of a time zone or of translations. */
#define STACK_FOR_LIBC ((size_t)16 << 10)

/* Makes a call for the domain. A fault would then be the program's own, so the arguments are copied first, and the
 * results after, with the domain's rights. */
#define OUTSIDE(stack, expression)                                                                                     \
    ({                                                                                                                 \
        require_stack_of(stack);                                                                                       \
        ON_BEHALF_OF(current_domain());                                                                                \
        expression;                                                                                                    \
    })

/* A lookup can wait for long, and nothing interrupts it outside. Call this once libc holds nothing for the domain. */
static inline void end_lookup(void) {
    stop_if_interrupted(current_domain());
}
