//! Wakes the supervising thread from `waitpid`.

use std::time::Duration;
use std::{io, ptr};

use super::checked;
use super::signals::{self, Disposition};

/// The timer's signal: one that Linux never raises by itself.
pub const WAKE_SIGNAL: i32 = libc::SIGSTKFLT;
/// A signal that comes just before `waitpid` is lost, so the timer repeats at this period until it is set again.
const REPEAT: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
pub struct Timer(i32);

impl Timer {
    pub fn for_this_thread() -> io::Result<Self> {
        signals::set_disposition(WAKE_SIGNAL, Disposition::Interrupt);
        let mut id = 0_i32;
        // SAFETY: zeroes are a valid `sigevent`, and the kernel writes only `id`.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = WAKE_SIGNAL;
            event.sigev_notify_thread_id = libc::gettid();
            checked(libc::syscall(libc::SYS_timer_create, libc::CLOCK_MONOTONIC, &event, &mut id))?;
        }
        Ok(Self(id))
    }

    pub fn ring(self) {
        self.set(Some(Duration::ZERO));
    }

    pub fn set(self, delay: Option<Duration>) {
        let first = delay.map_or(Duration::ZERO, |delay| delay.max(Duration::from_nanos(1)));
        let setting = libc::itimerspec { it_value: timespec(first), it_interval: timespec(REPEAT) };
        // SAFETY: the kernel only reads `setting`.
        unsafe { libc::syscall(libc::SYS_timer_settime, self.0, 0, &setting, ptr::null::<u8>()) };
    }
}

pub(super) fn timespec(time: Duration) -> libc::timespec {
    libc::timespec { tv_sec: time.as_secs().try_into().unwrap_or(i64::MAX), tv_nsec: time.subsec_nanos().into() }
}

/// The latest that it can have been when CLOCK_MONOTONIC_COARSE gave these nanoseconds.
pub fn from_coarse(nanoseconds: u64) -> Duration {
    let tick = Duration::try_from(rustix::time::clock_getres(rustix::time::ClockId::MonotonicCoarse));
    (Duration::from_nanos(nanoseconds) + tick.unwrap_or_default()).min(now())
}

/// The time by CLOCK_MONOTONIC, which the program can read too.
pub fn now() -> Duration {
    Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::Monotonic)).unwrap_or_default()
}
