//! Hides the interruptions that only tracing causes.
//!
//! A traced thread is woken by signals that it ignores. The kernel restarts most calls then, but a few fail with EINTR.
//! Those get the code for "restart unless a handler runs" instead. A restart begins its timeout afresh, so the gate
//! keeps the first deadline, and ends the call itself when that comes.

use std::io;
use std::time::Duration;

use rustix::net::sockopt::{Timeout, socket_timeout};

use super::Supervisor;
use crate::call::ARCH_X86_64;
use crate::kernel::ptrace::{self, CODE_SEGMENT_64};
use crate::kernel::timer::now;
use crate::task::Position;
use crate::{Call, Registers, Sysno, Task};

const INTERRUPTED: i64 = -(libc::EINTR as i64);
const RESTART_UNLESS_HANDLED: i64 = -514;
const RESTART_CODES: [i64; 4] = [-512, -513, RESTART_UNLESS_HANDLED, -516];
/// How soon an overdue call is interrupted again.
const RETRY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Waiting {
    /// The latest held call that an ignored signal could end with EINTR, and when it began.
    latest: Option<(Call, Duration)>,
    /// Whether the task is made to stop when that call ends, and when it begins again.
    is_followed: bool,
    /// Set once the call has been interrupted.
    restart: Option<Restart>,
}

#[derive(Clone, Copy)]
struct Restart {
    deadline: Option<Duration>,
}

#[derive(Clone, Copy)]
enum Limit {
    /// A number of milliseconds, in this argument.
    Milliseconds(usize),
    /// A `timespec` that this argument points to.
    Timespec(usize),
    /// The timeout of the socket in the first argument.
    Socket(Timeout),
    Unlimited,
}

impl Waiting {
    pub fn is_followed(&self) -> bool {
        self.is_followed
    }

    fn is_in(&self, call: &Call) -> bool {
        let place = |call: &Call| (call.number, call.instruction_pointer, call.stack_pointer, call.arguments);
        self.latest.is_some_and(|(latest, _)| place(&latest) == place(call))
    }
}

/// The call that a task is leaving, if it is stopped on its way out of one.
pub fn interrupted_call(at: &Registers) -> Option<Call> {
    let arguments = [at.rdi, at.rsi, at.rdx, at.r10, at.r8, at.r9];
    (at.orig_rax.cast_signed() >= 0 && at.cs == CODE_SEGMENT_64)
        .then(|| Call::new(ARCH_X86_64, at.orig_rax, arguments, at.rip, at.rsp))
}

pub fn is_interruption(result: i64) -> bool {
    result == INTERRUPTED || RESTART_CODES.contains(&result)
}

/// A call's timeout, and its result when that runs out.
fn limit_of(call: &Call) -> Option<(Limit, i32)> {
    use Sysno::*;
    Some(match call.sysno()? {
        epoll_wait | epoll_pwait => (Limit::Milliseconds(3), 0),
        epoll_pwait2 => (Limit::Timespec(3), 0),
        io_getevents => (Limit::Timespec(4), 0),
        rt_sigtimedwait => (Limit::Timespec(2), -libc::EAGAIN),
        semtimedop => (Limit::Timespec(3), -libc::EAGAIN),
        semop | io_uring_enter | splice => (Limit::Unlimited, 0),
        read | readv | preadv2 | recvfrom | recvmsg | recvmmsg | accept | accept4 => {
            (Limit::Socket(Timeout::Recv), -libc::EAGAIN)
        }
        write | writev | pwritev2 | sendto | sendmsg | sendmmsg | sendfile => {
            (Limit::Socket(Timeout::Send), -libc::EAGAIN)
        }
        connect => (Limit::Socket(Timeout::Send), -libc::EINPROGRESS),
        _ => return None,
    })
}

fn timeout_of(task: &Task, call: &Call, limit: Limit) -> Option<Duration> {
    match limit {
        Limit::Milliseconds(index) => Some(Duration::from_millis(call.int(index).try_into().ok()?)),
        Limit::Timespec(index) => {
            let word = |offset| task.read_word(call.arguments[index].wrapping_add(offset)).ok();
            Duration::from_secs(word(0)?).checked_add(Duration::from_nanos(word(8)?))
        }
        Limit::Socket(direction) => socket_timeout(task.copy_descriptor(call.int(0)).ok()?, direction).ok()?,
        Limit::Unlimited => None,
    }
}

impl Supervisor {
    /// For a held call that is about to run.
    pub(super) fn note_call_start(&mut self, thread: i32, call: &Call) {
        self.has_socket_timeouts |= self.filter.sets_socket_timeout(call);
        let may_time_out = self.has_socket_timeouts && matches!(limit_of(call), Some((Limit::Socket(_), _)));
        // Another thread may take the signal that woke this one. We then see this one's EINTR only if we follow its
        // call.
        let has_siblings = self.spaces[&self.tracees[&thread].space].task_count > 1;
        let is_followed = has_siblings && (may_time_out || self.filter.is_fragile_wait(call));
        let waiting = &mut self.tracee(thread).waiting;
        if waiting.restart.is_none() || !waiting.is_in(call) {
            *waiting = Waiting { latest: limit_of(call).map(|_| (*call, now())), is_followed, restart: None };
        }
    }

