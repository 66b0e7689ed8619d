//! Which calls the judges see, and which the gate holds for its own needs.
//! docs/reference/gate.md publishes these lists.

use abi::system_calls::{Buffer, Shape, buffers_of};

use super::when::When::{self, Always, Never};
use crate::Sysno::{self, *};
use crate::call::{MONITOR_ADVICE, REPORT_ADVICE, REST_ADVICE};

pub const ARCH_SET_GS: u32 = 0x1001;
pub const SHM_EXEC: u32 = 0o100_000;
/// The type byte of every userfaultfd request.
pub const USERFAULT_IOCTL: u32 = 0xaa00;
const MADV_SOFT_OFFLINE: i32 = 101;
const SO_RCVTIMEO_NEW: i32 = 66;
const SO_SNDTIMEO_NEW: i32 = 67;

/// When a call runs or maps code, or changes signal handling or privileges.
pub fn is_sensitive(call: Sysno) -> When {
    match call {
        mmap | mprotect | pkey_mprotect => When::any_bit(2, libc::PROT_EXEC),
        shmat => When::AnyBit(2, SHM_EXEC),
        rt_sigaction => When::NonZero(1),
        sigaltstack => When::NonZero(0),
        execve
        | execveat
        | uselib
        | init_module
        | finit_module
        | kexec_load
        | kexec_file_load
        | bpf
        | personality
        | modify_ldt
        | remap_file_pages
        | ptrace
        | process_vm_writev
        | setuid
        | setgid
        | setreuid
        | setregid
        | setresuid
        | setresgid
        | setfsuid
        | setfsgid
        | setgroups
        | capset
        | prctl
        | seccomp
        | unshare
        | setns
        | chroot
        | pivot_root
        | landlock_restrict_self
        | iopl
        | ioperm => Always,
        _ => Never,
    }
}

/// When a call copies or ends an address space, which a judge's records must follow.
pub fn is_milestone(call: Sysno) -> When {
    match call {
        fork | exit_group => Always,
        clone => !When::any_bit(0, libc::CLONE_VM),
        _ => Never,
    }
}

/// When a call that is not sensitive can have an effect outside its process.
pub fn has_effect(call: Sysno) -> When {
    match call {
        mmap => When::any_bit(3, libc::MAP_SHARED).and(!When::any_bit(3, libc::MAP_ANONYMOUS)),
        madvise => When::one_of(2, &[libc::MADV_REMOVE, libc::MADV_HWPOISON, MADV_SOFT_OFFLINE]),
        fcntl => !When::one_of(1, &[libc::F_GETFD, libc::F_SETFD, libc::F_GETFL, libc::F_DUPFD, libc::F_DUPFD_CLOEXEC]),
        ioctl => !When::equals(1, crate::call::low_half(libc::FIONREAD)),
        prlimit64 => When::NonZero(2),
        // Memory.
        brk | munmap | mremap | mprotect | pkey_mprotect | pkey_alloc | pkey_free | mincore | membarrier
        | get_mempolicy => Never,
        // Threads and signals.
        futex | futex_waitv | sched_yield | set_tid_address | set_robust_list | rseq | arch_prctl | rt_sigaction
        | sigaltstack | rt_sigprocmask | rt_sigpending | rt_sigreturn | restart_syscall => Never,
        // Waiting.
        poll | ppoll | select | pselect6 | epoll_create | epoll_create1 | epoll_ctl | epoll_wait | epoll_pwait
        | epoll_pwait2 | nanosleep | clock_nanosleep | pause | rt_sigsuspend | rt_sigtimedwait => Never,
        // Time.
        time | gettimeofday | clock_gettime | clock_getres | times | alarm | getitimer | setitimer | timer_gettime
        | timer_getoverrun | timerfd_gettime => Never,
        // Questions about the process and the machine.
        getpid
        | getppid
        | gettid
        | getuid
        | geteuid
        | getgid
        | getegid
        | getresuid
        | getresgid
        | getgroups
        | getpgrp
        | getpgid
        | getsid
        | getpriority
        | getrlimit
        | getrusage
        | capget
        | getcpu
        | sched_getaffinity
        | sched_getparam
        | sched_getscheduler
        | sched_get_priority_max
        | sched_get_priority_min
        | uname
        | sysinfo
        | getrandom => Never,
        // Questions about files.
        stat | lstat | fstat | newfstatat | statx | statfs | fstatfs | access | faccessat | faccessat2 | readlink
        | readlinkat | getcwd | getdents64 | getxattr | lgetxattr | fgetxattr | lseek | pread64 | preadv
        | fadvise64 | getsockname | getpeername | getsockopt => Never,
        _ => Always,
    }
}

/// When a call could take a task or its signals out of the gate's sight, or is a message to the monitor.
pub fn concerns_gate(call: Sysno) -> When {
    match call {
        clone | fork | vfork | ptrace | seccomp | signalfd | signalfd4 => Always,
        prctl => When::one_of(0, &[libc::PR_SET_SECCOMP]),
        madvise => When::one_of(2, &[MONITOR_ADVICE, REPORT_ADVICE, REST_ADVICE].map(u32::cast_signed)),
        _ => Never,
    }
}

