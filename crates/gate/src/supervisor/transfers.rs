//! Finishes a transfer that only tracing cut short.
//!
//! A blocking call that is woken part of the way returns a short count, even for a signal that the program ignores. The
//! gate sends the thread back for the rest, a *piece* at a time, and then gives it the total.

use std::io;
use std::time::Duration;

use super::Supervisor;
use super::interruptions::is_interruption;
use super::rest::{Rest, is_transfer, message_flags};
use super::waits::Waiting;
use crate::kernel::ptrace::{self, NO_CALL};
use crate::kernel::signals::mask_of;
use crate::kernel::timer::now;
use crate::task::Position;
use crate::task::open_file::{Kind, OpenFile, Timeout, if_known};
use crate::{Call, Registers, Sysno};

const BROKEN_PIPE: i64 = -(libc::EPIPE as i64);
/// The kernel's timeouts can be a tick short.
const LONGEST_TICK: Duration = Duration::from_millis(10);
/// For how many calls a task is followed, to give it an error that it is owed.
const CALLS_TO_COLLECT: u8 = 32;

pub struct Transfer {
    rest: Rest,
    /// The registers that the task goes on with, which have the count so far.
    outcome: Registers,
    pub deadline: Option<Duration>,
}

/// A socket gives its error once, to a call that has moved nothing. If that was a piece, the program's next call on the
/// socket would find only that it is closed.
pub struct OwedError {
    descriptor: i32,
    result: i64,
    calls_left: u8,
    /// The call that the task is in, if it reads or writes the socket.
    collector: Option<Call>,
}

impl Supervisor {
    /// For a task that is leaving a call with a count. With no sign of a signal, its timeout may be what ended it.
    pub(super) fn send_back_for_rest(
        &mut self,
        thread: i32,
        call: &Call,
        start: Duration,
        was_woken: bool,
    ) -> io::Result<()> {
        self.tracee(thread).waiting = Waiting::default();
        let outcome = Registers { orig_rax: NO_CALL, ..ptrace::registers(thread)? };
        let rest = if_known(Rest::of(&mut self.task(thread, Position::Interrupted), call, outcome.rax))?;
        let Some(rest) = rest else { return ptrace::set_registers(thread, &outcome) };
        let deadline = match rest.timeout {
            None => None,
            Some(Timeout { length, renews: false }) => start.checked_add(length),
            // If it was a signal after all, its stop will take the call up.
            Some(Timeout { length, .. }) if !was_woken && now().saturating_sub(start) + LONGEST_TICK >= length => {
                return Ok(());
            }
            Some(Timeout { length, .. }) => now().checked_add(length),
        };
        self.tracee(thread).transfer = Some(Transfer { rest, outcome, deadline }.into());
        self.counts.restarts += 1;
        self.begin_piece(thread)
    }

    pub(super) fn end_piece(&mut self, thread: i32, result: i64) -> io::Result<()> {
        let Some(transfer) = &mut self.tracee(thread).transfer else { return Ok(()) };
        if let Ok(count @ 1..) = u64::try_from(result) {
            transfer.outcome.rax += count;
            if let Some(timeout) = transfer.rest.timeout.filter(|timeout| timeout.renews) {
                transfer.deadline = now().checked_add(timeout.length);
            }
        } else if !is_interruption(result) {
            let call = *transfer.rest.call();
            self.end_transfer(thread)?;
            return self.hold_back_error(thread, &call, result);
        }
        self.begin_piece(thread)
    }

    /// Gives the task the count so far.
    pub(super) fn end_transfer(&mut self, thread: i32) -> io::Result<()> {
        self.tracee(thread).transfer.take().map_or(Ok(()), |ended| ptrace::set_registers(thread, &ended.outcome))
    }

    fn begin_piece(&mut self, thread: i32) -> io::Result<()> {
        let Some(mut transfer) = self.tracee(thread).transfer.take() else { return Ok(()) };
        let Transfer { outcome, deadline, .. } = *transfer;
        ptrace::set_registers(thread, &outcome)?;
        let piece = if_known(transfer.rest.next_piece(&mut self.task(thread, Position::Interrupted), outcome.rax))?;
        let Some([rdi, rsi, rdx, r10, r8, r9]) = piece.filter(|_| deadline.is_none_or(|deadline| now() < deadline))
        else {
            return Ok(());
        };
        let (rip, rax) = (outcome.rip.wrapping_sub(2), transfer.rest.call().number.into());
        ptrace::set_registers(thread, &Registers { rip, rax, rdi, rsi, rdx, r10, r8, r9, ..outcome })?;
        self.tracee(thread).transfer = Some(transfer);
        self.interrupt_at(thread, deadline);
        Ok(())
    }

    /// A piece has failed. Left alone, the call would have given its count and nothing else.
    fn hold_back_error(&mut self, thread: i32, call: &Call, result: i64) -> io::Result<()> {
        let (descriptor, mut task) = (call.int(0), self.task(thread, Position::Interrupted));
        let mut file = OpenFile::of(&mut task, descriptor);
        match i32::try_from(-result) {
            _ if file.kind != Kind::Socket => {}
            Ok(0 | libc::EAGAIN | libc::EFAULT) => {}
            Ok(libc::EPIPE) => self.drop_broken_pipe(thread, message_flags(call))?,
            // A local socket's error is used up even by a call that gives a count.
            _ if if_known(file.is_local_socket().map(Some))? == Some(false) => {
                let owed = OwedError { descriptor, result, calls_left: CALLS_TO_COLLECT, collector: None };
                self.tracee(thread).owed_error = Some(owed);
            }
            _ => {}
        }
        Ok(())
    }

    fn drop_broken_pipe(&mut self, thread: i32, flags: i32) -> io::Result<()> {
        let is_blocked = ptrace::signal_mask(thread)? & mask_of(libc::SIGPIPE) != 0;
        self.tracee(thread).drops_broken_pipe = flags & libc::MSG_NOSIGNAL == 0 && !is_blocked;
        Ok(())
    }

    /// For the start of any call.
    pub(super) fn look_for_owed_error(&mut self, thread: i32, call: &Call) {
        self.tracee(thread).owed_error.take_if(|owed| {
            let is_on_socket = call.int(0) == owed.descriptor;
            owed.collector = (is_on_socket && is_transfer(call)).then_some(*call);
            owed.calls_left -= 1;
            owed.calls_left == 0 || (is_on_socket && call.sysno() == Some(Sysno::close))
        });
    }

    /// For the end of any call. Gives its result as it now stands.
    pub(super) fn pay_owed_error(&mut self, thread: i32, result: i64) -> io::Result<i64> {
        let is_due = |owed: &mut OwedError| owed.collector.is_some() && matches!(result, 0 | BROKEN_PIPE);
        let Some(OwedError { result: error, collector: Some(call), .. }) =
            self.tracee(thread).owed_error.take_if(is_due)
        else {
            return Ok(result);
        };
        if result == BROKEN_PIPE {
            self.drop_broken_pipe(thread, message_flags(&call))?;
        }
        ptrace::set_result(thread, error).map(|()| error)
    }
}
