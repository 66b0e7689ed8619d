//! Makes the launcher stand for the program: signals go one way, and stops and the exit status the other.
//!
//! The hard case is a signal to the whole process group, such as Ctrl-C. The program has a copy of its own, so the
//! launcher's must not be passed on. The monitor is in the same group, and keeps signals pending: if it has a copy too,
//! the signal went to the group.

use std::collections::HashMap;
use std::io::{self, PipeWriter, Write};
use std::time::{Duration, Instant};

use super::Supervisor;
use crate::kernel::events::Event;
use crate::kernel::process::{group_of, own_id};
use crate::kernel::ptrace::{self, Resume};
use crate::kernel::signals::{self, SignalInfo};
use crate::kernel::status::Status;
use crate::{Call, Sysno, TaskId};

/// Two copies of a signal are taken for one sending to the group if they are seen within this time of each other.
const SAME_SENDING: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Relay {
    /// None once it has ended.
    pub launcher: Option<i32>,
    /// None once it has ended.
    pub program: Option<i32>,
    /// None once the launcher has been told to return.
    news: Option<PipeWriter>,
    program_is_stopped: bool,
    /// By signal: the launcher's copy of the latest that we passed on, which names the real sender.
    passed_on: HashMap<i32, SignalInfo>,
    /// By signal: the latest that was sent to the program itself.
    sent_straight: HashMap<i32, Straight>,
    /// Whether the program has ever waited for a signal or made a descriptor for one. Tracing does not show those.
    takes_signals_unseen: bool,
}

enum Straight {
    /// The program has taken it: from which sender, and when.
    Delivered(Option<i32>, Instant),
    /// The program has yet to take it. The launcher's copy was seen first, and was dropped.
    Awaited,
}

impl Relay {
    pub fn new(launcher: i32, program: i32, news: PipeWriter) -> Self {
        Self { launcher: Some(launcher), program: Some(program), news: Some(news), ..Self::default() }
    }

    /// The shell sees the launcher stop and continue as the program does.
    pub fn mirror(&mut self, process: i32, stop_signal: Option<i32>) {
        if Some(process) == self.program && self.program_is_stopped != stop_signal.is_some() {
            self.program_is_stopped = stop_signal.is_some();
            if let Some(launcher) = self.launcher {
                let _ = signals::send(launcher, stop_signal.unwrap_or(libc::SIGCONT));
            }
        }
    }

    /// For a signal that is about to be delivered. If we passed it on, the handler is shown the real sender, and not
    /// us.
    pub fn note_delivery(&mut self, task: TaskId, info: &SignalInfo) -> io::Result<()> {
        let (number, is_ours) = (info.number(), info.sender() == Some(own_id()));
        if Some(task.process) == self.program {
            let was_awaited = matches!(self.sent_straight.remove(&number), Some(Straight::Awaited));
            if !was_awaited && !is_ours {
                self.sent_straight.insert(number, Straight::Delivered(info.sender(), Instant::now()));
            }
        }
        let original = self.passed_on.get(&number).filter(|_| is_ours && info.code() == libc::SI_USER);
        original.map_or(Ok(()), |original| ptrace::set_signal_info(task.thread, original))
    }

    pub fn note_call(&mut self, process: i32, call: &Call) {
        let takes_signals = matches!(call.sysno(), Some(Sysno::signalfd | Sysno::signalfd4 | Sysno::rt_sigtimedwait));
        self.takes_signals_unseen |= takes_signals && Some(process) == self.program;
    }

    pub fn has_launcher_waiting(&self) -> bool {
        self.news.is_some()
    }

    /// Tells the launcher to exit. The monitor stays, in a new session, out of reach of the caller's job control.
    pub fn dismiss_launcher(&mut self, status: u8) {
        let _ = rustix::process::setsid();
        if let Some(mut news) = self.news.take() {
            let _ = news.write_all(&[status]);
        }
    }
}