/// When a call says that it is made only because of the gate. Any code can say so.
pub const IS_ADDED: When = When::Exactly(5, abi::gate::ADDED_CALL);

/// The calls that pass a program's own filter, because the gate causes them. None gives a sandbox anything to fear.
pub fn harmless_additions() -> [(Sysno, When); 6] {
    const IS_MARKED: When = When::Exactly(5, abi::gate::HARMLESS_CALL);
    [
        // The kernel resumes a sleep with this, after a signal that only tracing let through.
        (restart_syscall, Always),
        // The kernel itself does nothing for these.
        (madvise, concerns_gate(madvise)),
        (sched_yield, IS_MARKED),
        (fstat, IS_MARKED),
        (fstatfs, IS_MARKED),
        (fcntl, IS_MARKED.and(When::one_of(1, &[libc::F_GETFL]))),
    ]
}

/// When a call could remap or expose a protected range, or put code on the stub page.
pub fn concerns_isolation(call: Sysno) -> When {
    let may_open_memory = |flags| (!When::FromStub).and(!When::any_bit(flags, libc::O_DIRECTORY | libc::O_PATH));
    match call {
        mmap => When::NonZero(0).and(When::NearZones).or(is_sensitive(call)),
        mprotect | pkey_mprotect => When::NearZones.or(is_sensitive(call)),
        munmap | madvise | mseal => When::NearZones,
        mremap => When::NearZones.or(When::any_bit(3, libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP)).or(When::Huge(2)),
        arch_prctl => When::equals(0, ARCH_SET_GS),
        ioctl => When::Masked(1, !0xff, USERFAULT_IOCTL),
        prctl => When::equals(0, libc::PR_SET_MM.cast_unsigned()),
        open => may_open_memory(1),
        openat => may_open_memory(2),
        creat | openat2 => !When::FromStub,
        shmat | remap_file_pages | pkey_alloc | pkey_free | personality | userfaultfd => Always,
        _ => Always.only_if(remote_ranges_argument(call).is_some()),
    }
}

/// The argument that lists ranges in another process.
pub fn remote_ranges_argument(call: Sysno) -> Option<usize> {
    buffers_of(call).iter().find(|buffer| buffer.shape == Shape::REMOTE_VECTORS).map(|buffer| buffer.argument)
}

/// When a call could fill hidden memory. The filter sees only registers, so a call with a list of buffers is held
/// wherever they lie.
pub fn may_fill_hidden(call: Sysno) -> When {
    let when = |buffer: &Buffer| match buffer.shape {
        Shape::START | Shape::BYTES | Shape::TYPED_BYTES => When::NearHidden(buffer.argument),
        Shape::VECTORS | Shape::MESSAGE | Shape::MESSAGES | Shape::STRINGS => !When::FromStub,
        Shape::REMOTE_VECTORS => Never,
    };
    buffers_of(call).iter().filter(|buffer| buffer.is_written).map(when).fold(Never, When::or)
}

/// The argument that names a process which the call acts on.
pub fn target_argument(call: Sysno) -> Option<usize> {
    match call {
        kill | tkill | tgkill | rt_sigqueueinfo | rt_tgsigqueueinfo | pidfd_open | prlimit64 | process_vm_readv
        | process_vm_writev => Some(0),
        perf_event_open => Some(1),
        _ => None,
    }
}

/// When a call is a fragile wait: it may block, and under tracing a signal that the program ignores ends it with EINTR.
pub fn is_fragile_wait(call: Sysno) -> When {
    match call {
        epoll_wait | epoll_pwait => !When::equals(3, 0),
        epoll_pwait2 | rt_sigtimedwait | semop | semtimedop | io_getevents => Always,
        _ => Never,
    }
}

/// When a call may wait with part of its work done, and could not be finished afterwards if a signal ended it then.
pub fn is_indivisible(call: Sysno) -> When {
    let has = When::any_bit;
    match call {
        recvfrom => has(3, libc::MSG_WAITALL).and(has(3, libc::MSG_PEEK)),
        recvmsg => has(2, libc::MSG_WAITALL).and(!has(2, libc::MSG_DONTWAIT)),
        recvmmsg => !has(3, libc::MSG_DONTWAIT | libc::MSG_WAITFORONE),
        sendmmsg => !has(3, libc::MSG_DONTWAIT),
        _ => Never,
    }
}

/// When a call gives a socket a timeout, which makes fragile waits of its reads or writes.
pub fn sets_socket_timeout(call: Sysno) -> When {
    let options = [libc::SO_RCVTIMEO, libc::SO_SNDTIMEO, SO_RCVTIMEO_NEW, SO_SNDTIMEO_NEW];
    When::one_of(1, &[libc::SOL_SOCKET]).and(When::one_of(2, &options)).only_if(call == setsockopt)
}

/// The calls that fail with ENOSYS. Their arguments lie in memory, where another thread could change them after the
/// verdict. Programs fall back on other calls, as they do in containers.
pub fn is_unavailable(call: Sysno, with_io_uring: bool) -> bool {
    call == clone3 || (!with_io_uring && matches!(call, io_uring_setup | io_uring_enter | io_uring_register))
}
