//! The stops and ends of traced threads, queued in the order that they are seen.

use std::collections::VecDeque;
use std::io;

use super::{checked, gone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// With the status that a shell would give.
    Ended(u8),
    /// The filter holds a call.
    Held,
    /// A call begins or ends.
    CallEdge,
    /// This signal is about to be delivered.
    Signal(i32),
    /// Job control has stopped the thread, with this signal.
    GroupStop(i32),
    /// It is new, was interrupted, or was sent SIGCONT.
    Paused,
    MadeTask,
    Exec,
    /// An exec that was postponed. The call has ended, and no instruction has run.
    Starting,
}

impl Event {
    pub fn from_status(status: i32) -> Self {
        if !libc::WIFSTOPPED(status) {
            let code = if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { 128 + libc::WTERMSIG(status) };
            return Self::Ended(code.to_le_bytes()[0]);
        }
        match (status >> 16, libc::WSTOPSIG(status)) {
            (libc::PTRACE_EVENT_SECCOMP, _) => Self::Held,
            (libc::PTRACE_EVENT_EXEC, _) => Self::Exec,
            (libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK | libc::PTRACE_EVENT_CLONE, _) => Self::MadeTask,
            (0, signal) if signal == libc::SIGTRAP | 0x80 => Self::CallEdge,
            (0, signal) => Self::Signal(signal),
            (_, libc::SIGTRAP) => Self::Paused,
            (_, signal) => Self::GroupStop(signal),
        }
    }

    fn ends_thread(self) -> bool {
        matches!(self, Self::Ended(_) | Self::Exec)
    }
}

#[derive(Default)]
pub struct Events {
    backlog: VecDeque<(i32, Event)>,
    postponed: Vec<(i32, Event)>,
}

impl Events {
    /// None if a signal came first.
    pub fn next(&mut self) -> io::Result<Option<(i32, Event)>> {
        if self.backlog.is_empty() {
            self.collect(0)?;
        }
        Ok(self.backlog.pop_front())
    }

    /// Takes in all that has happened. The kernel always reports its newest tracee first, so without this a few busy
    /// threads could starve the rest.
    pub fn catch_up(&mut self) {
        while self.collect(libc::WNOHANG).unwrap_or(false) {}
    }

    /// The next stop of one thread. If it ends instead, or a sibling's exec takes its id, that is left for `next`.
    /// All threads are waited for, since a main thread's end is not reported before that of the others.
    pub fn next_of(&mut self, thread: i32) -> io::Result<Event> {
        let mut index = 0;
        loop {
            match self.backlog.get(index) {
                None => drop(self.collect(0)?),
                Some(&(other, _)) if other != thread => index += 1,
                Some((_, event)) if event.ends_thread() => return Err(gone()),
                Some(&(_, event)) => {
                    self.backlog.remove(index);
                    return Ok(event);
                }
            }
        }
    }

    /// Keeps a stop unanswered, to be given again.
    pub fn postpone(&mut self, thread: i32, event: Event) {
        if !self.backlog.iter().any(|&(other, later)| other == thread && later.ends_thread()) {
            self.postponed.push((thread, if event == Event::Exec { Event::Starting } else { event }));
        }
    }

    pub fn bring_back_postponed(&mut self) {
        self.backlog.extend(self.postponed.drain(..));
    }

    pub fn has_news_of(&mut self, thread: i32) -> bool {
        self.catch_up();
        self.backlog.iter().any(|&(other, _)| other == thread)
    }

    /// The threads that have stopped for this signal, and have not been answered.
    pub fn stopped_for(&mut self, signal: i32) -> Vec<i32> {
        self.catch_up();
        self.backlog.iter().filter(|&&(_, event)| event == Event::Signal(signal)).map(|&(thread, _)| thread).collect()
    }

    fn collect(&mut self, flags: i32) -> io::Result<bool> {
        let mut status = 0;
        // SAFETY: the kernel writes only `status`.
        match checked(unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD | flags) }) {
            Ok(0) => Ok(false),
            Ok(thread) => {
                let event = Event::from_status(status);
                if event.ends_thread() {
                    // The thread's earlier stops are stale: answering one now would resume whichever thread has taken
                    // its id.
                    self.backlog.retain(|&(other, older)| other != thread || older.ends_thread());
                    self.postponed.retain(|&(other, _)| other != thread);
                }
                self.backlog.push_back((thread, event));
                Ok(true)
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(false),
            Err(error) => Err(error),
        }
    }
}
