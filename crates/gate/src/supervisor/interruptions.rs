//! Hides the interruptions that only tracing causes.
//!
//! A traced thread is woken by signals that it ignores, and by the gate's own interrupts. The kernel restarts most calls
//! then, and nothing shows. For the others, waits.rs keeps the timeout, transfers.rs moves the rest of the bytes, and
//! shields.rs keeps the signal away. All that is undone if a signal comes that would have ended the call anyway.

use std::io;

use super::rest::is_transfer;
use super::{Supervisor, waits};
use crate::call::ARCH_X86_64;
use crate::kernel::ptrace::{self, CODE_SEGMENT_64, NO_CALL};
use crate::kernel::signals::mask_of;
use crate::kernel::status::Status;
use crate::{Call, Registers};

pub const INTERRUPTED: i64 = -(libc::EINTR as i64);
/// The kernel's own results, which it turns into a restart or EINTR on the way out.
pub const RESTART_IF_ASKED: i64 = -512;
pub const RESTART_UNLESS_HANDLED: i64 = -514;

pub fn is_interruption(result: i64) -> bool {
    matches!(result, INTERRUPTED | -516..=RESTART_IF_ASKED)
}

/// The call that a task is leaving, if a signal may have changed its outcome.
fn disturbed_call(at: &Registers) -> Option<Call> {
    let call = Call::new(ARCH_X86_64, at.orig_rax, [at.rdi, at.rsi, at.rdx, at.r10, at.r8, at.r9], at.rip, at.rsp);
    let is_disturbed = match at.rax.cast_signed() {
        1.. => is_transfer(&call),
        result => waits::may_lose_time(&call, result),
    };
    (is_disturbed && at.orig_rax.cast_signed() >= 0 && at.cs == CODE_SEGMENT_64).then_some(call)
}

impl Supervisor {
    /// For a signal that is about to be delivered. Says whether it is to be dropped, as it would have been alone.
    pub(super) fn absorbs_signal(&mut self, thread: i32, number: i32) -> io::Result<bool> {
        if number == libc::SIGPIPE && std::mem::take(&mut self.tracee(thread).drops_broken_pipe) {
            return Ok(true);
        }
        self.lower_shield(thread)?;
        let at = ptrace::registers(thread)?;
        let tracee = self.tracee(thread);
        if tracee.transfer.is_none() && !tracee.waiting.is_followed() && disturbed_call(&at).is_none() {
            return Ok(false);
        }
        let is_ignored = Status::of(thread).ignored_signals() & mask_of(number) != 0;
        if is_ignored {
            self.undo_interruption(thread)?
        } else {
            self.accept_interruption(thread)?
        }
        Ok(is_ignored)
    }

    /// For a task on its way out of the kernel, which nothing has woken that would have woken it alone.
    pub(super) fn undo_interruption(&mut self, thread: i32) -> io::Result<()> {
        let at = ptrace::registers(thread)?;
        let Some(call) = disturbed_call(&at) else { return Ok(()) };
        let start = self.start_of(thread, &call);
        match at.rax.cast_signed() {
            1.. => self.send_back_for_rest(thread, &call, start, true),
            result => self.restart_or_time_out(thread, &call, start, result),
        }
    }

    /// The same, for a task that would have been woken alone. Its call ends as the kernel ended it.
    pub(super) fn accept_interruption(&mut self, thread: i32) -> io::Result<()> {
        self.tracee(thread).waiting = waits::Waiting::default();
        self.end_transfer(thread)?;
        let at = ptrace::registers(thread)?;
        let rax = match at.rax.cast_signed() {
            _ if disturbed_call(&at).is_none() => return Ok(()),
            RESTART_IF_ASKED => return Ok(()),
            RESTART_UNLESS_HANDLED => INTERRUPTED.cast_unsigned(),
            _ => at.rax,
        };
        // Without its number, no later stop can take the call up again.
        ptrace::set_registers(thread, &Registers { rax, orig_rax: NO_CALL, ..at })
    }
}
