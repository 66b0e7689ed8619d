//! The tracer's loop. It waits for a stop of any task in the tree, takes it to the judges, and resumes the task.
//!
//! calls.rs and rules.rs decide on held calls, family.rs follows births and deaths, and ending.rs ends what a judge
//! objects to. interruptions.rs and relay.rs keep tracing from showing to the program or to its caller.

mod buffers;
mod calls;
mod ending;
mod family;
mod first_process;
mod interruptions;
mod memory_files;
mod output;
mod own_filters;
mod refusals;
mod relay;
mod report_file;
mod rest;
mod rules;
mod shields;
mod stats;
mod transfers;
mod waits;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::sync::mpsc::Receiver;
use std::time::Duration;

pub use output::{Output, complain};
pub use relay::Relay;

use crate::filter::Filter;
use crate::kernel::events::{Event, Events};
use crate::kernel::ptrace::{self, Resume};
use crate::kernel::timer::Timer;
use crate::task::Position;
use crate::{Judge, Judges, OWN_FAILURE, Signal, Space, SpaceId, Stop, Task, TaskId};

/// The address space that the program's process has between fork and exec. Judges never hear of it.
const LAUNCHER_SPACE: SpaceId = SpaceId(0);
/// How many events may pass before every waiting task gets a turn.
const FAIRNESS_PERIOD: u64 = 32;

struct Tracee {
    id: TaskId,
    space: SpaceId,
    /// The call whose end is to be seen.
    watch: Option<calls::Watch>,
    /// Whether its process is the first of a PID namespace, once that has been looked up.
    is_first_process: Option<bool>,
    waiting: waits::Waiting,
    transfer: Option<Box<transfers::Transfer>>,
    owed_error: Option<transfers::OwedError>,
    /// Whether the next SIGPIPE is one that it would not have had alone.
    drops_broken_pipe: bool,
}

impl Tracee {
    fn new(id: TaskId, space: SpaceId) -> Self {
        Self {
            id,
            space,
            watch: None,
            is_first_process: None,
            waiting: waits::Waiting::default(),
            transfer: None,
            owed_error: None,
            drops_broken_pipe: false,
        }
    }

    fn stops_at_call_edges(&self) -> bool {
        self.watch.is_some() || self.waiting.is_followed() || self.transfer.is_some() || self.owed_error.is_some()
    }
}

pub struct Supervisor {
    relay: Relay,
    filter: Filter,
    judges: Judges,
    output: Output,
    events: Events,
    timer: Timer,
    objections: Receiver<(SpaceId, Stop)>,
    /// Nothing that is done for each call, birth or exec may visit them all, since most may be idle.
    tracees: BTreeMap<i32, Tracee>,
    /// The same tasks, in order of process.
    ids: BTreeSet<TaskId>,
    /// By thread: the flags of the clone that it is making.
    cloning: BTreeMap<i32, u64>,
    shields: BTreeMap<i32, shields::Shield>,
    /// When threads are to be interrupted, unless their waits have ended by then.
    deadlines: BTreeSet<(Duration, i32)>,
    spaces: BTreeMap<SpaceId, Space>,
    last_space: SpaceId,
    /// The first events of tasks whose birth has not been reported yet.
    unclaimed: HashMap<i32, Event>,
    sentences: ending::Sentences,
    /// The status to exit with: the program's own, or that of an objection to it.
    status: Option<u8>,
    /// Whether any process has given a socket a timeout. It is one flag for the tree, since sockets pass between
    /// processes.
    has_socket_timeouts: bool,
    explained: BTreeSet<refusals::Forbidden>,
    counts: stats::Counts,
}

impl Supervisor {
    pub fn new(
        relay: Relay,
        filter: Filter,
        judges: Judges,
        output: Output,
        timer: Timer,
        objections: Receiver<(SpaceId, Stop)>,
    ) -> Self {
        let first = relay.program.map(|id| TaskId { process: id, thread: id });
        Self {
            relay,
            filter,
            judges,
            output,
            events: Events::new(),
            timer,
            objections,
            tracees: first.into_iter().map(|id| (id.thread, Tracee::new(id, LAUNCHER_SPACE))).collect(),
            ids: first.into_iter().collect(),
            cloning: BTreeMap::new(),
            shields: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            spaces: [(LAUNCHER_SPACE, Space::new(LAUNCHER_SPACE))].into(),
            last_space: LAUNCHER_SPACE,
            unclaimed: HashMap::new(),
            sentences: ending::Sentences::default(),
            status: None,
            has_socket_timeouts: false,
            explained: BTreeSet::new(),
            counts: stats::Counts::default(),
        }
    }

    /// Gives the status for the launcher. The kernel kills whatever is still traced when the monitor exits.
    pub fn run(&mut self) -> io::Result<u8> {
        while !self.tracees.is_empty() {
            if self.relay.has_launcher_waiting() {
                if self.relay.launcher.is_none() {
                    return Ok(OWN_FAILURE);
                }
                if self.relay.program.is_none() && !self.filter.options.wait {
                    self.print_stats();
                    self.output.release_stderr();
                    self.relay.dismiss_launcher(self.status.unwrap_or(OWN_FAILURE));
                }
            }
            self.take_turn()?;
        }
        if self.relay.has_launcher_waiting() {
            self.print_stats();
        }
        Ok(self.status.unwrap_or(OWN_FAILURE))
    }

