//! Gives a PID namespace's first process the signals that it would get alone.
//!
//! The kernel drops any signal that such a process has no handler for, unless it is a fault. While the process is traced
//! it drops faults too, so the instruction would run again for ever. And it no longer drops SIGSTOP from inside.

use std::io;

use super::{Next, Supervisor};
use crate::Registers;
use crate::kernel::ptrace::{self, NO_CALL};
use crate::kernel::signals::{FAULTS, SignalInfo};
use crate::kernel::status::Status;

/// In the flags register: raise SIGTRAP after one instruction.
const TRAP_FLAG: u64 = 0x100;

impl Supervisor {
    pub(super) fn deliver(&mut self, thread: i32, info: &SignalInfo) -> Next {
        let number = info.number();
        let is_fault = FAULTS.contains(&number) && info.code() > 0;
        // A sender in an outer namespace has no id in this one.
        let is_stop_from_inside = number == libc::SIGSTOP && info.sender().is_some_and(|sender| sender != 0);
        if !(is_fault || is_stop_from_inside) || self.tracee(thread).is_first_process == Some(false) {
            return Next::Deliver(number);
        }
        let status = Status::of(thread);
        self.tracee(thread).is_first_process = Some(status.is_first_process());
        match status.is_first_process() && status.has_signal("SigCgt", number) == Some(false) {
            true if is_fault => Next::DieOf(number),
            true => Next::Run,
            false => Next::Deliver(number),
        }
    }

    /// Lets the thread run the instruction again untraced. It cannot outlive that instruction even if another thread has
    /// removed the cause: it then traps, and a trap that is blocked is fatal.
    pub(super) fn release_to_die(&mut self, thread: i32, signal: i32) -> io::Result<()> {
        let at = ptrace::registers(thread)?;
        let behind = match signal {
            libc::SIGSYS => 2,
            libc::SIGTRAP if ptrace::signal_info(thread)?.code() == libc::SI_KERNEL => 1,
            _ => 0,
        };
        let again =
            Registers { rip: at.rip.wrapping_sub(behind), eflags: at.eflags | TRAP_FLAG, orig_rax: NO_CALL, ..at };
        ptrace::set_registers(thread, &again)?;
        ptrace::set_signal_mask(thread, !0)?;
        ptrace::detach(thread)?;
        self.on_ended(thread, (128 + signal).to_le_bytes()[0]);
        Ok(())
    }
}
