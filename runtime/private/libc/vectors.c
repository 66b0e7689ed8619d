/* Calls that take a list of buffers. */
#include <limits.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "private/libc/serve.h"

/* The kernel refuses a longer list before it reads any of it. */
#define COPY_OF_VECTOR(copy, vector, count)                                                                            \
    struct iovec copy[((size_t)(count) > IOV_MAX ? 0 : (size_t)(count)) + 1];                                          \
    copy_vector(copy, vector, (sizeof(copy) / sizeof *(copy)) - 1)

static void copy_vector(struct iovec *copy, const struct iovec *vector, size_t count) {
    readable(vector, count * sizeof *vector);
    for (size_t index = 0; index < count; index++) {
        size_t size = READ_ONCE(vector[index].iov_len);
        copy[index] = (struct iovec){readable(READ_ONCE(vector[index].iov_base), size), size};
    }
}

ssize_t serve_readv(int descriptor, const struct iovec *vector, int count) {
    COPY_OF_VECTOR(copy, vector, count);
    return readv(descriptor, copy, count);
}

ssize_t serve_writev(int descriptor, const struct iovec *vector, int count) {
    COPY_OF_VECTOR(copy, vector, count);
    return writev(descriptor, copy, count);
}

ssize_t serve_preadv(int descriptor, const struct iovec *vector, int count, off_t offset) {
    COPY_OF_VECTOR(copy, vector, count);
    return preadv(descriptor, copy, count, offset);
}

ssize_t serve_pwritev(int descriptor, const struct iovec *vector, int count, off_t offset) {
    COPY_OF_VECTOR(copy, vector, count);
    return pwritev(descriptor, copy, count, offset);
}

static struct msghdr copy_header(const struct msghdr *header) {
    struct msghdr copy = READ_ONCE(*header);
    readable(copy.msg_name, copy.msg_name ? copy.msg_namelen : 0);
    readable(copy.msg_control, copy.msg_controllen);
    return copy;
}

ssize_t serve_sendmsg(int descriptor, const struct msghdr *header, int flags) {
    struct msghdr copy = copy_header(header);
    COPY_OF_VECTOR(vector, copy.msg_iov, copy.msg_iovlen);
    copy.msg_iov = vector;
    return sendmsg(descriptor, &copy, flags);
}

ssize_t serve_recvmsg(int descriptor, struct msghdr *header, int flags) {
    struct msghdr copy = copy_header(header);
    COPY_OF_VECTOR(vector, copy.msg_iov, copy.msg_iovlen);
    copy.msg_iov = vector;
    ssize_t result = recvmsg(descriptor, &copy, flags);
    header->msg_namelen = copy.msg_namelen;
    header->msg_controllen = copy.msg_controllen;
    header->msg_flags = copy.msg_flags;
    return result;
}