impl Supervisor {
    pub(super) fn on_launcher_event(&mut self, launcher: i32, event: Event) -> io::Result<()> {
        match event {
            Event::Ended(_) => {
                self.relay.launcher = None;
                Ok(())
            }
            Event::Signal(number) => {
                let is_own = self.relay_signal(launcher, &ptrace::signal_info(launcher)?);
                ptrace::resume(launcher, Resume::Run, if is_own { number } else { 0 })
            }
            Event::GroupStop(libc::SIGSTOP) if !self.relay.program_is_stopped => self.freeze_with(launcher),
            Event::GroupStop(_) => ptrace::listen(launcher),
            _ => ptrace::resume(launcher, Resume::Run, 0),
        }
    }

    /// Says whether the launcher itself should take the signal.
    fn relay_signal(&mut self, launcher: i32, info: &SignalInfo) -> bool {
        let number = info.number();
        if info.sender() == Some(own_id()) {
            return number != libc::SIGCONT && self.relay.program_is_stopped;
        }
        match number {
            libc::SIGSTOP => return true,
            // The stop signal that we sent the launcher may have merged with one from the terminal.
            libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU if self.relay.program_is_stopped => return true,
            libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE if info.sender().is_none() => return true,
            libc::SIGCHLD if info.sender().is_none() => return false,
            _ => {}
        }
        // The monitor blocks signals in the same process group, so it has a copy of any that went to the whole group.
        let mut copies = std::iter::from_fn(|| signals::take_pending(number));
        let went_to_group = copies.any(|copy| copy.sender() == info.sender());
        let group = group_of(launcher);
        for target in self.heirs() {
            // A target that has left the group missed the signal. It is passed on only if the launcher leads the group:
            // without Bailey the program would lead it, and could not have left.
            let is_served = went_to_group
                && if group_of(target) == group { self.may_have_copy(target, info) } else { group != Some(launcher) };
            if !is_served && info.sender() != Some(target) {
                self.relay.passed_on.insert(number, *info);
                let _ = signals::pass_on(target, info);
            }
        }
        false
    }

    /// Whether the program may have got this signal too. `kill $(pidof bailey)` reaches the monitor and the launcher,
    /// as a signal to the group does, but not the program.
    fn may_have_copy(&mut self, process: i32, info: &SignalInfo) -> bool {
        let number = info.number();
        if Some(process) != self.relay.program || self.relay.takes_signals_unseen {
            return true;
        }
        // Pending, then stopped for, then delivered: tested in that order, a signal cannot slip between two tests.
        let is_in_process = |thread: &i32| self.tracees.get(thread).is_some_and(|tracee| tracee.id.process == process);
        if Status::of(process).has_signal("ShdPnd", number) == Some(true)
            || self.events.stopped_for(number).iter().any(is_in_process)
        {
            self.relay.sent_straight.insert(number, Straight::Awaited);
            return true;
        }
        matches!(self.relay.sent_straight.remove(&number), Some(Straight::Delivered(sender, at)) if sender == info.sender() && at.elapsed() < SAME_SENDING)
    }

    /// Who gets the launcher's signals: the program, or once it has ended, the processes that it left with no parent in
    /// the tree.
    fn heirs(&self) -> Vec<i32> {
        if let Some(program) = self.relay.program {
            return vec![program];
        }
        let is_orphan =
            |process: &i32| Status::of(process).id("PPid").is_some_and(|id| !self.tracees.contains_key(&id));
        let processes = self.tracees.values().filter(|tracee| tracee.id.thread == tracee.id.process);
        processes
            .map(|tracee| tracee.id.process)
            .filter(|_| self.relay.has_launcher_waiting())
            .filter(is_orphan)
            .collect()
    }

    /// SIGSTOP to the launcher is meant for the whole of `bailey run`, so the tree waits until the launcher is
    /// continued.
    fn freeze_with(&mut self, launcher: i32) -> io::Result<()> {
        for &thread in self.tracees.keys() {
            let _ = ptrace::interrupt(thread);
        }
        loop {
            ptrace::listen(launcher)?;
            match self.events.next_of(launcher)? {
                Event::GroupStop(_) => {}
                event => return self.on_launcher_event(launcher, event),
            }
        }
    }
}
