/* System calls that no library sees. */
#ifndef BAILEY_TESTS_GATE_RAW_H
#define BAILEY_TESTS_GATE_RAW_H

#include "ordinary.h"

#include <errno.h>
#include <sys/syscall.h>

#define X32_BIT 0x40000000

/* Returns the result, or a negative errno. */
static inline long raw_call(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define RAW_PADDED(number, a, b, c, d, e, f, ...)                                                                      \
    raw_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define RAW(...) RAW_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#endif
