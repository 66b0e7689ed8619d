//! The system calls before which a path is checked.

use gate::Sysno::{self, *};

/// They map or run code, or handle or send signals.
pub const SENSITIVE_CALLS: [Sysno; 16] = [
    mmap,
    mremap,
    remap_file_pages,
    shmat,
    mprotect,
    pkey_mprotect,
    execve,
    execveat,
    rt_sigaction,
    rt_sigreturn,
    kill,
    tkill,
    tgkill,
    rt_sigqueueinfo,
    rt_tgsigqueueinfo,
    pidfd_send_signal,
];
