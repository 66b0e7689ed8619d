/* System calls without libc: they leave errno alone, bypass interposers, and work before thread-local storage exists.
 */
#ifndef BAILEY_CORE_KERNEL_H
#define BAILEY_CORE_KERNEL_H

#include <sys/syscall.h>

#include "core/base.h"

__attribute__((visibility("hidden"))) long kernel_call6(long a, long b, long c, long d, long e, long f, long number);
extern __attribute__((visibility("hidden"))) const char kernel_call_return[];

#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...)                                                              \
    kernel_call6((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), number)
/* Returns the result, or a negative errno. */
#define KERNEL_CALL(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#endif
