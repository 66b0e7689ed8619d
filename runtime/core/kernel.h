/* System calls without libc: they leave errno alone, bypass interposers, and work before thread-local storage exists.
 */
#ifndef BAILEY_CORE_KERNEL_H
#define BAILEY_CORE_KERNEL_H

#include <sys/syscall.h>

#include "core/base.h"

static inline long kernel_call6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...)                                                              \
    kernel_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* Returns the result, or a negative errno. */
#define KERNEL_CALL(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#endif
