//! This process's signals, and sending them to others.

use std::mem::MaybeUninit;
use std::time::Duration;
use std::{io, ptr};

use super::checked;

pub const LAST_SIGNAL: i32 = 64;
/// The signals that an instruction can raise.
pub const FAULTS: [i32; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS];

pub const fn mask_of(signal: i32) -> u64 {
    1 << (signal - 1)
}

#[derive(Clone, Copy)]
pub struct SignalInfo(pub(super) libc::siginfo_t);

impl SignalInfo {
    pub fn number(&self) -> i32 {
        self.0.si_signo
    }

    pub fn code(&self) -> i32 {
        self.0.si_code
    }

    /// None if the kernel raised it.
    pub fn sender(&self) -> Option<i32> {
        // SAFETY: the union holds only integers.
        matches!(self.code(), libc::SI_USER | libc::SI_QUEUE | libc::SI_TKILL).then(|| unsafe { self.0.si_pid() })
    }

    /// The child or traced thread that a SIGCHLD from the kernel is about.
    pub fn child(&self) -> Option<i32> {
        // SAFETY: the union holds only integers.
        Some(unsafe { self.0.si_pid() }).filter(|&id| id > 0 && self.code() > 0)
    }
}

#[derive(Clone, Copy)]
pub enum Disposition {
    Default,
    Ignore,
    /// A handler that does nothing, but ends a blocking call with EINTR.
    Interrupt,
}

extern "C" fn do_nothing(_: i32) {}

/// Does nothing for a signal that cannot be caught.
pub fn set_disposition(signal: i32, disposition: Disposition) {
    // SAFETY: zeroes are a valid `sigaction`, and the handler is safe anywhere.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = match disposition {
            Disposition::Default => libc::SIG_DFL,
            Disposition::Ignore => libc::SIG_IGN,
            Disposition::Interrupt => do_nothing as *const () as usize,
        };
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and nothing is changed.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Sets this thread's mask, with the two signals that glibc would leave out, and gives the old one.
pub fn set_mask(mask: u64) -> u64 {
    let mut old = 0_u64;
    // SAFETY: the kernel reads and writes 8 bytes.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &mask, &mut old, 8_usize) };
    old
}

/// Takes a blocked signal, if it is pending.
pub fn take_pending(signal: i32) -> Option<SignalInfo> {
    wait_for(signal, Some(Duration::ZERO)).ok()
}

/// Takes a blocked signal, as soon as it is pending.
pub fn wait_for(signal: i32, patience: Option<Duration>) -> io::Result<SignalInfo> {
    let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
    let limit = patience.map(super::timer::timespec);
    let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the kernel writes only `info`, a struct of integers.
    unsafe {
        checked(libc::syscall(libc::SYS_rt_sigtimedwait, &mask_of(signal), info.as_mut_ptr(), limit, 8_usize))?;
        Ok(SignalInfo(info.assume_init()))
    }
}

pub fn send(process: i32, signal: i32) -> io::Result<()> {
    // SAFETY: no memory is involved.
    checked(unsafe { libc::kill(process, signal) }).map(drop)
}

pub fn send_to_thread(process: i32, thread: i32, signal: i32) -> io::Result<()> {
    // SAFETY: no memory is involved.
    checked(unsafe { libc::syscall(libc::SYS_tgkill, process, thread, signal) }).map(drop)
}

/// Keeps the sender and value of a queued signal. The kernel lets no other kind be passed on whole.
pub fn pass_on(process: i32, info: &SignalInfo) -> io::Result<()> {
    // SAFETY: the kernel only reads `info`.
    let queued = checked(unsafe { libc::syscall(libc::SYS_rt_sigqueueinfo, process, info.number(), &info.0) });
    queued.map(drop).or_else(|_| send(process, info.number()))
}
