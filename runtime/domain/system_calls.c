/* While a thread is in a domain, the kernel's "syscall user dispatch" turns each of its system calls into SIGSYS,
 * except for the runtime's own. So the calls that libc makes for itself are judged too, and so is inline assembly. */
#include "domain/system_calls.h"

#include <asm/ioctl.h>
#include <asm/ioctls.h>
#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/nsfs.h>
#include <linux/prctl.h>
#include <linux/sockios.h>
#include <sys/socket.h>

#include "base/own_memory.h"
#include "domain/belongings.h"
#include "domain/descriptors.h"
#include "domain/interruptions.h"
#include "domain/kernel_access.h"
#include "domain/rollback.h"
#include "domain/sent_signals.h"
#include "domain/switch.h"
#include "process/signals.h"

/* What a later call does is not known here. Programs expect ENOSYS for those. */
#define LAST_KNOWN_CALL 461
#define CONTROL_HAS_PIDFD 4

bool divert_system_calls(void) {
    uintptr_t start = (uintptr_t)kernel_call6;
    return !runs_under_smap() && KERNEL_CALL(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, start,
                                             (uintptr_t)kernel_calls_end + 1 - start, &domain_thread.system_calls) == 0;
}

void resume_diverted_call(const siginfo_t *info, ucontext_t *frame) {
    greg_t *registers = frame->uc_mcontext.gregs;
    registers[REG_RCX] = registers[REG_RIP];
    if (info->si_arch != AUDIT_ARCH_X86_64)
        registers[REG_RAX] = -ENOSYS;
    else
        registers[REG_RIP] =
            info->si_syscall == SYS_rt_sigreturn ? (greg_t)return_from_signal : (greg_t)bailey_domain_divert;
}

/* Calls that would change the parent's memory, handlers, threads or program, or do work that is never judged. */
static bool is_refused(long number, const long *word) {
    switch (number) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_brk:
    case SYS_remap_file_pages:
    case SYS_shmat:
    case SYS_shmdt:
    case SYS_process_madvise:
    case SYS_process_vm_writev:
    case SYS_pkey_mprotect:
    case SYS_pkey_alloc:
    case SYS_pkey_free:
    case SYS_userfaultfd:
    case SYS_modify_ldt:
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
    case SYS_execveat:
    case SYS_unshare:
    case SYS_ptrace:
    case SYS_seccomp:
    case SYS_bpf:
    case SYS_rseq:
    case SYS_set_robust_list:
    case SYS_set_tid_address:
    case SYS_timer_delete:
    case SYS_io_setup:
    case SYS_io_submit:
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_io_uring_register:
        return true;
    case SYS_rt_sigaction:
        return word[1];
    case SYS_sigaltstack:
        return word[0];
    case SYS_arch_prctl:
        return (int)word[0] == ARCH_SET_FS || (int)word[0] == ARCH_SET_GS;
    case SYS_prctl:
        return (int)word[0] == PR_SET_SYSCALL_USER_DISPATCH || (int)word[0] == PR_SET_SECCOMP ||
               (int)word[0] == PR_SET_MM;
    default:
        return false;
    }
}

static bool gives_descriptor(long number, const long *word) {
    switch (number) {
    case SYS_open:
    case SYS_openat:
    case SYS_openat2:
    case SYS_creat:
    case SYS_open_by_handle_at:
    case SYS_dup:
    case SYS_socket:
    case SYS_accept:
    case SYS_accept4:
    case SYS_eventfd:
    case SYS_eventfd2:
    case SYS_epoll_create:
    case SYS_epoll_create1:
    case SYS_timerfd_create:
    case SYS_inotify_init:
    case SYS_inotify_init1:
    case SYS_fanotify_init:
    case SYS_memfd_create:
    case SYS_memfd_secret:
    case SYS_mq_open:
    case SYS_pidfd_open:
    case SYS_pidfd_getfd:
    case SYS_perf_event_open:
    case SYS_open_tree:
    case SYS_fsopen:
    case SYS_fsmount:
    case SYS_fspick:
        return true;
    case SYS_signalfd:
    case SYS_signalfd4:
        return (int)word[0] == -1;
    case SYS_landlock_create_ruleset:
        return !(int)word[2];
    case SYS_fcntl:
        return (int)word[1] == F_DUPFD || (int)word[1] == F_DUPFD_CLOEXEC;
    case SYS_ioctl:
        return (uint32_t)word[1] == TIOCGPTPEER || (uint32_t)word[1] == SIOCGSKNS ||
               (uint32_t)word[1] == NS_GET_USERNS || (uint32_t)word[1] == NS_GET_PARENT;
    default:
        return false;
    }
}

static long track(struct domain HIDDEN *domain, long descriptor) {
    if (descriptor < 0 || remember_descriptor(domain, (int)descriptor))
        return descriptor;
    KERNEL_CALL(SYS_close, descriptor);
    return -EMFILE;
}

static long track_opened(struct domain HIDDEN *domain, long descriptor) {
    if (descriptor < 0 || !is_own_memory((int)descriptor))
        return track(domain, descriptor);
    KERNEL_CALL(SYS_close, descriptor);
    return -EACCES;
}

static long close_own(const struct domain HIDDEN *domain, int descriptor) {
    if (!owns_descriptor(domain, descriptor))
        return KERNEL_CALL(SYS_fcntl, descriptor, F_GETFD) < 0 ? -EBADF : -EPERM;
    forget_descriptor(descriptor);
    return KERNEL_CALL(SYS_close, descriptor);
}

static long track_pair(struct domain HIDDEN *domain, const int *ends) {
    int first = ends[0];
    int second = ends[1];
    bool has_first = track(domain, first) >= 0;
    bool has_second = track(domain, second) >= 0;
    if (has_first != has_second)
        close_own(domain, has_first ? first : second);
    return has_first && has_second ? 0 : -EMFILE;
}

