/* System calls without libc: they leave errno alone, bypass interposers, and work before thread-local storage exists.
 */
#pragma once

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "abi/gate.h"
#include "base/base.h"

#ifndef SYS_mseal
#define SYS_mseal 462
#endif

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

#ifndef MAP_DROPPABLE
#define MAP_DROPPABLE 8
#endif

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number) - 1))
/* In a page fault's error code. */
#define FAULT_WAS_WRITE 2
#define FAULT_WAS_FETCH 16

__attribute__((visibility("hidden"))) long kernel_call6(long a, long b, long c, long d, long e, long f, long number);
__attribute__((visibility("hidden"))) long interruptible_call6(long a, long b, long c, long d, long e, long f,
                                                               long number);
extern __attribute__((visibility("hidden"))) const char kernel_call_return[], interruptible_call_return[],
    kernel_calls_end[];
/* The restorer for a signal action that libc does not set. */
__attribute__((visibility("hidden"))) void return_from_signal(void);

#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...)                                                              \
    kernel_call6((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), number)
/* Returns the result, or a negative errno. */
#define KERNEL_CALL(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* For the few calls that the gate of `bailey run` lets past the program's own seccomp filter. */
static inline long harmless_call(long number, long a, long b) {
    long result = KERNEL_CALL(number, a, b, 0, 0, 0, GATE_HARMLESS_CALL);
    /* Or the program's next call would have the mark too. */
    __asm__ volatile("xor %%r9d, %%r9d" : : : "r9");
    return result;
}

static inline int error_of(long result) {
    return result < 0 ? (int)-result : 0;
}

/* Returns 0 or an errno. */
static inline int random_word(volatile uint64_t *word) {
    long result = KERNEL_CALL(SYS_getrandom, word, sizeof *word, GRND_INSECURE);
    return error_of(result < 0 ? KERNEL_CALL(SYS_getrandom, word, sizeof *word, 0) : result);
}

/* rt_sigprocmask reads the new mask before it rejects the invalid `how`, so it probes a page with no effect, except
 * that it may grow a stack. */
static inline bool kernel_can_read(uintptr_t start, size_t size) {
    for (uintptr_t page = align_down(start, PAGE_BYTES); page < start + size; page += PAGE_BYTES)
        if (!page || KERNEL_CALL(SYS_rt_sigprocmask, -1, page, NULL, WORD_BYTES) == -EFAULT)
            return false;
    return start < USER_ADDRESS_LIMIT;
}
