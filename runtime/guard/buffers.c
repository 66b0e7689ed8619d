/* Checks for the buffers that guarded code hands to libc indirectly. Each takes the access's BAILEY_GUARD_ bit. */
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "guard/loans.h"
#include "isolation/isolation.h"
#include "process/hidden.h"

/* The kernel answers such a pointer with EFAULT, so the check must not follow it and crash first. */
static bool is_plainly_invalid(const void *pointer) {
    return (uintptr_t)pointer < PAGE_BYTES || (uintptr_t)pointer >= USER_ADDRESS_LIMIT;
}

EXPORT void __bailey_guard_segment(uintptr_t offset, size_t size, unsigned access, const char *site) {
    hidden_enter();
    isolation_check(hidden_fixed()->base + offset, size, access, site);
}

/* Checks a buffer whose address is at `holder + offset`. Its length is at `counted + count_offset`, unless `counted` is
 * null. libc fills such a buffer from its start. */
EXPORT void __bailey_guard_pointee(const char *holder, size_t offset, const char *counted, size_t count_offset,
                                   unsigned access, const char *site) {
    hidden_enter();
    uintptr_t start = is_plainly_invalid(holder) ? 0 : load_word((uintptr_t)holder + offset);
    if (!start)
        return;
    size_t size = is_plainly_invalid(counted) ? BAILEY_GUARD_UNBOUNDED : load_word((uintptr_t)counted + count_offset);
    isolation_check(start, access == BAILEY_GUARD_WRITE ? size : smaller(size, 1), access, site);
}

/* The string that strsep or strtok_r will cut. Only a loan needs its length. */
EXPORT void __bailey_guard_tokens(char *const *holder, unsigned access, const char *site) {
    hidden_enter();
    if (is_plainly_invalid(holder) || !*holder)
        return;
    isolation_check((uintptr_t)*holder, 1, access, site);
    if (may_be_in_a_loan(*holder))
        isolation_check((uintptr_t)*holder, strlen(*holder) + 1, access, site);
}

static void check_vectors(const struct iovec *vectors, size_t count, unsigned access, const char *site) {
    if (is_plainly_invalid(vectors) || count > IOV_MAX)
        return;
    for (size_t index = 0; index < count; index++)
        isolation_check((uintptr_t)vectors[index].iov_base, vectors[index].iov_len, access, site);
}

EXPORT void __bailey_guard_vectors(const struct iovec *vectors, size_t count, unsigned access, const char *site) {
    hidden_enter();
    /* The kernel ignores the upper half of the count. */
    check_vectors(vectors, (unsigned)count, access, site);
}

/* A struct msghdr is the start of a struct mmsghdr. */
EXPORT void __bailey_guard_messages(const struct mmsghdr *messages, size_t count, unsigned access, const char *site) {
    hidden_enter();
    if (is_plainly_invalid(messages))
        return;
    for (size_t index = 0; index < (unsigned)count; index++) {
        const struct msghdr *message = &messages[index].msg_hdr;
        if (message->msg_name)
            isolation_check((uintptr_t)message->msg_name, message->msg_namelen, access, site);
        if (message->msg_control)
            isolation_check((uintptr_t)message->msg_control, message->msg_controllen, access, site);
        check_vectors(message->msg_iov, message->msg_iovlen, access, site);
    }
}

EXPORT void __bailey_guard_strings(const char *const *strings, unsigned access, const char *site) {
    hidden_enter();
    for (; !is_plainly_invalid(strings) && *strings; strings++)
        isolation_check((uintptr_t)*strings, 1, access, site);
}
