// What the tests of smap share.
#ifndef CHECKS_H
#define CHECKS_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, WRITABLE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline _Noreturn void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s (errno is %d)\n", file, line, condition, errno);
    _exit(2);
}

static inline unsigned ring(void) {
    unsigned selector = 0;
    __asm__ volatile("mov %%cs, %0" : "=r"(selector));
    return selector % 4;
}

// So that no test passes because its options were lost.
static inline void expect_ring_of_options(void) {
    const char *options = getenv("BAILEY_OPTIONS") ?: "";
    EXPECT(ring() == (strstr(options, "smap-ring0") ? 0 : strstr(options, "smap") ? 1 : 3));
}

static inline int status_of(pid_t child) {
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child);
    return status;
}

// Bypasses libc and the runtime's interposers.
static inline long raw_call(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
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
