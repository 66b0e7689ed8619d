/* Under pkey, some of what a domain may use is opened only when it faults there: a domain that has no key just now, and
 * the part of a loan that is not a whole page. The kernel would give EFAULT instead. */
#include "domain/kernel_access.h"

#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

#include "base/kernel.h"
#include "domain/interruptions.h"
#include "domain/keys.h"
#include "domain/loans.h"
#include "domain/rights.h"

struct outputs {
    const struct domain HIDDEN *domain;
    bool are_allowed, are_lent;
};

static void add_output(struct outputs *outputs, const void *start, size_t size) {
    if (!start || !size)
        return;
    outputs->are_allowed &= has_access(outputs->domain, (uintptr_t)start, size, BAILEY_GUARD_WRITE);
    outputs->are_lent |= end_of_loans(outputs->domain, (uintptr_t)start) != (uintptr_t)start;
}

static bool can_read(struct outputs *outputs, const void *start, size_t size) {
    return outputs->are_allowed &= kernel_can_read((uintptr_t)start, size);
}

static void add_vectors(struct outputs *outputs, const struct iovec *vectors, uint32_t count) {
    outputs->are_allowed &= count <= IOV_MAX;
    for (size_t index = 0; outputs->are_allowed && index < count && can_read(outputs, vectors + index, sizeof *vectors);
         index++)
        add_output(outputs, vectors[index].iov_base, vectors[index].iov_len);
}

static void add_address(struct outputs *outputs, const void *address, const socklen_t *size) {
    if (address && can_read(outputs, size, sizeof *size)) {
        add_output(outputs, address, *size);
        add_output(outputs, size, sizeof *size);
    }
}

static void add_message(struct outputs *outputs, const struct msghdr *message) {
    if (!can_read(outputs, message, sizeof *message))
        return;
    add_output(outputs, message, sizeof *message);
    add_output(outputs, message->msg_name, message->msg_namelen);
    add_output(outputs, message->msg_control, message->msg_controllen);
    add_vectors(outputs, message->msg_iov, message->msg_iovlen);
}

/* Whether the call writes to a loan, and nowhere that the domain may not. Only the common calls are known. */
static bool writes_rightly_to_loan(const struct domain HIDDEN *domain, long number, const long *word) {
    struct outputs outputs = {domain, true, false};
    void *const *pointer = (void *const *)word;
    switch (number) {
    case SYS_recvfrom:
        add_address(&outputs, pointer[4], pointer[5]);
        __attribute__((fallthrough));
    case SYS_read:
    case SYS_pread64:
    case SYS_getdents64:
    case SYS_readlink:
        add_output(&outputs, pointer[1], word[2]);
        break;
    case SYS_getrandom:
    case SYS_getcwd:
        add_output(&outputs, pointer[0], word[1]);
        break;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        add_vectors(&outputs, pointer[1], word[2]);
        break;
    case SYS_recvmsg:
        add_message(&outputs, pointer[1]);
        break;
    case SYS_accept:
    case SYS_accept4:
    case SYS_getsockname:
    case SYS_getpeername:
        add_address(&outputs, pointer[1], pointer[2]);
        break;
    case SYS_stat:
    case SYS_fstat:
    case SYS_lstat:
    case SYS_newfstatat:
        add_output(&outputs, pointer[number == SYS_newfstatat ? 2 : 1], sizeof(struct stat));
        break;
    case SYS_pipe:
    case SYS_pipe2:
    case SYS_socketpair:
        add_output(&outputs, pointer[number == SYS_socketpair ? 3 : 0], 2 * sizeof(int));
        break;
    case SYS_poll:
        add_output(&outputs, pointer[0], (uint32_t)word[1] * sizeof(struct pollfd));
        break;
    case SYS_clock_gettime:
        add_output(&outputs, pointer[1], sizeof(struct timespec));
        break;
    default:
        break;
    }
    return outputs.are_allowed && outputs.are_lent;
}

static void fetch_keys_for(struct domain HIDDEN *domain, const long *arguments) {
    uint32_t fetched = 0;
    for (size_t index = 0; index < 6; index++) {
        struct domain HIDDEN *owner = owner_out_of_reach(domain, arguments[index], read_pkru());
        if (owner == NO_DOMAIN)
            continue;
        {
            HIDDEN_WRITING;
            fetch_key(owner, domain, fetched);
        }
        fetched |= key_bits(owner->key);
        refresh_keys(domain);
    }
}

long call_for_domain(struct domain HIDDEN *domain, long number, const long arguments[6]) {
    if (domain->mechanism == MECHANISM_PKEY)
        fetch_keys_for(domain, arguments);
    long result = 0;
    {
        bool needs_keys = domain->call.has_partial_pages && writes_rightly_to_loan(domain, number, arguments);
        WITH_KEYS(opened, needs_keys ? keys_of_loans(domain) : 0);
        result = interruptible_call6(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5],
                                     number);
    }
    if (result == -EINTR)
        stop_if_interrupted(domain);
    return result;
}