static void track_received(struct domain HIDDEN *domain, struct msghdr *message) {
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || (part->cmsg_type != SCM_RIGHTS && part->cmsg_type != CONTROL_HAS_PIDFD))
            continue;
        for (const int *each = (const int *)CMSG_DATA(part); (const char *)each < (char *)part + part->cmsg_len; each++)
            if (*each >= 0 && track(domain, *each) < 0)
                roll_back_call(BAILEY_FAULT_CALL, "more descriptors than a rollback can close", 0, CALLER);
    }
}

/* A number that is not the domain's is taken only if it is free, in one step. */
static long duplicate_to(struct domain HIDDEN *domain, long number, const long *word) {
    int wanted = (int)word[1];
    if ((int)word[0] == wanted || wanted < 0 || (number == SYS_dup3 && ((int)word[2] & ~O_CLOEXEC)))
        return KERNEL_CALL(number, word[0], word[1], word[2]);
    if (owns_descriptor(domain, wanted))
        return track(domain, KERNEL_CALL(number, word[0], word[1], word[2]));
    long made = KERNEL_CALL(SYS_fcntl, word[0], number == SYS_dup3 && (int)word[2] ? F_DUPFD_CLOEXEC : F_DUPFD, wanted);
    if (made < 0 || made == wanted)
        return made == -EINVAL ? -EBADF : track(domain, made);
    KERNEL_CALL(SYS_close, made);
    return -EPERM;
}

static long set_mask(struct domain HIDDEN *domain, const long *word) {
    if (!word[1] || !kernel_can_read(word[1], WORD_BYTES))
        return KERNEL_CALL(SYS_rt_sigprocmask, word[0], word[1], word[2], word[3]);
    uint64_t before = 0;
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &before, sizeof before);
    remember_signal_mask(domain, before);
    /* Every thread must answer the signal that libc sends for setuid. */
    uint64_t mask = load_word(word[1]) & ~FAULT_SIGNALS & ~SIGNAL_BIT(CANCELLATION_SIGNAL + 1);
    return KERNEL_CALL(SYS_rt_sigprocmask, word[0], &mask, word[2], word[3]);
}

/* A wait with a mask of its own must still let a deadline in. */
static long wait_with_mask(struct domain HIDDEN *domain, long number, const long *word, size_t place) {
    long own[6] = {word[0], word[1], word[2], word[3], word[4], word[5]};
    long indirect[2] = {0};
    long *pointer = &own[place];
    if (number == SYS_pselect6 && word[place] && kernel_can_read(word[place], sizeof indirect)) {
        indirect[0] = (long)load_word(word[place]);
        indirect[1] = (long)load_word(word[place] + WORD_BYTES);
        *pointer = (long)indirect;
        pointer = indirect;
    }
    uint64_t mask = 0;
    if (*pointer && kernel_can_read(*pointer, sizeof mask)) {
        mask = load_word(*pointer) & ~FAULT_SIGNALS;
        *pointer = (long)&mask;
    }
    return call_for_domain(domain, number, own);
}

static long make_and_track(struct domain HIDDEN *domain, long number, const long *word) {
    long result = call_for_domain(domain, number, word);
    if (result < 0)
        return result;
    if (number == SYS_pipe || number == SYS_pipe2 || number == SYS_socketpair)
        return track_pair(domain, (const int *)word[number == SYS_socketpair ? 3 : 0]);
    if (number == SYS_recvmsg)
        track_received(domain, (struct msghdr *)word[1]);
    for (long index = 0; number == SYS_recvmmsg && index < result; index++)
        track_received(domain, &((struct mmsghdr *)word[1])[index].msg_hdr);
    if (number == SYS_open || number == SYS_openat || number == SYS_openat2 || number == SYS_creat)
        return track_opened(domain, result);
    return gives_descriptor(number, word) ? track(domain, result) : result;
}

long domain_system_call(long number, const long arguments[6]) {
    struct domain HIDDEN *domain = current_domain();
    /* A handler of libc's own has no stand-in to take the thread out of its domain. */
    if (domain == NO_DOMAIN || !is_in_domain_zone((uintptr_t)__builtin_frame_address(0)) ||
        domain_thread.is_uninterruptible)
        return KERNEL_CALL(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    require_stack();
    stop_if_interrupted(domain);
    number = (uint32_t)number;
    if (number == SYS_exit || number == SYS_exit_group)
        roll_back_whole_call(BAILEY_FAULT_ESCAPE, "end of the process or the thread");
    if (number > LAST_KNOWN_CALL || is_refused(number, arguments))
        return number > LAST_KNOWN_CALL && number != SYS_mseal ? -ENOSYS : -EPERM;
    switch (number) {
    case SYS_close:
        return close_own(domain, (int)arguments[0]);
    case SYS_close_range:
        if (!(int)arguments[2])
            close_own_descriptors(domain, arguments[0], arguments[1]);
        return (int)arguments[2] ? -EPERM : 0;
    case SYS_dup2:
    case SYS_dup3:
        return duplicate_to(domain, number, arguments);
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
    case SYS_pidfd_send_signal:
        return send_signal(number, arguments, 1);
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        return send_signal(number, arguments, 2);
    case SYS_rt_sigprocmask:
        return set_mask(domain, arguments);
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return wait_with_mask(domain, number, arguments, 0);
    case SYS_ppoll:
        return wait_with_mask(domain, number, arguments, 3);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return wait_with_mask(domain, number, arguments, 4);
    case SYS_pselect6:
        return wait_with_mask(domain, number, arguments, 5);
    default:
        return make_and_track(domain, number, arguments);
    }
}
