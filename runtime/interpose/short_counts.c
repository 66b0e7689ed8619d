#include "interpose/short_counts.h"

#include <fcntl.h>
#include <sys/socket.h>

static size_t total_of(const struct iovec *vectors, size_t count) {
    size_t total = 0;
    for (size_t index = 0; index < count; index++)
        total += vectors[index].iov_len;
    return total;
}

/* How many bytes the call waits for if its descriptor blocks, as far as its arguments say. */
static size_t awaited_bytes(const struct fast_call *call) {
    const long *word = call->arguments;
    const struct msghdr *message = (const struct msghdr *)word[1];
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
        return word[2];
    case SYS_recvfrom:
        return word[3] & MSG_WAITALL ? word[2] : 0;
    case SYS_sendfile:
        return word[3];
    case SYS_writev:
        return total_of((const struct iovec *)word[1], word[2]);
    case SYS_sendmsg:
        return total_of(message->msg_iov, message->msg_iovlen);
    default:
        return 0;
    }
}

long finish_transfer(const struct fast_call *call, long count, long start) {
    if ((size_t)count >= awaited_bytes(call) || (harmless_call(SYS_fcntl, call->arguments[0], F_GETFL) & O_NONBLOCK))
        return count;
    long total = KERNEL_CALL(SYS_madvise, call->arguments, count, GATE_REST_ADVICE, call->number, start);
    return total > count ? total : count;
}
