//! Blocks the signals that a task ignores, for the length of a call that could not be finished if one cut it short.

use std::io;

use super::Supervisor;
use crate::kernel::ptrace::{self, NO_CALL};
use crate::kernel::signals::{LAST_SIGNAL, mask_of};
use crate::kernel::status::Status;
use crate::task::Position;
use crate::{Call, Registers, Sysno};

pub struct Shield {
    own_mask: u64,
    added: u64,
    /// The call has been skipped, and the task is about to make it again.
    is_early: bool,
}

impl Supervisor {
    /// For a held call that is about to run.
    pub(super) fn raise_shield(&mut self, thread: i32, call: &Call) -> io::Result<()> {
        if call.sysno() == Some(Sysno::rt_sigaction) {
            self.expose_to_new_handler(thread, call);
        }
        if !self.filter.is_indivisible(call) || self.shields.contains_key(&thread) {
            return Ok(());
        }
        let own_mask = ptrace::signal_mask(thread)?;
        let status = Status::of(thread);
        let added = status.ignored_signals() & !own_mask;
        ptrace::set_signal_mask(thread, own_mask | added)?;
        // A signal that has already marked the task as woken would end the call, blocked or not. The way out clears that.
        let is_early = ["SigPnd", "ShdPnd"].iter().any(|set| status.signals(set).unwrap_or(0) & added != 0);
        if is_early {
            let at = ptrace::registers(thread)?;
            let again = Registers { rip: at.rip.wrapping_sub(2), rax: at.orig_rax, orig_rax: NO_CALL, ..at };
            ptrace::set_registers(thread, &again)?;
        }
        self.shields.insert(thread, Shield { own_mask, added, is_early });
        Ok(())
    }

    /// For the end of any call. Says whether it was skipped, to be made again behind its shield.
    pub(super) fn keeps_shield(&mut self, thread: i32) -> bool {
        self.shields.get_mut(&thread).is_some_and(|shield| std::mem::take(&mut shield.is_early))
    }

    pub(super) fn lower_shield(&mut self, thread: i32) -> io::Result<()> {
        self.shields.remove(&thread).map_or(Ok(()), |shield| ptrace::set_signal_mask(thread, shield.own_mask))
    }

    /// A signal that gets a handler must be able to end the calls of the process's other threads.
    fn expose_to_new_handler(&mut self, thread: i32, call: &Call) {
        let (number, process) = (call.int(0), self.tracees[&thread].id.process);
        if self.shields.is_empty() || !(1..=LAST_SIGNAL).contains(&number) {
            return;
        }
        let handler = self.task(thread, Position::BeforeCall).read_word(call.arguments[1]);
        if handler.is_ok_and(|handler| handler <= libc::SIG_IGN as u64) {
            return;
        }
        for (&other, shield) in &self.shields {
            if shield.added & mask_of(number) != 0 && self.tracees[&other].id.process == process {
                let _ = ptrace::interrupt(other);
            }
        }
    }
}
