//! The interface between the gate and its judges, which decide whether a held call may run.

use std::io;

use crate::{Call, Report, SpaceId, Task, TaskId};

/// Each method runs on the supervising thread, with the task stopped. Judges are asked in order, up to the first that
/// objects. A judge must not start processes, since the gate reaps every child; and a blocking call that it makes on
/// this thread can fail with EINTR.
#[allow(unused_variables)]
pub trait Judge {
    /// After exec, before the first instruction. The task has a new address space.
    fn started(&mut self, task: &mut Task) -> Result<(), Stop> {
        Ok(())
    }

    /// Before a new task's first instruction. Its parent is stopped too.
    fn born(&mut self, task: &mut Task, birth: &Birth) -> Result<(), Stop> {
        Ok(())
    }

    /// A covered call, before it takes effect. A call that the kernel restarts is shown again.
    fn call(&mut self, task: &mut Task, call: &Call) -> Result<Verdict, Stop> {
        Ok(Verdict::Allow)
    }

    /// The result, or the negated errno, of a call that this judge watched. An exec that succeeds has none.
    fn returned(&mut self, task: &mut Task, call: &Call, result: i64) -> Result<(), Stop> {
        Ok(())
    }

    /// A signal is about to be delivered. One that the program ignores may not be shown.
    /// The judge may change registers, but not inject a call.
    fn signal(&mut self, task: &mut Task, signal: &Signal) -> Result<(), Stop> {
        Ok(())
    }

    /// A task has left its address space, by ending or by exec.
    fn task_ended(&mut self, task: TaskId, space: SpaceId) {}

    /// The last task has left an address space. An objection still counts against its process.
    fn space_ended(&mut self, space: SpaceId) -> Result<(), Stop> {
        Ok(())
    }

    /// What the user should know when the launcher is about to return.
    fn warnings(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Names and values for `--stats`.
    fn stats(&mut self) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// Allow, and show the result to [`Judge::returned`].
    Watch,
    /// Do not run the call: give it this result, or negated errno. Later judges do not see it.
    Return(i64),
}

/// Ends every process that uses the address space. None of their held calls takes effect.
#[derive(Debug)]
pub enum Stop {
    /// The program misbehaved. It dies by SIGABRT.
    Violation(Box<Report>),
    /// The judge cannot protect this program. It is killed, and the status is 126.
    Refusal(String),
    /// The judge cannot go on. The process is killed, and the status is 125.
    Failure(String),
    /// The task was killed while the judge looked at it. Nothing more happens.
    Gone,
    /// No objection: the judge is at work on another thread. The task stays stopped while the rest of the tree runs,
    /// and all judges are asked again after [`crate::Alarm::wake`]. Only for [`Judge::started`] and [`Judge::call`].
    NotYet,
}

impl From<Report> for Stop {
    fn from(report: Report) -> Self {
        Self::Violation(Box::new(report))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        if error.raw_os_error() == Some(libc::ESRCH) { Self::Gone } else { Self::Failure(error.to_string()) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Birth {
    pub kind: BirthKind,
    pub parent: TaskId,
    pub parent_space: SpaceId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BirthKind {
    /// A thread, or any other task that runs beside its parent in the same address space.
    Thread,
    /// It runs in its parent's address space, while the parent waits for it to exec or end.
    Vfork,
    /// It has a copy of the address space, with a new id.
    Fork,
}

#[derive(Clone, Copy, Debug)]
pub struct Signal {
    pub number: i32,
    /// `si_code`.
    pub code: i32,
}
