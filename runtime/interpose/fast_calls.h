/* A call that the gate holds costs 8 to 60 microseconds. So the common calls take a fast path: they wait in the process
 * until the monitor has judged the log, and then go through the stub, which the gate lets pass. */
#pragma once

#include <limits.h>
#include <sys/syscall.h>
#include <sys/types.h>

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

long nanoseconds_by(clockid_t clock);

/* Returns what libc would, or NOT_MADE. `next` is the function that it stands in for. */
long make_fast_call(const struct fast_call *call, uintptr_t next);

#define AS_WORDS(a, b, c, d, e, f, ...) {(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)}

#define UNWRAP(...) __VA_ARGS__

#define TRY_FAST(name, number, cancellation, ...)                                                                      \
    (UNLIKELY(unheld_stub)                                                                                             \
         ? make_fast_call(&(struct fast_call){number, cancellation, AS_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0)},          \
                          (uintptr_t)NEXT(name))                                                                       \
         : NOT_MADE)

/* The result of NEXT(name) with its arguments, or of the system call that does the same. */
#define NEXT_OR_FAST(name, arguments, ...)                                                                             \
    ({                                                                                                                 \
        long fast = TRY_FAST(name, __VA_ARGS__);                                                                       \
        fast == NOT_MADE ? NEXT(name) arguments : fast;                                                                \
    })
