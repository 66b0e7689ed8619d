//! Ends the processes that a judge has objected to, so that none of their code runs again.
//!
//! An objection becomes a *sentence* on an address space, and each of its threads is interrupted. A violation must end
//! in SIGABRT, which the program may have blocked or caught. So one thread is led from stop to stop: the signal's
//! action is reset, and the signal is unblocked, sent and delivered. Any other sentence, or any failure, ends in
//! SIGKILL.

use std::collections::{BTreeMap, HashMap};
use std::io;

use super::Supervisor;
use crate::call::bits;
use crate::kernel::events::Event;
use crate::kernel::ptrace::{self, CallStop, Resume};
use crate::kernel::signals::{self, mask_of};
use crate::kernel::status::Status;
use crate::report::printable;
use crate::task::Position;
use crate::{CANNOT_RUN, OWN_FAILURE, PAGE_BYTES, SpaceId, Stop, Sysno, TaskId, VIOLATION};

/// Sentences on address spaces that have ended are kept up to this number, so that a late objection is not reported
/// twice.
const REMEMBERED_SENTENCES: usize = 1 << 16;

#[derive(Default)]
pub struct Sentences {
    /// The exit status that each sentence gives.
    by_space: BTreeMap<SpaceId, u8>,
    /// By process: the one thread that is to take SIGABRT, and whether the signal has been delivered.
    aborting: HashMap<i32, (i32, bool)>,
}

impl Sentences {
    pub fn covers(&self, space: SpaceId) -> bool {
        self.by_space.contains_key(&space)
    }

    pub fn extend(&mut self, from: SpaceId, to: SpaceId) {
        self.by_space.insert(to, self.by_space[&from]);
    }

    pub fn forget_process(&mut self, process: i32) {
        self.aborting.remove(&process);
    }
}

impl Supervisor {
    pub(super) fn hear_objections(&mut self) {
        while let Ok((space, stop)) = self.objections.try_recv() {
            if matches!(stop, Stop::NotYet) {
                self.events.bring_back_postponed();
                continue;
            }
            let offender = self.tracees.values().find(|tracee| tracee.space == space).map(|tracee| tracee.id);
            self.sentence(space, offender.unwrap_or(TaskId { process: 0, thread: 0 }), &stop);
        }
    }

    pub(super) fn sentence(&mut self, space: SpaceId, offender: TaskId, stop: &Stop) {
        if self.sentences.covers(space) {
            return;
        }
        let status = match stop {
            Stop::Gone | Stop::NotYet => return,
            Stop::Violation(_) => VIOLATION,
            Stop::Refusal(_) => CANNOT_RUN,
            Stop::Failure(_) => OWN_FAILURE,
        };
        if self.sentences.by_space.len() >= REMEMBERED_SENTENCES {
            self.sentences.by_space.retain(|space, _| self.spaces.contains_key(space));
        }
        self.sentences.by_space.insert(space, status);
        for tracee in self.tracees.values().filter(|tracee| tracee.space == space) {
            let _ = ptrace::interrupt(tracee.id.thread);
            if Some(tracee.id.process) == self.relay.program {
                self.status.get_or_insert(status);
            }
        }
        match stop {
            Stop::Violation(report) => {
                self.counts.violations += 1;
                self.output.report(report, offender);
            }
            Stop::Refusal(reason) | Stop::Failure(reason) => {
                let text = format!("bailey: {}; process {} was killed\n", printable(reason), offender.process);
                self.output.print(&text, offender);
            }
            Stop::Gone | Stop::NotYet => {}
        }
    }

    /// For when a judge got ESRCH. If the task is in fact still there, it is killed, since it would stay stopped for
    /// ever.
    pub(super) fn abandon(&mut self, id: TaskId) {
        if ptrace::registers(id.thread).is_ok() && !self.events.has_news_of(id.thread) {
            let space = self.tracees[&id.thread].space;
            self.sentence(space, id, &Stop::Failure("a process that a judge needed has gone".into()));
            let _ = signals::send(id.process, libc::SIGKILL);
        }
    }

    /// An injected call may have moved the task to another kind of stop, and no call can be injected at a birth's stop.
    /// So any event but a held call is treated as the end of a call.
    pub(super) fn carry_out_after_judging(&mut self, thread: i32, event: Event) {
        self.carry_out(thread, if event == Event::Held { event } else { Event::CallEdge });
    }

    /// Takes the next step towards ending a sentenced task. If that fails, its process gets SIGKILL.
    pub(super) fn carry_out(&mut self, thread: i32, event: Event) {
        let tracee = &self.tracees[&thread];
        let id = tracee.id;
        if self.sentences.by_space[&tracee.space] != VIOLATION || !self.step_to_abort(id, event).unwrap_or(false) {
            let _ = signals::send(id.process, libc::SIGKILL);
        }
    }

    /// One step towards SIGABRT. The thread always stops again before it runs an instruction. False if the process has
    /// survived the signal.
    fn step_to_abort(&mut self, id: TaskId, event: Event) -> io::Result<bool> {
        let TaskId { process, thread } = id;
        let aborting = self.sentences.aborting.get(&process).copied();
        let mut signal = 0;
        match (event, aborting) {
            (_, Some((other, _))) if other != thread => return Ok(true),
            (_, Some((_, true))) => return Ok(false),
            (Event::Signal(libc::SIGABRT), Some(_)) => {
                self.sentences.aborting.insert(process, (thread, true));
                signal = libc::SIGABRT;
            }
            (Event::Paused | Event::GroupStop(_), _) => {
                if aborting.is_none() {
                    self.sentences.aborting.insert(process, (thread, false));
                    self.reset_abort_action(thread)?;
                    ptrace::set_signal_mask(thread, !mask_of(libc::SIGABRT))?;
                }
                signals::send_to_thread(process, thread, libc::SIGABRT)?;
                return ptrace::resume(thread, Resume::Run, 0).map(|()| true);
            }
            _ => {
                if let Ok(CallStop::Entry(_) | CallStop::Held(..)) = ptrace::call_stop(thread) {
                    ptrace::skip_call(thread, -i64::from(libc::ENOSYS))?;
                }
            }
        }
        ptrace::interrupt(thread)?;
        ptrace::resume(thread, Resume::Run, signal).map(|()| true)
    }

    fn reset_abort_action(&mut self, thread: i32) -> io::Result<()> {
        let status = Status::of(thread);
        if ["SigCgt", "SigIgn"].iter().all(|set| status.has_signal(set, libc::SIGABRT) == Some(false)) {
            return Ok(());
        }
        // A `sigaction` of zeroes is the default action. A new page has zeroes, even in a process that we may not write
        // to.
        let mut task = self.task(thread, Position::AfterCall);
        let zeroes = task.map(0, PAGE_BYTES, libc::PROT_READ, 0)?;
        task.inject_checked(Sysno::rt_sigaction, &[bits(libc::SIGABRT), zeroes, 0, 8]).map(drop)
    }
}
