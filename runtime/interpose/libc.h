/* How the runtime stands in front of a libc function: by defining it first in a dynamic program, and through the
 * linker's --wrap in a static one. abi/interposed.h has the names. */
#pragma once

#include <errno.h>

#include "abi/interposed.h"
#include "process/loader.h"

static inline long fail_with(int error) {
    errno = error;
    return -1;
}

/* From the kernel's convention to libc's. */
static inline long libc_result(long result) {
    return result < 0 && result > -(long)PAGE_BYTES ? fail_with((int)-result) : result;
}

void find_next_functions(void);

#ifdef BAILEY_STATIC

/* Weak, so that a program's own --wrap still links. */
#define INTERPOSER(result, name, ...)                                                                                  \
    EXPORT __attribute__((weak)) result own_##name(__VA_ARGS__) __asm__("__wrap_" #name);                              \
    extern __typeof__(own_##name) __real_##name;                                                                       \
    result own_##name(__VA_ARGS__)
#define NEXT(name) __real_##name
#define NEXT_IF_KNOWN(name) __real_##name
/* Keeps the link from pulling in the real one for our sake. lld goes by how the plain name is referred to. */
#define PRAGMA(text) _Pragma(#text)
#define WEAK_REAL(name)                                                                                                \
    PRAGMA(weak __real_##name)                                                                                         \
    __asm__(".weak " #name "\n.pushsection .text\n.reloc ., R_X86_64_NONE, " #name "\n.popsection")

#else

/* The functions whose next definition start-up looks up. */
#define FOR_EACH_INTERPOSED(X) FOR_EACH_PASSED_ON(X) FOR_EACH_DYNAMIC_ONLY(X) X(munmap) X(mremap) X(getaddrinfo_a)
#define NEXT_INDEX(name) NEXT_##name,
enum next_index { FOR_EACH_INTERPOSED(NEXT_INDEX) NEXT_COUNT };

extern __attribute__((visibility("hidden"))) void *next_functions[];
void *find_next_function(enum next_index index);

#define INTERPOSER(result, name, ...)                                                                                  \
    EXPORT result own_##name(__VA_ARGS__) __asm__(#name);                                                              \
    result own_##name(__VA_ARGS__)
/* The definition that ours hides, or a substitute until start-up has called find_next_functions. */
#define NEXT_OR(name, substitute) (next_functions[NEXT_##name] ?: (void *)(substitute))
#define NEXT(name) ((__typeof__(&own_##name))NEXT_OR(name, find_next_function(NEXT_##name)))
#define NEXT_IF_KNOWN(name) next_functions[NEXT_##name]

#endif

/* For a call that concerns only a feature which few processes use. The body that follows runs only if `is_needed`, or
 * early in start-up. Otherwise the interposer is two tests and a jump, with no frame. */
#define RARE_INTERPOSER(is_needed, result, name, arguments, ...)                                                       \
    static __attribute__((noinline)) result rarely_##name(__VA_ARGS__);                                                \
    INTERPOSER(result, name, __VA_ARGS__) {                                                                            \
        __typeof__(&own_##name) next = NEXT_IF_KNOWN(name);                                                            \
        if (UNLIKELY(is_needed) || UNLIKELY(!next)) __attribute__                                                      \
            ((musttail)) return rarely_##name arguments;                                                               \
        __attribute__((musttail)) return next arguments;                                                               \
    }                                                                                                                  \
    static result rarely_##name(__VA_ARGS__)