    fn take_turn(&mut self) -> io::Result<()> {
        self.counts.stops += 1;
        if self.counts.stops.is_multiple_of(FAIRNESS_PERIOD) && self.tracees.len() > 1 {
            self.events.give_all_a_turn();
            self.end_overdue_waits();
        }
        let next = self.events.next(self.tracees.len())?;
        self.hear_objections();
        match next {
            None => self.end_overdue_waits(),
            Some((thread, event)) if Some(thread) == self.relay.launcher => {
                // This fails only if the launcher has been killed, which is the next event.
                let _ = self.on_launcher_event(thread, event);
            }
            Some((thread, event)) => self.dispatch(thread, event),
        }
        self.kill_unclaimed();
        Ok(())
    }

    fn dispatch(&mut self, thread: i32, event: Event) {
        let Some(tracee) = self.tracees.get(&thread) else {
            self.unclaimed.insert(thread, event);
            return;
        };
        let cloning = self.cloning.remove(&thread);
        let outcome = match event {
            Event::Ended(status) => return self.on_ended(thread, status),
            Event::Exec => self.on_exec(thread),
            Event::MadeTask => self.on_birth(thread, cloning),
            _ if self.sentences.covers(tracee.space) => return self.carry_out(thread, event),
            Event::Starting => self.on_start(thread),
            Event::Held => self.on_held(thread),
            Event::CallEdge => self.on_call_edge(thread),
            Event::Signal(number) => self.on_signal(thread, number),
            Event::GroupStop(signal) => self.on_pause(thread, Some(signal)),
            Event::Paused => self.on_pause(thread, None),
        };
        self.conclude(thread, event, outcome);
    }

    /// Lets a stopped task go on, unless anyone has objected to its address space by now.
    fn conclude(&mut self, thread: i32, event: Event, outcome: Result<Next, Stop>) {
        let tracee = &self.tracees[&thread];
        let (id, space) = (tracee.id, tracee.space);
        let is_followed = tracee.stops_at_call_edges() || self.shields.contains_key(&thread);
        let how = if is_followed { Resume::ToCallEdge } else { Resume::Run };
        if !matches!(outcome, Err(Stop::NotYet)) {
            self.hear_objections();
        }
        let next = match outcome {
            Ok(next) => next,
            Err(Stop::Gone) => return self.abandon(id),
            Err(Stop::NotYet) => return self.events.postpone(thread, event),
            Err(stop) => {
                self.sentence(space, id, &stop);
                Next::Run
            }
        };
        // These fail only for a task that has been killed.
        let _ = match next {
            _ if self.sentences.covers(space) => return self.carry_out_after_judging(thread, event),
            Next::Run => ptrace::resume(thread, how, 0),
            Next::Deliver(signal) => ptrace::resume(thread, how, signal),
            Next::StayStopped => ptrace::listen(thread),
            Next::DieOf(signal) => self.release_to_die(thread, signal),
        };
    }

    fn on_signal(&mut self, thread: i32, number: i32) -> Result<Next, Stop> {
        self.counts.signals += 1;
        let info = ptrace::signal_info(thread)?;
        self.relay.note_delivery(self.tracees[&thread].id, &info)?;
        if self.absorbs_signal(thread, number)? {
            return Ok(Next::Run);
        }
        let signal = Signal { number, code: info.code() };
        let mut is_discarded = false;
        self.ask_judges(thread, Position::Elsewhere, |judge, task| {
            judge.signal(task, &signal).map(|()| is_discarded = task.discards_signal)
        })?;
        Ok(if is_discarded { Next::Run } else { self.deliver(thread, &info) })
    }

    fn on_pause(&mut self, thread: i32, stop_signal: Option<i32>) -> Result<Next, Stop> {
        self.relay.mirror(self.tracees[&thread].id.process, stop_signal);
        Ok(match stop_signal {
            Some(_) => self.accept_interruption(thread).map(|()| Next::StayStopped)?,
            None => self.undo_interruption(thread).map(|()| Next::Run)?,
        })
    }

    fn ask_judges(
        &mut self,
        thread: i32,
        position: Position,
        mut ask: impl FnMut(&mut dyn Judge, &mut Task) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (mut task, judges) = self.task_and_judges(thread, position);
        judges.iter_mut().try_for_each(|judge| ask(judge.as_mut(), &mut task))
    }

    fn task(&mut self, thread: i32, position: Position) -> Task<'_> {
        self.task_and_judges(thread, position).0
    }

    fn task_and_judges(&mut self, thread: i32, position: Position) -> (Task<'_>, &mut [Box<dyn Judge>]) {
        let tracee = &self.tracees[&thread];
        let space = self.spaces.get_mut(&tracee.space).expect("a space lasts as long as its tasks");
        let judges = if tracee.space == LAUNCHER_SPACE { &mut [] } else { &mut self.judges[..] };
        (Task { id: tracee.id, space, events: &mut self.events, position, discards_signal: false }, judges)
    }

    fn tracee(&mut self, thread: i32) -> &mut Tracee {
        self.tracees.get_mut(&thread).expect("only known threads are dispatched")
    }
}

/// What a stopped task does next.
enum Next {
    Run,
    Deliver(i32),
    StayStopped,
    /// It must die of this fault, which it cannot while it is traced.
    DieOf(i32),
}
