//! What works in a program that runs alone but must be refused under the gate, and the line that says so.

use libc::{EACCES, EINVAL, EPERM};

use super::Supervisor;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Forbidden {
    Tracing,
    StrictSeccomp,
    SeccompListener,
    ReadImpliesExec,
    ActingOnMonitor,
    MemoryFile,
    /// Names a call that would get round the isolation of the records.
    Undermining(&'static str),
}

impl Forbidden {
    /// The errno, what was asked for, and why it is refused.
    fn explanation(self) -> (i32, &'static str, &'static str) {
        match self {
            Self::Tracing => (EPERM, "ptrace", "a task has only one tracer; run debuggers and LeakSanitizer outside"),
            Self::StrictSeccomp => {
                (EINVAL, "strict seccomp", "Linux cannot add it to the gate's filter; use a filter, or run it outside")
            }
            Self::SeccompListener => (EINVAL, "a seccomp listener", "it could let calls past the gate; run it outside"),
            Self::ReadImpliesExec => (EINVAL, "READ_IMPLIES_EXEC", "it would map code unseen; run it outside"),
            Self::ActingOnMonitor => (EPERM, "a call aimed at the monitor", "the program must not reach its judge"),
            Self::MemoryFile => (EACCES, "opening /proc/PID/mem", "it gets round the isolation of the records"),
            Self::Undermining(what) => (EPERM, what, "it gets round the isolation of the records; run it outside"),
        }
    }
}

impl Supervisor {
    /// Gives the call's result. Each kind is explained once in a run, since programs retry.
    pub(super) fn forbid(&mut self, thread: i32, forbidden: Forbidden) -> i64 {
        let (errno, what, why) = forbidden.explanation();
        let id = self.tracees[&thread].id;
        if self.explained.insert(forbidden) {
            self.output.print(&format!("bailey: bailey run refused {what} in process {}: {why}\n", id.process), id);
        }
        self.counts.refused += 1;
        -i64::from(errno)
    }
}
