/* The calls that servers make for each request. They are interposed for fast_calls.h alone. */
#include <sys/socket.h>
#include <sys/types.h>

#include "interpose/fast_calls.h"

#define AS_CALL(result, name, call, cancellation, arguments, ...)                                                      \
    RARE_INTERPOSER(may_call_fast(), result, name, arguments, __VA_ARGS__) {                                           \
        return (result)NEXT_OR_FAST(name, arguments, SYS_##call, cancellation, UNWRAP arguments);                      \
    }
#define BLOCKING(result, name, call, arguments, ...)                                                                   \
    AS_CALL(result, name, call, CANCELLATION_POINT, arguments, __VA_ARGS__)
#define PROMPT(result, name, call, arguments, ...) AS_CALL(result, name, call, NEVER_CANCELLED, arguments, __VA_ARGS__)

BLOCKING(ssize_t, read, read, (from, bytes, size), int from, void *bytes, size_t size)
BLOCKING(ssize_t, readv, readv, (from, ranges, count), int from, const void *ranges, int count)
BLOCKING(ssize_t, pread, pread64, (from, bytes, size, at), int from, void *bytes, size_t size, off_t at)
BLOCKING(ssize_t, pread64, pread64, (from, bytes, size, at), int from, void *bytes, size_t size, off_t at)
BLOCKING(ssize_t, write, write, (to, bytes, size), int to, const void *bytes, size_t size)
BLOCKING(ssize_t, writev, writev, (to, ranges, count), int to, const void *ranges, int count)
BLOCKING(ssize_t, pwrite, pwrite64, (to, bytes, size, at), int to, const void *bytes, size_t size, off_t at)
BLOCKING(ssize_t, pwrite64, pwrite64, (to, bytes, size, at), int to, const void *bytes, size_t size, off_t at)
PROMPT(ssize_t, sendfile, sendfile, (to, from, at, size), int to, int from, off_t *at, size_t size)
PROMPT(ssize_t, sendfile64, sendfile, (to, from, at, size), int to, int from, off_t *at, size_t size)
BLOCKING(int, fsync, fsync, (file), int file)
BLOCKING(int, fdatasync, fdatasync, (file), int file)
PROMPT(int, unlink, unlink, (path), const char *path)

/* recv and send become recvfrom and sendto, whose missing arguments are zero, which means no address. */
BLOCKING(ssize_t, recv, recvfrom, (from, bytes, size, flags), int from, void *bytes, size_t size, int flags)
BLOCKING(ssize_t, send, sendto, (to, bytes, size, flags), int to, const void *bytes, size_t size, int flags)
BLOCKING(ssize_t, recvfrom, recvfrom, (from, bytes, size, flags, peer, peer_size), int from, void *bytes, size_t size,
         int flags, void *peer, unsigned *peer_size)
BLOCKING(ssize_t, sendto, sendto, (to, bytes, size, flags, peer, peer_size), int to, const void *bytes, size_t size,
         int flags, const void *peer, unsigned peer_size)
BLOCKING(ssize_t, recvmsg, recvmsg, (from, message, flags), int from, void *message, int flags)
BLOCKING(ssize_t, sendmsg, sendmsg, (to, message, flags), int to, const void *message, int flags)
BLOCKING(int, connect, connect, (socket, peer, peer_size), int socket, const void *peer, unsigned peer_size)
PROMPT(int, shutdown, shutdown, (socket, how), int socket, int how)
PROMPT(int, setsockopt, setsockopt, (socket, level, name, value, size), int socket, int level, int name,
       const void *value, unsigned size)
PROMPT(int, epoll_ctl, epoll_ctl, (set, operation, member, event), int set, int operation, int member, void *event)

/* A call that may wait for a second message stays held: under tracing, an ignored signal would cut its batch short. */
INTERPOSER(int, recvmmsg, int from, void *messages, unsigned count, int flags, void *timeout) {
    if (!(flags & (MSG_WAITFORONE | MSG_DONTWAIT)))
        return NEXT(recvmmsg)(from, messages, count, flags, timeout);
    return (int)NEXT_OR_FAST(recvmmsg, (from, messages, count, flags, timeout), SYS_recvmmsg, CANCELLATION_POINT, from,
                             messages, count, flags, timeout);
}
