//! Keeps a wait's timeout across the interruptions that only tracing causes.
//!
//! A call that failed with EINTR gets the code for "restart unless a handler runs" instead. A restart begins its timeout
//! afresh, so the gate keeps the first deadline, and ends the call itself when that comes.

use std::io;
use std::time::Duration;

use super::Supervisor;
use super::interruptions::{INTERRUPTED, RESTART_IF_ASKED, RESTART_UNLESS_HANDLED};
use super::rest::may_end_short;
use crate::call::ARCH_X86_64;
use crate::kernel::ptrace;
use crate::kernel::timer::{from_coarse, now};
use crate::task::Position;
use crate::task::open_file::{Direction, Kind, OpenFile, if_known};
use crate::{Call, Sysno, Task};

/// How soon an overdue call is interrupted again.
const RETRY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Waiting {
    /// The latest held call that an ignored signal could disturb, and when it began.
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
    /// The timeout of the socket or terminal in the first argument.
    Descriptor(Direction),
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

/// Whether a call that has ended so must not simply be left to the kernel. A terminal restarts a read, timer and all.
pub fn may_lose_time(call: &Call, result: i64) -> bool {
    match result {
        INTERRUPTED | RESTART_UNLESS_HANDLED => limit_of(call).is_some(),
        RESTART_IF_ASKED => matches!(call.sysno(), Some(Sysno::read | Sysno::readv | Sysno::preadv2)),
        _ => false,
    }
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
            (Limit::Descriptor(Direction::In), -libc::EAGAIN)
        }
        write | writev | pwritev2 | sendto | sendmsg | sendmmsg | sendfile => {
            (Limit::Descriptor(Direction::Out), -libc::EAGAIN)
        }
        connect => (Limit::Descriptor(Direction::Out), -libc::EINPROGRESS),
        _ => return None,
    })
}

fn timeout_of(task: &mut Task, call: &Call, limit: Limit) -> io::Result<Option<Duration>> {
    Ok(match limit {
        Limit::Milliseconds(index) => call.int(index).try_into().ok().map(Duration::from_millis),
        Limit::Timespec(index) => {
            let word = |offset| task.read_word(call.arguments[index].wrapping_add(offset));
            Duration::from_secs(word(0)?).checked_add(Duration::from_nanos(word(8)?))
        }
        Limit::Descriptor(direction) => {
            let mut file = OpenFile::of(task, call.int(0));
            let timeout = match file.kind {
                Kind::Socket => file.socket_timeout(direction)?,
                // A terminal that waits for a least number of bytes starts its timer only with the first.
                Kind::Device if direction == Direction::In => match file.terminal_wait()? {
                    (0, timeout) => timeout,
                    _ => None,
                },
                _ => None,
            };
            timeout.map(|timeout| timeout.length)
        }
        Limit::Unlimited => None,
    })
}

impl Supervisor {
    /// For a held call that is about to run.
    pub(super) fn note_call_start(&mut self, thread: i32, call: &Call) {
        self.has_socket_timeouts |= self.filter.sets_socket_timeout(call);
        let may_time_out = self.has_socket_timeouts && matches!(limit_of(call), Some((Limit::Descriptor(_), _)));
        // Another thread may take the signal that woke this one. We then see what it did only if we follow the call.
        let has_siblings = self.spaces[&self.tracees[&thread].space].task_count > 1;
        let is_followed = has_siblings && (may_time_out || self.filter.is_fragile_wait(call) || may_end_short(call));
        let tracee = self.tracee(thread);
        if tracee.transfer.is_none() && (tracee.waiting.restart.is_none() || !tracee.waiting.is_in(call)) {
            tracee.waiting = Waiting { latest: limit_of(call).map(|_| (*call, now())), is_followed, restart: None };
        }
    }

    /// The runtime says that a call on the fast path has ended short. Gives the count, which the request ends with as if
    /// it were that call.
    pub(super) fn note_request_for_rest(&mut self, thread: i32, request: &Call) -> i64 {
        let [list, count, _advice, number, start, _] = request.arguments;
        let mut bytes = [0; 48];
        if self.task(thread, Position::BeforeCall).read(list, &mut bytes).is_ok() {
            let arguments = std::array::from_fn(|index| super::buffers::word_at(&bytes, 8 * index));
            let call = Call::new(ARCH_X86_64, number, arguments, request.instruction_pointer, request.stack_pointer);
            let latest = Some((call, from_coarse(start)));
            self.tracee(thread).waiting =
                Waiting { latest, is_followed: true, restart: Some(Restart { deadline: None }) };
        }
        count.cast_signed().max(0)
    }

