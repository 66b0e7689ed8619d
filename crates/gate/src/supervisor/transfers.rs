//! Finishes a transfer that only tracing cut short.
//!
//! A blocking write that is woken part of the way returns a short count, even for a signal that the program ignores. The
//! gate sends the thread back for the rest, and then gives it the total.

use std::io;

use abi::system_calls::{Buffer, Shape, buffers_of};
use rustix::net::SocketType;
use rustix::net::sockopt::{Timeout, socket_timeout, socket_type};

use super::Supervisor;
use super::waits::{interrupted_call, is_interruption};
use crate::kernel::ptrace::{self, NO_CALL};
use crate::kernel::status::Status;
use crate::task::copy_descriptor;
use crate::{Call, Registers, Sysno, TaskId};

impl Supervisor {
    /// For a task on its way out of the kernel, perhaps with a signal. Says whether it has been sent back.
    pub(super) fn send_back_for_rest(&mut self, thread: i32, signal: Option<i32>) -> io::Result<bool> {
        let at = ptrace::registers(thread)?;
        let is_short = interrupted_call(&at).is_some_and(|call| {
            (1..at.rdx).contains(&at.rax) && at.rax.cast_signed() > 0 && waits_for_all(self.tracees[&thread].id, &call)
        });
        if !is_short || signal.is_some_and(|number| !is_ignored(thread, number)) {
            return Ok(false);
        }
        let (rsi, rdx) = (at.rsi.wrapping_add(at.rax), at.rdx - at.rax);
        let again = Registers { rip: at.rip.wrapping_sub(2), rax: at.orig_rax, orig_rax: NO_CALL, rsi, rdx, ..at };
        ptrace::set_registers(thread, &again)?;
        self.tracee(thread).short_transfer = Some(at.into());
        self.counts.restarts += 1;
        Ok(true)
    }

    /// A signal has come before the rest could begin, and its handler must see the short count.
    pub(super) fn give_up_rest(&mut self, thread: i32) -> io::Result<()> {
        self.tracee(thread).short_transfer.take().map_or(Ok(()), |short| ptrace::set_registers(thread, &short))
    }

    /// For the end of any call. If it was the rest of a transfer, its result becomes the total.
    pub(super) fn add_up_transfer(&mut self, thread: i32, result: i64) -> io::Result<()> {
        let Some(short) = self.tracee(thread).short_transfer.take() else { return Ok(()) };
        let rax = short.rax + u64::try_from(result).unwrap_or(0);
        // After an error or the end of the input there is no more to be had.
        let orig_rax = if result > 0 || is_interruption(result) { short.orig_rax } else { NO_CALL };
        ptrace::set_registers(thread, &Registers { rax, orig_rax, ..*short })
    }
}

// `send_back_for_rest` advances rsi and rdx, so each call in `waits_for_all` must have its bytes there.
const _: () = {
    assert!(matches!(buffers_of(Sysno::write)[0], Buffer { argument: 1, shape: Shape::BYTES, .. }));
    assert!(matches!(buffers_of(Sysno::sendto)[0], Buffer { argument: 1, shape: Shape::BYTES, .. }));
    assert!(matches!(buffers_of(Sysno::recvfrom)[0], Buffer { argument: 1, shape: Shape::BYTES, .. }));
};

/// Whether the call, left alone, blocks until all its bytes are transferred. With a timeout it need not.
fn waits_for_all(task: TaskId, call: &Call) -> bool {
    let socket = || copy_descriptor(task, call.int(0)).ok();
    let has_timeout = |direction| socket().is_some_and(|own| matches!(socket_timeout(own, direction), Ok(Some(_))));
    match call.sysno() {
        Some(Sysno::write | Sysno::sendto) => !has_timeout(Timeout::Send),
        Some(Sysno::recvfrom) if call.int(3) == libc::MSG_WAITALL => {
            socket().is_some_and(|own| socket_type(own) == Ok(SocketType::STREAM)) && !has_timeout(Timeout::Recv)
        }
        _ => false,
    }
}

fn is_ignored(thread: i32, signal: i32) -> bool {
    let status = Status::of(thread);
    let is_harmless = matches!(signal, libc::SIGCHLD | libc::SIGCONT | libc::SIGURG | libc::SIGWINCH);
    status.has_signal("SigIgn", signal) == Some(true)
        || (is_harmless && status.has_signal("SigCgt", signal) == Some(false))
}
