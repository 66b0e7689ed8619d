/* When a check of _FORTIFY_SOURCE fails, a shared libc bypasses our __chk_fail: it prints a line and maps a page every
 * time. So inside a domain the common checks are made here first. copying.c has the copies. */
#ifndef BAILEY_STATIC

#include <stdarg.h>
#include <string.h>
#include <sys/types.h>

#include "domain/rollback.h"
#include "interpose/libc.h"

#define FAIL_IN_DOMAIN_IF(overflows)                                                                                   \
    if (is_in_domain() && (overflows))                                                                                 \
    roll_back_call(BAILEY_FAULT_CANARY, "buffer overflow found by _FORTIFY_SOURCE", (uintptr_t)to, CALLER)

#define CHECKING_INTERPOSER(result, name, overflows, arguments, ...)                                                   \
    RARE_INTERPOSER(has_domains(), result, name, arguments, __VA_ARGS__) {                                             \
        FAIL_IN_DOMAIN_IF(overflows);                                                                                  \
        return NEXT(name) arguments;                                                                                   \
    }

CHECKING_INTERPOSER(void *, __memset_chk, size > room, (to, byte, size, room), void *to, int byte, size_t size,
                    size_t room)
CHECKING_INTERPOSER(char *, __strcpy_chk, strlen(from) >= room, (to, from, room), char *to, const char *from,
                    size_t room)
CHECKING_INTERPOSER(char *, __stpcpy_chk, strlen(from) >= room, (to, from, room), char *to, const char *from,
                    size_t room)
CHECKING_INTERPOSER(char *, __strcat_chk, strlen(to) + strlen(from) >= room, (to, from, room), char *to,
                    const char *from, size_t room)
CHECKING_INTERPOSER(char *, __strncpy_chk, size > room, (to, from, size, room), char *to, const char *from, size_t size,
                    size_t room)
CHECKING_INTERPOSER(char *, __strncat_chk, strlen(to) + strnlen(from, size) >= room, (to, from, size, room), char *to,
                    const char *from, size_t size, size_t room)
CHECKING_INTERPOSER(ssize_t, __read_chk, size > room, (descriptor, to, size, room), int descriptor, void *to,
                    size_t size, size_t room)
CHECKING_INTERPOSER(ssize_t, __recv_chk, size > room, (descriptor, to, size, room, flags), int descriptor, void *to,
                    size_t size, size_t room, int flags)
CHECKING_INTERPOSER(int, __vsnprintf_chk, size > room, (to, size, level, room, format, arguments), char *to,
                    size_t size, int level, size_t room, const char *format, va_list arguments)

INTERPOSER(int, __snprintf_chk, char *to, size_t size, int level, size_t room, const char *format, ...) {
    FAIL_IN_DOMAIN_IF(size > room);
    va_list arguments;
    va_start(arguments, format);
    int length = NEXT(__vsnprintf_chk)(to, size, level, room, format, arguments);
    va_end(arguments);
    return length;
}

INTERPOSER(int, __vsprintf_chk, char *to, int level, size_t room, const char *format, va_list arguments) {
    if (!is_in_domain() || room == SIZE_MAX)
        return NEXT(__vsprintf_chk)(to, level, room, format, arguments);
    int length = NEXT(__vsnprintf_chk)(to, room, level, room, format, arguments);
    FAIL_IN_DOMAIN_IF(length >= 0 && (size_t)length >= room);
    return length;
}

INTERPOSER(int, __sprintf_chk, char *to, int level, size_t room, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = own___vsprintf_chk(to, level, room, format, arguments);
    va_end(arguments);
    return length;
}

#endif
