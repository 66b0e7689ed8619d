//! The stops and ends of traced threads, queued in the order that they are seen.
//!
//! To wait for any thread, the kernel looks at every one. So in a crowd of them we wait for SIGCHLD, which names the
//! thread. One that is raised while another is pending is lost. Its thread is found by asking after those that were
//! busy lately, or else by a *search* of them all, which is put off for long enough to take a small share of the time.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use super::{checked, gone, release, signals};

const ANY_THREAD: i32 = -1;
/// From this many threads, looking at each costs more than the signal does.
const CROWD: usize = 64;
/// An older kernel looks at every thread even to wait for one.
const OLDEST_KERNEL_FOR_CROWDS: (u32, u32) = (5, 14);
/// How long a search is put off, for each thread: about ten times what it takes.
const SEARCH_DELAY: Duration = Duration::from_nanos(500);
const MOST_BUSY_THREADS: usize = 32;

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

/// Every thread of this process must block SIGCHLD.
pub struct Events {
    backlog: VecDeque<(i32, Event)>,
    postponed: Vec<(i32, Event)>,
    can_serve_crowds: bool,
    /// The number of threads, while they are a crowd.
    crowd: Option<u32>,
    /// The threads that have had events lately, each with the number of searches before its latest.
    busy: VecDeque<(i32, u64)>,
    searches: u64,
    /// Set while an event may be waiting that no SIGCHLD will announce.
    search_due: Option<Instant>,
}

impl Events {
    pub fn new() -> Self {
        Self {
            backlog: VecDeque::new(),
            postponed: Vec::new(),
            can_serve_crowds: release::is_at_least(OLDEST_KERNEL_FOR_CROWDS),
            crowd: None,
            busy: VecDeque::new(),
            searches: 0,
            search_due: None,
        }
    }

    /// None if a signal came first.
    pub fn next(&mut self, thread_count: usize) -> io::Result<Option<(i32, Event)>> {
        self.crowd = u32::try_from(thread_count).ok().filter(|_| self.can_serve_crowds && thread_count >= CROWD);
        while self.backlog.is_empty() && self.wait()? {}
        let next = self.backlog.pop_front();
        next.inspect(|&(thread, _)| self.expect(thread));
        Ok(next)
    }

    /// The kernel always reports its newest tracee first, so without this a few busy threads could starve the rest. In
    /// a crowd the searches see to that.
    pub fn give_all_a_turn(&mut self) {
        if self.crowd.is_none() {
            self.search();
        }
    }

    /// The next stop of one thread. If it ends instead, or a sibling's exec takes its id, that is left for `next`.
    /// All threads are waited for, since a main thread's end is not reported before that of the others.
    pub fn next_of(&mut self, thread: i32) -> io::Result<Event> {
        if self.crowd.is_some() {
            self.expect(thread);
            let _ = self.collect(thread, libc::WNOHANG);
        }
        let mut index = 0;
        loop {
            match self.backlog.get(index) {
                None => drop(self.wait()?),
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
        self.search();
        self.backlog.iter().any(|&(other, _)| other == thread)
    }

    /// The threads that have stopped for this signal, and have not been answered.
    pub fn stopped_for(&mut self, signal: i32) -> Vec<i32> {
        self.search();
        self.backlog.iter().filter(|&&(_, event)| event == Event::Signal(signal)).map(|&(thread, _)| thread).collect()
    }

    /// Takes in all that has happened.
    fn search(&mut self) {
        while self.collect(ANY_THREAD, libc::WNOHANG).unwrap_or(false) {}
        self.busy.retain(|&(_, searches)| searches == self.searches);
        self.searches += 1;
        self.search_due = None;
    }

    /// Notes that a thread is likely to have an event soon.
    fn expect(&mut self, thread: i32) {
        if self.crowd.is_some() {
            self.busy.retain(|&(other, _)| other != thread);
            self.busy.truncate(MOST_BUSY_THREADS - 1);
            self.busy.push_front((thread, self.searches));
            self.plan_search();
        }
    }

    fn plan_search(&mut self) {
        self.search_due.get_or_insert_with(|| Instant::now() + SEARCH_DELAY * self.crowd.unwrap_or(0));
    }

    /// Takes in any number of events. False if a signal came first.
    fn wait(&mut self) -> io::Result<bool> {
        if self.crowd.is_none() {
            return self.collect(ANY_THREAD, 0);
        }
        let patience = self.search_due.map(|due| due.saturating_duration_since(Instant::now()));
        if patience == Some(Duration::ZERO) {
            self.search();
            return Ok(true);
        }
        let named = match signals::wait_for(libc::SIGCHLD, patience) {
            Ok(info) => info.child(),
            Err(error) => return Ok(error.kind() != io::ErrorKind::Interrupted),
        };
        self.plan_search();
        let others = self.busy.iter().map(|&(thread, _)| thread).filter(|&thread| Some(thread) != named);
        for thread in named.into_iter().chain(others).collect::<Vec<_>>() {
            // This fails for a thread whose end has been collected.
            let _ = self.collect(thread, libc::WNOHANG);
        }
        Ok(true)
    }

    fn collect(&mut self, wanted: i32, flags: i32) -> io::Result<bool> {
        let mut status = 0;
        // SAFETY: the kernel writes only `status`.
        match checked(unsafe { libc::waitpid(wanted, &mut status, libc::__WALL | libc::__WNOTHREAD | flags) }) {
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
