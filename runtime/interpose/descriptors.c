/* A rollback closes the descriptors that the call made. opening.c has the functions that open files. */
#include "interpose/descriptors.h"

#include <fcntl.h>

#include "base/kernel.h"
#include "domain/belongings.h"
#include "interpose/fast_calls.h"
#include "interpose/libc.h"

int track_in_domain(int descriptor) {
    if (remember_descriptor(current_domain(), descriptor))
        return descriptor;
    KERNEL_CALL(SYS_close, descriptor);
    return (int)fail_with(EMFILE);
}

static int tracked_pair(int result, const int *pair) {
    struct domain HIDDEN *domain = result == 0 ? current_domain() : NO_DOMAIN;
    if (domain == NO_DOMAIN)
        return result;
    if (domain->call.descriptor_count + 2 <= DESCRIPTOR_LIMIT)
        return remember_descriptor(domain, pair[0]) && remember_descriptor(domain, pair[1]) ? 0 : -1;
    KERNEL_CALL(SYS_close, pair[0]);
    KERNEL_CALL(SYS_close, pair[1]);
    return (int)fail_with(EMFILE);
}

#define MAKING_INTERPOSER(name, arguments, ...)                                                                        \
    INTERPOSER(int, name, __VA_ARGS__) {                                                                               \
        return tracked(NEXT(name) arguments);                                                                          \
    }

#define FAST_MAKING_INTERPOSER(name, cancellation, arguments, ...)                                                     \
    INTERPOSER(int, name, __VA_ARGS__) {                                                                               \
        return tracked((int)NEXT_OR_FAST(name, arguments, SYS_##name, cancellation, UNWRAP arguments));                \
    }

FAST_MAKING_INTERPOSER(socket, NEVER_CANCELLED, (family, type, protocol), int family, int type, int protocol)
FAST_MAKING_INTERPOSER(accept, CANCELLATION_POINT, (listener, address, size), int listener, void *address, void *size)
FAST_MAKING_INTERPOSER(accept4, CANCELLATION_POINT, (listener, address, size, flags), int listener, void *address,
                       void *size, int flags)
MAKING_INTERPOSER(dup, (old), int old)
MAKING_INTERPOSER(eventfd, (count, flags), unsigned count, int flags)
MAKING_INTERPOSER(epoll_create, (size), int size)
MAKING_INTERPOSER(epoll_create1, (flags), int flags)
MAKING_INTERPOSER(timerfd_create, (clock, flags), int clock, int flags)
MAKING_INTERPOSER(memfd_create, (name, flags), const char *name, unsigned flags)

/* Whether dup2 would make a new descriptor for the domain. One that is open already stays the parent's. */
static bool is_new_in_domain(int descriptor) {
    return is_in_domain() && KERNEL_CALL(SYS_fcntl, descriptor, F_GETFD) < 0;
}

INTERPOSER(int, dup2, int old, int wanted) {
    return is_new_in_domain(wanted) ? tracked(NEXT(dup2)(old, wanted)) : NEXT(dup2)(old, wanted);
}

INTERPOSER(int, dup3, int old, int wanted, int flags) {
    return is_new_in_domain(wanted) ? tracked(NEXT(dup3)(old, wanted, flags)) : NEXT(dup3)(old, wanted, flags);
}

/* libc passes these commands straight on. */
static bool only_sets_or_asks(int command) {
    return command == F_GETFL || command == F_SETFL || command == F_GETFD || command == F_SETFD || command == F_GETLK ||
           command == F_SETLK;
}

/* The third argument, if there is one, is in its register whatever its type. */
#define CONTROL_INTERPOSER(name)                                                                                       \
    INTERPOSER(int, name, int descriptor, int command, uintptr_t argument) {                                           \
        long fast = only_sets_or_asks(command)                                                                         \
                        ? TRY_FAST(name, SYS_fcntl, NEVER_CANCELLED, descriptor, command, argument)                    \
                        : NOT_MADE;                                                                                    \
        int result =                                                                                                   \
            fast != NOT_MADE ? (int)fast : ((int (*)(int, int, ...))NEXT(name))(descriptor, command, argument);        \
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? tracked(result) : result;                            \
    }

CONTROL_INTERPOSER(fcntl)
CONTROL_INTERPOSER(fcntl64)

INTERPOSER(int, pipe, int *pair) {
    return tracked_pair(NEXT(pipe)(pair), pair);
}

INTERPOSER(int, pipe2, int *pair, int flags) {
    return tracked_pair(NEXT(pipe2)(pair, flags), pair);
}

INTERPOSER(int, socketpair, int family, int type, int protocol, int *pair) {
    return tracked_pair(NEXT(socketpair)(family, type, protocol, pair), pair);
}

RARE_INTERPOSER(has_domains() || unheld_stub, int, close, (descriptor), int descriptor) {
    if (is_in_domain())
        forget_descriptor(current_domain(), descriptor);
    return (int)NEXT_OR_FAST(close, (descriptor), SYS_close, CANCELLATION_POINT, descriptor);
}
