//! Births, execs and deaths, and the address spaces that they make and end.

use super::{LAUNCHER_SPACE, Next, Supervisor, Tracee};
use crate::call::bits;
use crate::kernel::events::Event;
use crate::kernel::{ptrace, signals};
use crate::task::Position;
use crate::{Birth, BirthKind, Space, SpaceId, Stop, TaskId};

impl Supervisor {
    /// The parent stays stopped until the judges have seen the child, so that they see both as they were at the fork.
    pub(super) fn on_birth(&mut self, thread: i32, flags: Option<u64>) -> Result<Next, Stop> {
        let child = ptrace::event_task(thread)?;
        let flags = flags.ok_or_else(|| Stop::Failure("a task was made by a call that was not held".into()))?;
        let has = |flag| flags & bits(flag) != 0;
        let kind = match (has(libc::CLONE_VM), has(libc::CLONE_VFORK)) {
            (false, _) => BirthKind::Fork,
            (true, true) => BirthKind::Vfork,
            (true, false) => BirthKind::Thread,
        };
        let first_event = self.unclaimed.remove(&child).map_or_else(|| self.events.next_of(child), Ok);
        let Ok(first_event @ (Event::Paused | Event::GroupStop(_))) = first_event else { return Ok(Next::Run) };

        let Tracee { id: parent, space: parent_space, .. } = self.tracees[&thread];
        let id = TaskId { process: if has(libc::CLONE_THREAD) { parent.process } else { child }, thread: child };
        let space = if kind == BirthKind::Fork {
            self.add_space(|spaces, id| spaces.spaces[&parent_space].forked(id))
        } else {
            self.task(thread, Position::Elsewhere).space.task_count += 1;
            parent_space
        };
        self.add(id, space);
        self.counts.processes += u64::from(id.process == child);
        self.counts.threads += 1;

        let birth = Birth { kind, parent, parent_space };
        let mut outcome = self.ask_judges(child, Position::AfterCall, |judge, task| judge.born(task, &birth));
        // The child has a copy of whatever was wrong with its parent.
        self.hear_objections();
        if self.sentences.covers(parent_space) {
            self.sentences.extend(parent_space, space);
        }
        // The child was born into a group stop. Whatever the judges did, an interrupt brings it back to that stop.
        if first_event != Event::Paused {
            outcome = outcome.and_then(|()| Ok(ptrace::interrupt(child)?));
        }
        self.conclude(child, first_event, outcome.map(|()| Next::Run));
        Ok(Next::Run)
    }

    /// A parent that is killed in the middle of a fork never reports it, and no judge could vouch for that child.
    pub(super) fn kill_unclaimed(&mut self) {
        if !self.unclaimed.is_empty() && self.cloning.is_empty() {
            for (child, _) in self.unclaimed.drain().filter(|(_, event)| !matches!(event, Event::Ended(_))) {
                let _ = signals::send(child, libc::SIGKILL);
            }
        }
    }

    pub(super) fn on_exec(&mut self, thread: i32) -> Result<Next, Stop> {
        self.counts.execs += 1;
        let id = TaskId { process: thread, thread };
        // Any thread that execs takes the main thread's id. The end of neither is reported.
        let mut verdict = Ok(());
        for former in self.threads_of(thread) {
            verdict = self.remove(former).and(verdict);
        }
        let space = self.add_space(|_, id| Space::new(id));
        self.add(id, space);
        if let Err(former_space) = verdict {
            self.sentences.extend(former_space, space);
        }
        // Until the call has ended, the kernel would overwrite what a judge does to the registers.
        self.task(thread, Position::Elsewhere).finish_call()?;
        if verdict.is_ok() { self.on_start(thread) } else { Ok(Next::Run) }
    }

    pub(super) fn on_start(&mut self, thread: i32) -> Result<Next, Stop> {
        self.ask_judges(thread, Position::AfterExec, |judge, task| judge.started(task)).map(|()| Next::Run)
    }

    pub(super) fn on_ended(&mut self, thread: i32, status: u8) {
        let _ = self.remove(thread);
        self.sentences.forget_process(thread);
        if Some(thread) == self.relay.program {
            self.status.get_or_insert(status);
            self.relay.mirror(thread, None);
            self.relay.program = None;
        }
    }

    pub(super) fn threads_of(&self, process: i32) -> Vec<i32> {
        let all = TaskId { process, thread: 0 }..=TaskId { process, thread: i32::MAX };
        self.ids.range(all).map(|id| id.thread).collect()
    }

    fn add(&mut self, id: TaskId, space: SpaceId) {
        self.tracees.insert(id.thread, Tracee::new(id, space));
        self.ids.insert(id);
    }

    /// Fails with the task's address space if there is an objection to it.
    fn remove(&mut self, thread: i32) -> Result<(), SpaceId> {
        let Tracee { id, space, .. } = self.tracees[&thread];
        let (task, judges) = self.task_and_judges(thread, Position::Elsewhere);
        task.space.task_count -= 1;
        let is_last = task.space.task_count == 0;
        let mut objections = Vec::new();
        for judge in judges {
            judge.task_ended(id, space);
            if is_last {
                objections.extend(judge.space_ended(space).err());
            }
        }
        self.hear_objections();
        for stop in objections {
            self.sentence(space, id, &stop);
        }
        self.output.forget(thread);
        self.tracees.remove(&thread);
        self.ids.remove(&id);
        self.cloning.remove(&thread);
        self.shields.remove(&thread);
        if is_last {
            self.spaces.remove(&space);
        }
        if space != LAUNCHER_SPACE && self.sentences.covers(space) { Err(space) } else { Ok(()) }
    }

    fn add_space(&mut self, make: impl FnOnce(&Self, SpaceId) -> Space) -> SpaceId {
        self.last_space.0 += 1;
        self.spaces.insert(self.last_space, make(self, self.last_space));
        self.last_space
    }
}