    /// For the next call of a followed task. If it is not the restarted call, the wait is over.
    pub(super) fn note_call_entry(&mut self, thread: i32, call: &Call) {
        let waiting = &mut self.tracee(thread).waiting;
        if !waiting.is_in(call) {
            *waiting = Waiting::default();
        }
    }

    pub(super) fn note_call_end(&mut self, thread: i32, result: i64) -> io::Result<()> {
        let waiting = &mut self.tracee(thread).waiting;
        match waiting.latest {
            Some((call, start))
                if result == INTERRUPTED || (waiting.restart.is_some() && result == RESTART_IF_ASKED) =>
            {
                self.restart_or_time_out(thread, &call, start, result)?;
                // The kernel acts on a restart code only when it looks for signals, which the interrupt makes it do.
                ptrace::interrupt(thread)
            }
            Some((call, start))
                if result > 0 && (waiting.restart.is_some() || (waiting.is_followed && may_end_short(&call))) =>
            {
                self.send_back_for_rest(thread, &call, start, false)
            }
            // A signal may be on its way, whose stop needs to know when the call began. The call was held, so its next
            // use will set that afresh.
            Some((call, _)) if waiting.restart.is_none() && (result > 0 || may_lose_time(&call, result)) => {
                waiting.is_followed = false;
                Ok(())
            }
            _ => {
                *waiting = Waiting::default();
                Ok(())
            }
        }
    }

    /// When a call began. One that was neither held nor made by the stub counts from now.
    pub(super) fn start_of(&mut self, thread: i32, call: &Call) -> Duration {
        let waiting = &self.tracees[&thread].waiting;
        match waiting.latest {
            Some((_, start)) if waiting.is_in(call) => start,
            _ if !self.filter.is_from_stub(call) => now(),
            // This one says so exactly, in a spare argument.
            _ if call.sysno() == Some(Sysno::epoll_wait) => Duration::from_nanos(call.arguments[5]).min(now()),
            _ => {
                let address = call.stack_pointer.wrapping_add(abi::gate::START_ON_STACK);
                self.task(thread, Position::Elsewhere).read_word(address).map_or_else(|_| now(), from_coarse)
            }
        }
    }

    pub(super) fn restart_or_time_out(
        &mut self,
        thread: i32,
        call: &Call,
        start: Duration,
        result: i64,
    ) -> io::Result<()> {
        let Some((limit, timeout_result)) = limit_of(call) else { return Ok(()) };
        let waiting = &self.tracees[&thread].waiting;
        let restart = match waiting.restart.filter(|_| waiting.is_in(call)) {
            Some(restart) => restart,
            None => {
                let timeout = if_known(timeout_of(&mut self.task(thread, Position::Interrupted), call, limit))?;
                Restart { deadline: timeout.and_then(|timeout| start.checked_add(timeout)) }
            }
        };
        let is_terminals = result == RESTART_IF_ASKED;
        if restart.deadline.is_some_and(|deadline| deadline <= now()) {
            self.tracee(thread).waiting = Waiting::default();
            return ptrace::set_result(thread, if is_terminals { 0 } else { timeout_result.into() });
        }
        self.tracee(thread).waiting =
            Waiting { latest: Some((*call, start)), is_followed: true, restart: Some(restart) };
        self.counts.restarts += 1;
        self.interrupt_at(thread, restart.deadline);
        ptrace::set_result(thread, if is_terminals { result } else { RESTART_UNLESS_HANDLED })
    }

    /// The deadline must be that of the task's restart or transfer.
    pub(super) fn interrupt_at(&mut self, thread: i32, deadline: Option<Duration>) {
        if deadline.is_some_and(|deadline| self.deadlines.insert((deadline, thread))) {
            self.end_overdue_waits();
        }
    }

    /// Interrupts the calls whose time is up, and sets the timer for the next.
    pub(super) fn end_overdue_waits(&mut self) {
        let now = now();
        let deadline_of = |thread: i32| {
            let tracee = self.tracees.get(&thread)?;
            tracee.transfer.as_ref().map_or(tracee.waiting.restart.and_then(|it| it.deadline), |it| it.deadline)
        };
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