    /// For the next call of a followed task. If it is not the restarted call, a handler has run, and the wait is over.
    pub(super) fn note_call_entry(&mut self, thread: i32, call: &Call) {
        let waiting = &mut self.tracee(thread).waiting;
        if !waiting.is_in(call) {
            *waiting = Waiting::default();
        }
    }

    /// Gives the call's result as it now stands.
    pub(super) fn note_call_end(&mut self, thread: i32, result: i64) -> io::Result<i64> {
        match self.tracee(thread).waiting {
            Waiting { latest: Some((call, _)), .. } if result == INTERRUPTED => {
                // The kernel acts on a restart code only when it looks for signals, which the interrupt makes it do.
                ptrace::interrupt(thread)?;
                self.restart_or_time_out(thread, &call)
            }
            _ => {
                self.tracee(thread).waiting = Waiting::default();
                Ok(result)
            }
        }
    }

    /// For a task on its way out of the kernel. If its call was ended with EINTR, it is restarted or timed out.
    pub(super) fn undo_interruption(&mut self, thread: i32) -> io::Result<()> {
        let at = ptrace::registers(thread)?;
        let Some(call) = interrupted_call(&at) else { return Ok(()) };
        if at.rax.cast_signed() == INTERRUPTED && limit_of(&call).is_some() {
            if !self.tracee(thread).waiting.is_in(&call) {
                let latest = Some((call, self.start_of_unheld(&call)));
                self.tracee(thread).waiting = Waiting { latest, ..Waiting::default() };
            }
            self.restart_or_time_out(thread, &call)?;
        }
        Ok(())
    }

    /// A judge may have moved a task that is about to restart a call. It is the same wait, with the same deadline.
    pub(super) fn follow_moved_wait(&mut self, thread: i32) -> io::Result<()> {
        if let Waiting { latest: Some((call, _)), restart: Some(_), .. } = &mut self.tracee(thread).waiting {
            let at = ptrace::registers(thread)?;
            if at.rax.cast_signed() == RESTART_UNLESS_HANDLED && at.rsp == call.stack_pointer {
                call.instruction_pointer = at.rip;
            }
        }
        Ok(())
    }

    /// When a call that was not held began. The stub page's `epoll_wait` says so in a spare argument; any other counts
    /// from now.
    fn start_of_unheld(&self, call: &Call) -> Duration {
        let is_told =
            self.filter.is_from_stub(call) && call.sysno() == Some(Sysno::epoll_wait) && call.arguments[5] != 0;
        if is_told { Duration::from_nanos(call.arguments[5]).min(now()) } else { now() }
    }

    fn restart_or_time_out(&mut self, thread: i32, call: &Call) -> io::Result<i64> {
        let Waiting { latest: Some((_, start)), restart, .. } = self.tracee(thread).waiting else {
            return Ok(INTERRUPTED);
        };
        let Some((limit, timeout_result)) = limit_of(call) else { return Ok(INTERRUPTED) };
        let restart = restart.unwrap_or_else(|| {
            let timeout = timeout_of(&self.task(thread, Position::Elsewhere), call, limit);
            Restart { deadline: timeout.and_then(|timeout| start.checked_add(timeout)) }
        });
        let is_over = restart.deadline.is_some_and(|deadline| deadline <= now());
        let waiting = &mut self.tracee(thread).waiting;
        let result = if is_over {
            *waiting = Waiting::default();
            timeout_result.into()
        } else {
            (waiting.restart, waiting.is_followed) = (Some(restart), true);
            self.counts.restarts += 1;
            self.deadlines.extend(restart.deadline.map(|deadline| (deadline, thread)));
            self.end_overdue_waits();
            RESTART_UNLESS_HANDLED
        };
        ptrace::set_result(thread, result).map(|()| result)
    }

    /// Interrupts the calls whose time is up, and sets the timer for the next.
    pub(super) fn end_overdue_waits(&mut self) {
        let now = now();
        let deadline_of = |thread: i32| self.tracees.get(&thread)?.waiting.restart?.deadline;
        while let Some(&(due, thread)) = self.deadlines.first() {
            let deadline = deadline_of(thread).filter(|&deadline| deadline <= due);
            if deadline.is_some() && due > now {
                break;
            }
            self.deadlines.pop_first();
            if deadline.is_some() {
                let _ = ptrace::interrupt(thread);
                // It may miss the interrupt between two restarts of its call, so it gets another soon.
                self.deadlines.insert((now + RETRY, thread));
            }
        }
        self.timer.set(self.deadlines.first().map(|&(due, _)| due - now));
        // A judge's alarm rings through the same timer, and setting the timer may have silenced one.
        self.hear_objections();
    }
}
