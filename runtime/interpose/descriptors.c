/* Calls that make and close descriptors, for fast_calls.h. opening.c has the functions that open files. */
#include <fcntl.h>

#include "domain/descriptors.h"
#include "interpose/fast_calls.h"
#include "interpose/libc.h"

#define FAST_INTERPOSER(name, cancellation, arguments, ...)                                                            \
    RARE_INTERPOSER(may_call_fast(), int, name, arguments, __VA_ARGS__) {                                              \
        return (int)NEXT_OR_FAST(name, arguments, SYS_##name, cancellation, UNWRAP arguments);                         \
    }

FAST_INTERPOSER(socket, NEVER_CANCELLED, (family, type, protocol), int family, int type, int protocol)
FAST_INTERPOSER(accept, CANCELLATION_POINT, (listener, address, size), int listener, void *address, void *size)
FAST_INTERPOSER(accept4, CANCELLATION_POINT, (listener, address, size, flags), int listener, void *address, void *size,
                int flags)

/* Under guard the kernel need not be able to divert a domain's calls, so those that it may make are interposed. */
#define DOMAIN_INTERPOSER(name, call, arguments, ...)                                                                  \
    RARE_INTERPOSER(has_domains(), int, name, arguments, __VA_ARGS__) {                                                \
        return (int)NEXT_OR_JUDGED(name, arguments, SYS_##call, UNWRAP arguments);                                     \
    }

DOMAIN_INTERPOSER(dup, dup, (old), int old)
DOMAIN_INTERPOSER(eventfd, eventfd2, (count, flags), unsigned count, int flags)
DOMAIN_INTERPOSER(epoll_create, epoll_create, (size), int size)
DOMAIN_INTERPOSER(epoll_create1, epoll_create1, (flags), int flags)
DOMAIN_INTERPOSER(timerfd_create, timerfd_create, (clock, flags), int clock, int flags)
DOMAIN_INTERPOSER(memfd_create, memfd_create, (name, flags), const char *name, unsigned flags)
DOMAIN_INTERPOSER(pipe, pipe, (pair), int *pair)
DOMAIN_INTERPOSER(pipe2, pipe2, (pair, flags), int *pair, int flags)
DOMAIN_INTERPOSER(socketpair, socketpair, (family, type, protocol, pair), int family, int type, int protocol, int *pair)

/* The program may close or replace a descriptor that a domain has left open. */
static void take_from_domains(int descriptor) {
    if (has_domains() && !is_in_domain())
        forget_descriptor(descriptor);
}

INTERPOSER(int, dup2, int old, int wanted) {
    take_from_domains(wanted);
    return (int)NEXT_OR_JUDGED(dup2, (old, wanted), SYS_dup2, old, wanted);
}

INTERPOSER(int, dup3, int old, int wanted, int flags) {
    take_from_domains(wanted);
    return (int)NEXT_OR_JUDGED(dup3, (old, wanted, flags), SYS_dup3, old, wanted, flags);
}

RARE_INTERPOSER(has_domains() || unheld_stub, int, close, (descriptor), int descriptor) {
    take_from_domains(descriptor);
    return (int)NEXT_OR_FAST(close, (descriptor), SYS_close, CANCELLATION_POINT, descriptor);
}

/* libc passes these commands straight on. */
static bool only_sets_or_asks(int command) {
    return command == F_GETFL || command == F_SETFL || command == F_GETFD || command == F_SETFD || command == F_GETLK ||
           command == F_SETLK;
}

/* The third argument, if there is one, is in its register whatever its type. */
#define CONTROL_INTERPOSER(name)                                                                                       \
    INTERPOSER(int, name, int descriptor, int command, uintptr_t argument) {                                           \
        long fast = only_sets_or_asks(command) || is_in_domain()                                                       \
                        ? TRY_FAST(name, SYS_fcntl, NEVER_CANCELLED, descriptor, command, argument)                    \
                        : NOT_MADE;                                                                                    \
        return fast != NOT_MADE ? (int)fast : ((int (*)(int, int, ...))NEXT(name))(descriptor, command, argument);     \
    }

CONTROL_INTERPOSER(fcntl)
CONTROL_INTERPOSER(fcntl64)
