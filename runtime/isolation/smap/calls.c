/* Decides what becomes of each of the guest's system calls. The host side makes them, and SMAP does not bind it, so
 * every argument is first screened: one that points to isolated memory is changed so that the kernel gives EFAULT. */
#include "isolation/smap/calls.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/close_range.h>
#include <linux/seccomp.h>
#include <sys/socket.h>

#include "base/own_memory.h"
#include "isolation/smap/catching.h"
#include "isolation/smap/frames.h"
#include "isolation/smap/memory.h"
#include "isolation/smap/page_tables.h"

#ifndef SYS_map_shadow_stack
#define SYS_map_shadow_stack 453
#endif
#ifndef SYS_futex_requeue
#define SYS_futex_requeue 456
#endif
/* Newer calls are refused, since their arguments may lead to pointers that nothing screens. */
#define NEWEST_KNOWN_CALL SYS_mseal
#define SYSCALL_BYTES 2
#define ARGUMENT(index) (1U << (index))

/* Arguments of 64 bits that are not addresses, though they may be as large as one. */
static unsigned offsets_and_counts(long number) {
    switch (number) {
    case SYS_lseek:
    case SYS_truncate:
    case SYS_ftruncate:
        return ARGUMENT(1);
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_preadv2:
    case SYS_pwritev2:
    case SYS_sendfile:
        return ARGUMENT(3);
    case SYS_fallocate:
        return ARGUMENT(2) | ARGUMENT(3);
    case SYS_fadvise64:
    case SYS_readahead:
    case SYS_sync_file_range:
        return ARGUMENT(1) | ARGUMENT(2);
    case SYS_splice:
    case SYS_copy_file_range:
        return ARGUMENT(4);
    default:
        return 0;
    }
}

static long forward_open(const struct guest_call *call) {
    long descriptor = forward(call);
    if (descriptor < 0 || !is_own_memory((int)descriptor))
        return descriptor;
    KERNEL_CALL(SYS_close, descriptor);
    return -EACCES;
}

/* The guest must not close or replace the virtual machine's own descriptors. */
static long forward_unless_ours(const struct guest_call *call, uint32_t descriptor) {
    return next_own_descriptor(descriptor) == descriptor ? -EBADF : forward(call);
}

static long close_around_ours(const struct guest_call *call) {
    uint32_t first = call->given[0], last = call->given[1], flags = call->given[2];
    if (first > last || (flags & CLOSE_RANGE_CLOEXEC))
        return forward(call);
    for (;;) {
        uint32_t ours = next_own_descriptor(first);
        if (ours > last || ours == UINT32_MAX)
            return KERNEL_CALL(SYS_close_range, first, last, flags);
        long error = ours > first ? KERNEL_CALL(SYS_close_range, first, ours - 1, flags) : 0;
        if (error || ours == last)
            return error;
        first = ours + 1;
    }
}

/* The host side finds a thread's rights by its FS base, so a new base is given to both sides. */
static long forward_arch_prctl(const struct guest_call *call) {
    int request = (int)call->given[0];
    if (request == ARCH_SET_GS)
        return -EPERM;
    if (request != ARCH_SET_FS && request != ARCH_GET_FS && request != ARCH_GET_GS)
        return -EINVAL;
    long result = forward(call);
    if (request == ARCH_SET_FS && result == 0)
        call->cpu->sregs.fs.base = call->passed[1];
    return result;
}

static long serve_runtime(const struct guest_call *call) {
    if (!call->is_from_runtime)
        return -ENOSYS;
    lock_machine();
    hide_vaults(call->cpu);
    unlock_machine();
    call->cpu->wiping = call->given[0];
    return 0;
}

