/* /proc/self/mem ignores page protections and keys. It has endless names, so the file is judged once it is open. */
#include <fcntl.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/own_memory.h"
#include "domain/descriptors.h"
#include "interpose/deputies.h"
#include "interpose/fast_calls.h"
#include "interpose/libc.h"

/* The number may have been a domain's, until fclose or the like closed it unseen. */
static void note_as_programs(int descriptor) {
    if (has_domains() && !is_in_domain())
        forget_descriptor(descriptor);
}

static int checked_descriptor(int descriptor) {
    note_as_programs(descriptor);
    return !is_in_domain() && close_if_own_memory(descriptor) ? (int)fail_with(EACCES) : descriptor;
}

static FILE *checked_stream(FILE *stream) {
    if (stream && anything_is_protected())
        note_as_programs(fileno(stream));
    if (!stream || !anything_is_protected() || !is_own_memory(fileno(stream)))
        return stream;
    fclose(stream);
    errno = EACCES;
    return NULL;
}

/* freopen must leave the stream closed but not freed, which only its own failure does. */
static FILE *checked_reopening(FILE *stream, __typeof__(freopen) *reopen) {
    if (!stream || !anything_is_protected() || !is_own_memory(fileno(stream)))
        return stream;
    reopen("", "r", stream);
    errno = EACCES;
    return NULL;
}

#define READ_MODE(mode, flags)                                                                                         \
    va_list arguments;                                                                                                 \
    va_start(arguments, flags);                                                                                        \
    mode_t mode = ((flags) & O_CREAT) || ((flags) & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;           \
    va_end(arguments)

/* The gate of `bailey run` decides who may open a process's memory, and it sees no fast call. */
static bool needs_gate(long fast) {
    if (fast < 0 || is_in_domain() || !may_be_some_memory((int)fast))
        return fast == NOT_MADE;
    KERNEL_CALL(SYS_close, fast);
    return true;
}

#define OPEN_AT(name, arguments, ...)                                                                                  \
    ({                                                                                                                 \
        long fast = TRY_FAST(name, SYS_openat, CANCELLATION_POINT, __VA_ARGS__);                                       \
        needs_gate(fast) ? NEXT(name) arguments : (int)fast;                                                           \
    })

/* Each function has a twin for large files, and each that takes a mode has one for _FORTIFY_SOURCE that does not. */
#define OPENING_INTERPOSERS(bits)                                                                                      \
    INTERPOSER(int, open##bits, const char *path, int flags, ...) {                                                    \
        READ_MODE(mode, flags);                                                                                        \
        return checked_descriptor(OPEN_AT(open##bits, (path, flags, mode), AT_FDCWD, path, flags, mode));              \
    }                                                                                                                  \
    INTERPOSER(int, openat##bits, int folder, const char *path, int flags, ...) {                                      \
        READ_MODE(mode, flags);                                                                                        \
        return checked_descriptor(OPEN_AT(openat##bits, (folder, path, flags, mode), folder, path, flags, mode));      \
    }                                                                                                                  \
    INTERPOSER(int, __open##bits##_2, const char *path, int flags) {                                                   \
        return checked_descriptor(                                                                                     \
            (int)NEXT_OR_JUDGED(__open##bits##_2, (path, flags), SYS_openat, AT_FDCWD, path, flags));                  \
    }                                                                                                                  \
    INTERPOSER(int, __openat##bits##_2, int folder, const char *path, int flags) {                                     \
        return checked_descriptor(                                                                                     \
            (int)NEXT_OR_JUDGED(__openat##bits##_2, (folder, path, flags), SYS_openat, folder, path, flags));          \
    }                                                                                                                  \
    INTERPOSER(int, creat##bits, const char *path, mode_t mode) {                                                      \
        return checked_descriptor((int)NEXT_OR_JUDGED(creat##bits, (path, mode), SYS_creat, path, mode));              \
    }                                                                                                                  \
    INTERPOSER(FILE *, fopen##bits, const char *path, const char *mode) {                                              \
        return checked_stream(NEXT(fopen##bits)(path, mode));                                                          \
    }                                                                                                                  \
    INTERPOSER(FILE *, freopen##bits, const char *path, const char *mode, FILE *stream) {                              \
        return checked_reopening(NEXT(freopen##bits)(path, mode, stream), NEXT(freopen##bits));                        \
    }

OPENING_INTERPOSERS()
OPENING_INTERPOSERS(64)

/* Defined outright, because only glibc 2.43 and later have one. */
EXPORT __attribute__((weak)) int own_openat2(int, const char *, const void *, size_t) __asm__("openat2");
int own_openat2(int folder, const char *path, const void *how, size_t size) {
    hidden_enter();
    const long arguments[6] = {folder, (long)path, (long)how, (long)size};
    long result =
        is_in_domain() ? domain_system_call(SYS_openat2, arguments) : KERNEL_CALL(SYS_openat2, folder, path, how, size);
    return checked_descriptor((int)libc_result(result));
}

INTERPOSER(FILE *, setmntent, const char *path, const char *mode) {
    return checked_stream(NEXT(setmntent)(path, mode));
}
