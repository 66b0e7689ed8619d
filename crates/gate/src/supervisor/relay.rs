//! Makes the launcher stand for the program: signals go one way, and stops and the exit status the other.

use std::fs::File;
use std::io::{self, Write};

use super::Supervisor;
use crate::kernel::events::Event;
use crate::kernel::process::{group_of, own_id};
use crate::kernel::ptrace::{self, Resume};
use crate::kernel::signals::{self, SignalInfo};
use crate::kernel::status::Status;

pub struct Relay {
    /// None once it has ended.
    pub launcher: Option<i32>,
    /// None once it has ended.
    pub program: Option<i32>,
    /// None once the launcher has been told to return.
    news: Option<File>,
    program_is_stopped: bool,
    /// By signal: how the latest one that we passed on was first sent.
    passed_on: Vec<Option<SignalInfo>>,
}

impl Relay {
    pub fn new(launcher: i32, program: i32, news: File) -> Self {
        let passed_on = (0..=signals::LAST_SIGNAL).map(|_| None).collect();
        Self {
            launcher: Some(launcher),
            program: Some(program),
            news: Some(news),
            program_is_stopped: false,
            passed_on,
        }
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

    /// Lets the program's handler see who really sent a signal.
    pub fn restore_sender(&mut self, thread: i32, info: &SignalInfo) -> io::Result<()> {
        let is_ours = info.code() == libc::SI_USER && info.sender() == Some(own_id());
        let original = self.passed_on.get(info.number().unsigned_abs() as usize).copied().flatten();
        original.filter(|_| is_ours).map_or(Ok(()), |original| ptrace::set_signal_info(thread, &original))
    }

    pub fn has_launcher_waiting(&self) -> bool {
        self.news.is_some()
    }

    /// The monitor stays, out of reach of the caller's job control.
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
            libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE if info.sender().is_none() => return true,
            libc::SIGCHLD if info.sender().is_none() => return false,
            _ => {}
        }
        // The monitor blocks signals in the same process group, so it has a copy of any that went to the whole group.
        let mut copies = std::iter::from_fn(|| signals::take_pending(number));
        let went_to_group = copies.any(|copy| copy.sender() == info.sender());
        let group = group_of(launcher);
        for target in self.heirs() {
            // A program that led the group, as the launcher does in its place, could not have left it.
            let is_served = went_to_group && (group_of(target) == group || group != Some(launcher));
            if !is_served && info.sender() != Some(target) {
                self.relay.passed_on[number.unsigned_abs() as usize] = Some(*info);
                let _ = signals::pass_on(target, info);
            }
        }
        false
    }

    /// The program; or, after it, the processes that it left with no parent in the tree.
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

    /// Whoever stops `bailey run` means the monitor, so the tree waits until it is continued.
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