static long serve(struct guest_call *call) {
    switch (call->number) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_madvise:
    case SYS_brk:
    case SYS_shmat:
    case SYS_shmdt:
    case SYS_remap_file_pages:
    case SYS_mseal:
        return change_mappings(call);

    /* The runtime locks closed vaults. */
    case SYS_mlock:
    case SYS_mlock2:
        call->passed[0] = call->is_from_runtime ? call->given[0] : call->passed[0];
        return forward(call);

    case SYS_rt_sigsuspend:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return forward_waiting(call);
    case SYS_mq_notify:
        return forward_notification(call);
    case SYS_seccomp:
        return (int)call->given[0] == SECCOMP_SET_MODE_FILTER ? forward_with_filter(call, 2) : forward(call);
    case SYS_ioctl:
        return forward_ioctl(call);
    case SYS_getsockopt:
    case SYS_setsockopt:
        return forward_socket_option(call);
    case SYS_prctl:
        return forward_prctl(call);
    case SYS_arch_prctl:
        return forward_arch_prctl(call);

    case SYS_open:
    case SYS_openat:
    case SYS_openat2:
    case SYS_creat:
        return forward_open(call);
    case SYS_close:
        return forward_unless_ours(call, call->given[0]);
    case SYS_dup2:
    case SYS_dup3:
        return forward_unless_ours(call, call->given[1]);
    case SYS_close_range:
        return close_around_ours(call);

    case SYS_rt_sigaction:
        return set_guest_action(call->cpu, call->given[0], call->given[1], call->given[2], call->given[3]);
    case SYS_sigaltstack:
        return set_alternate_stack(call->cpu, call->given[0], call->given[1]);
    case SYS_rt_sigreturn:
        return return_from_handler(call->cpu);
    case SYS_clone:
    case SYS_fork:
    case SYS_vfork:
        return clone_guest(call);
    case SYS_exit:
    case SYS_exit_group:
        exit_guest(call);
    case SYS_hide_vaults:
        return serve_runtime(call);

    /* The control messages of RDS sockets have pointers in them. */
    case SYS_socket:
        return (int)call->given[0] == AF_RDS ? -EAFNOSUPPORT : forward(call);
    /* As on a processor with no keys. */
    case SYS_pkey_alloc:
        return -ENOSPC;
    /* These reach memory by ways that cannot be followed, or change the thread behind the guest's back. Callers already
     * have to cope with a kernel that lacks them. */
    case SYS_clone3:
    case SYS_rseq:
    case SYS_io_setup:
    case SYS_io_submit:
    case SYS_io_pgetevents:
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_io_uring_register:
    case SYS_userfaultfd:
    case SYS_futex_waitv:
    case SYS_futex_requeue:
    case SYS_bpf:
    case SYS_perf_event_open:
    case SYS_ptrace:
    case SYS_keyctl:
    case SYS_move_pages:
    case SYS_kexec_load:
    case SYS_modify_ldt:
    case SYS_set_thread_area:
    case SYS_map_shadow_stack:
    case SYS_uselib:
    case SYS__sysctl:
        return -ENOSYS;
    default:
        return call->number <= NEWEST_KNOWN_CALL ? forward_with_buffers(call) : -ENOSYS;
    }
}

void serve_system_call(struct processor *cpu) {
    struct kvm_regs *regs = &cpu->regs;
    struct guest_call call;
    call.cpu = cpu;
    /* The kernel reads only the low half of the number. */
    call.number = (uint32_t)regs->rax;
    call.is_from_runtime = regs->rcx == (uintptr_t)kernel_call_return;
    const uint64_t given[ARGUMENT_LIMIT] = {regs->rdi, regs->rsi, regs->rdx, regs->r10, regs->r8, regs->r9};
    unsigned numbers = offsets_and_counts(call.number);
    for (size_t index = 0; index < ARGUMENT_LIMIT; index++) {
        call.given[index] = (long)given[index];
        call.passed[index] = numbers & ARGUMENT(index) ? call.given[index] : screened(cpu, call.given[index]);
    }
    regs->rip = regs->rcx;
    regs->rflags = regs->r11;
    cpu->scratch_used = cpu->failed_runs = 0;
    long result = serve(&call);
    if (result == RESTART_CALL)
        regs->rip -= SYSCALL_BYTES;
    else if (call.number != SYS_rt_sigreturn)
        regs->rax = result;
}
