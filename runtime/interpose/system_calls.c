/* syscall() gets the same treatment as the functions that it can stand in for. */
#include <asm/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/own_memory.h"
#include "interpose/deputies.h"
#include "interpose/descriptors.h"
#include "interpose/libc.h"
#include "isolation/isolation.h"
#include "process/signals.h"

#ifndef SYS_mseal
#define SYS_mseal 462
#endif

typedef long system_call(long number, long a, long b, long c, long d, long e, long f);

static bool changes_protected_memory(long number, long a, long b, long c, long d, long e) {
    switch (number) {
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_munmap:
    case SYS_remap_file_pages:
    case SYS_mseal:
        return is_protected(a, b);
    case SYS_pkey_mprotect:
        return is_protected(a, b) || is_protecting_key((int)d);
    case SYS_pkey_free:
        return is_protecting_key((int)a);
    case SYS_mmap:
        return mmap_is_refused(a, b, (int)d);
    case SYS_mremap:
        return mremap_is_refused(a, b, c, (int)d, e);
    case SYS_shmat:
        return shmat_is_refused((int)a, b, (int)c);
    case SYS_process_madvise:
        return any_is_protected((const struct iovec *)b, c);
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
        return b && is_in_domain();
    case SYS_brk:
    case SYS_shmdt:
    case SYS_sigaltstack:
    case SYS_clone:
    case SYS_clone3:
    case SYS_arch_prctl:
        return is_in_domain();
    default:
        return false;
    }
}

static bool message_is_closed(const struct msghdr *message, unsigned access) {
    return message && (any_is_closed(message->msg_iov, message->msg_iovlen, access) ||
                       !isolation_allows((uintptr_t)message->msg_name, message->msg_namelen, access) ||
                       !isolation_allows((uintptr_t)message->msg_control, message->msg_controllen, access));
}

/* The kernel refuses these by itself, except under guard; and the compiler cannot tell which call a number is. */
static bool copies_closed_memory(long number, long a, long b, long c, long d, long e) {
    const struct iovec *ranges = (const struct iovec *)b;
    switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
    case SYS_getdents64:
    case SYS_readlink:
        return !isolation_allows(b, c, BAILEY_GUARD_WRITE);
    case SYS_getrandom:
        return !isolation_allows(a, b, BAILEY_GUARD_WRITE);
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto:
        return !isolation_allows(b, c, BAILEY_GUARD_READ);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return any_is_closed(ranges, c, BAILEY_GUARD_WRITE);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
        return any_is_closed(ranges, c, BAILEY_GUARD_READ);
    case SYS_vmsplice:
        return any_is_closed(ranges, c, BAILEY_GUARD_READ) || any_is_closed(ranges, c, BAILEY_GUARD_WRITE);
    case SYS_recvmsg:
        return message_is_closed((const struct msghdr *)b, BAILEY_GUARD_WRITE);
    case SYS_sendmsg:
        return message_is_closed((const struct msghdr *)b, BAILEY_GUARD_READ);
    case SYS_process_vm_readv:
        return transfer_is_refused(ranges, c, BAILEY_GUARD_WRITE, (const struct iovec *)d, e);
    case SYS_process_vm_writev:
        return transfer_is_refused(ranges, c, BAILEY_GUARD_READ, (const struct iovec *)d, e);
    default:
        return false;
    }
}

static __attribute__((noinline)) bool is_refused(long number, long a, long b, long c, long d, long e) {
    int error = changes_protected_memory(number, a, b, c, d, e) ? EPERM
                : copies_closed_memory(number, a, b, c, d, e)   ? EFAULT
                                                                : 0;
    return error && fail_with(error);
}

static long set_action(system_call *next, long number, long action, long old, long mask_bytes) {
    remembered_handler previous = handler_of((int)number);
    long result = next(SYS_rt_sigaction, number, action, old, mask_bytes, 0, 0);
    if (result == 0 && old) {
        struct kernel_action *revealed = (struct kernel_action *)old;
        reveal_handler(previous, &revealed->handler, &revealed->flags, &revealed->mask);
    }
    adopt_signal((int)number);
    return result;
}

/* The next check would crash, with nothing to say why. A virtual machine or a monitor refuses the call itself. */
static void stop_if_setting_gs_base(long request) {
    if ((int)request == ARCH_SET_GS && !is_in_domain() && !hidden_fixed()->smap_kind && !hidden_fixed()->has_log)
        fatal("the program sets the GS base, which hardened code needs for its records; configure it not to use the GS "
              "segment, or build it without Bailey");
}

INTERPOSER(int, arch_prctl, int request, uintptr_t address) {
    stop_if_setting_gs_base(request);
    return (int)libc_result(KERNEL_CALL(SYS_arch_prctl, request, address));
}

/* Not variadic, so that it can end in a jump: some calls, such as vfork, must not return through a frame of ours. */
INTERPOSER(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
    system_call *next = NEXT(syscall);
    /* The kernel reads only the low half. */
    int call = (int)number;
    if (UNLIKELY(call == SYS_arch_prctl))
        stop_if_setting_gs_base(a);
    if (UNLIKELY(anything_is_protected())) {
        if (is_refused(call, a, b, c, d, e))
            return -1;
        if (call == SYS_rt_sigaction)
            return set_action(next, a, b, c, d);
        if (call == SYS_open || call == SYS_openat || call == SYS_openat2 || call == SYS_creat) {
            long descriptor = next(number, a, b, c, d, e, f);
            return close_if_own_memory((int)descriptor) ? fail_with(EACCES) : tracked((int)descriptor);
        }
    }
    __attribute__((musttail)) return next(number, a, b, c, d, e, f);
}
