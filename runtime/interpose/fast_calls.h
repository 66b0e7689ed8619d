/* A call that the gate holds costs 8 to 60 microseconds. So the common calls take a fast path: they wait in the process
 * until the monitor has judged the log, and then go through the stub, which the gate lets pass.
 *
 * In a domain the same calls go straight to its judge of system calls, which spares them a signal. */
#pragma once

#include <limits.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include "domain/system_calls.h"
#include "interpose/libc.h"
#include "log/attach.h"

#define NOT_MADE LONG_MIN

enum cancellation { NEVER_CANCELLED, CANCELLATION_POINT };

struct fast_call {
    long number;
    enum cancellation cancellation;
    long arguments[6];
};

/* At start-up. */
void find_way_of_cancelling(void);

/* Returns what libc would, or NOT_MADE. `next` is the function that it stands in for. */
long make_fast_call(const struct fast_call *call, uintptr_t next);

static inline bool may_call_fast(void) {
    return unheld_stub || has_domains();
}

#define AS_WORDS(a, b, c, d, e, f, ...) {(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)}

#define UNWRAP(...) __VA_ARGS__

#define TRY_FAST(name, number, cancellation, ...)                                                                      \
    (UNLIKELY(may_call_fast())                                                                                         \
         ? make_fast_call(&(struct fast_call){number, cancellation, AS_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0)},          \
                          (uintptr_t)NEXT(name))                                                                       \
         : NOT_MADE)

/* The result of NEXT(name) with its arguments, or of the system call that does the same. */
#define NEXT_OR_FAST(name, arguments, ...)                                                                             \
    ({                                                                                                                 \
        long fast = TRY_FAST(name, __VA_ARGS__);                                                                       \
        fast == NOT_MADE ? NEXT(name) arguments : fast;                                                                \
    })

/* The same, for a call that has no fast path outside a domain. */
#define NEXT_OR_JUDGED(name, arguments, number, ...)                                                                   \
    (is_in_domain() ? libc_result(domain_system_call(number, (const long[])AS_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0)))   \
                    : NEXT(name) arguments)
