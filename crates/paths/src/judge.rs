//! The gate's judge for `bailey run --paths`. It stands in front of the recorder, and passes everything on to it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gate::{Birth, BirthKind, Call, Judge, Signal, SpaceId, Stop, Sysno, Task, TaskId, Verdict};
use graph::{Exit, Targets};
use rewrite::{EdgeKind, Event, Recorder, Trap};

use crate::libraries::{Layout, Libraries};
use crate::report::Finding;
use crate::trace::Translator;
use crate::{BadStep, Checker, Fault, Step};

/// The most calls to libraries that are remembered for one address space. A full set is emptied.
const MOST_LIBRARY_CALLS: usize = 1 << 14;

pub struct Settings {
    /// How many events a check looks at.
    pub length: usize,
    /// The system calls before which a path is checked.
    pub calls: Vec<Sysno>,
    /// Whether to count the targets of each edge, which only `--stats` needs.
    pub counts_targets: bool,
}

pub struct PathJudge {
    settings: Settings,
    recorder: Recorder,
    checker: Checker,
    libraries: Libraries,
    spaces: HashMap<SpaceId, Space>,
}

#[derive(Clone, Default)]
struct Space {
    /// Known once recorded code has run, when the loader has mapped all that the program needs.
    layout: Option<Rc<Layout>>,
    /// The two ends of each call to a library that has passed.
    good_calls: HashSet<(u64, u64)>,
    /// How many signals have been delivered and not returned from. It is not by thread: a handler may end on another
    /// one.
    open_signals: u64,
}

impl Settings {
    /// All that the gate must hold.
    pub fn held_calls(&self) -> Vec<Sysno> {
        [self.calls.clone(), Recorder::calls()].concat()
    }
}

impl PathJudge {
    pub fn new(settings: Settings, recorder: Recorder) -> Self {
        let checker = Checker::new(settings.counts_targets);
        let (libraries, spaces) = Default::default();
        Self { settings, recorder, checker, libraries, spaces }
    }

    /// Checks the path up to a held call, or else as far as it goes.
    fn check(&mut self, task: &Task, call: Option<&Call>) -> Result<(), Stop> {
        let space = task.space().id();
        let mut events = self.recorder.path(task, self.settings.length)?;
        if events.is_empty() {
            // Only the loader has run, or a thread that belongs to a library.
            return Ok(());
        }
        let recorder = &self.recorder;
        let mut translator = Translator { recorder, checker: &mut self.checker, space };
        let mut steps = translator.steps(&mut events);
        if let Some(call) = call {
            let instruction = recorder.original(space, call.instruction_pointer.wrapping_sub(2));
            steps.push(Step::SystemCall { at: translator.target(instruction) });
        }
        let verdict = self.checker.check(&steps).and_then(|()| self.check_library_calls(task, &events, &steps));
        verdict.map_err(|BadStep { index, fault }| {
            // A file's addresses all move by the same distance.
            let expected = fault.expected().and_then(|expected| {
                steps.iter().zip(&events).find_map(|pair| match pair {
                    (
                        Step::Edge { from: spot, .. },
                        Event::Edge { kind: EdgeKind::Call | EdgeKind::IndirectCall | EdgeKind::Jump, from, .. },
                    ) if spot.file == expected.file => {
                        Some(from.wrapping_sub(spot.address).wrapping_add(expected.address))
                    }
                    _ => None,
                })
            });
            Finding { fault, expected, events: &events, index, call }.report(task, &self.recorder).into()
        })
    }

    /// Checks where calls into unrecorded libraries landed. Steps leave those addresses out, so that a path's verdict
    /// holds for every process.
    fn check_library_calls(&mut self, task: &Task, events: &[Event], steps: &[Step]) -> Result<(), BadStep> {
        let space = self.spaces.entry(task.space().id()).or_default();
        let layout = space.layout.get_or_insert_with(|| Rc::new(Layout::new(&task.mappings().unwrap_or_default())));
        if space.good_calls.len() >= MOST_LIBRARY_CALLS {
            space.good_calls.clear();
        }
        for (index, (&event, &step)) in events.iter().zip(steps).enumerate() {
            let Event::Edge { kind: EdgeKind::IndirectCall | EdgeKind::Jump, from, to } = event else { continue };
            let Step::Edge { from: spot, to: None, .. } = step else { continue };
            if space.good_calls.contains(&(from, to)) {
                continue;
            }
            let code = &self.checker.graph(spot.file).code;
            let block = code.block_ending_at(spot.address);
            if let Some(block) = block.filter(|&block| code.blocks[block].exit != Exit::JumpIndirect(Targets::Nonlocal))
            {
                let import = code.import_of(block).map(|import| import.name.as_str());
                self.libraries.check(task, layout, to, import).map_err(|fault| BadStep { index, fault })?;
            }
            space.good_calls.insert((from, to));
        }
        Ok(())
    }

    /// Checks `rt_sigreturn`, since a forged signal frame would set every register at once.
    fn check_signal_return(&mut self, task: &Task, call: &Call) -> Result<(), Stop> {
        let space = self.spaces.entry(task.space().id()).or_default();
        if let Some(left) = space.open_signals.checked_sub(1) {
            space.open_signals = left;
            return Ok(());
        }
        let events = &self.recorder.path(task, self.settings.length)?;
        let finding = Finding { fault: Fault::NoSignal, expected: None, events, index: events.len(), call: Some(call) };
        Err(finding.report(task, &self.recorder).into())
    }

    /// Reports an edge that was stopped before it could be recorded.
    fn refuse_edge(&mut self, task: &Task, fault: Fault, edge: Event, expected: Option<u64>) -> Result<(), Stop> {
        let mut events = self.recorder.path(task, self.settings.length)?;
        events.push(edge);
        let finding = Finding { fault, expected, events: &events, index: events.len() - 1, call: None };
        Err(finding.report(task, &self.recorder).into())
    }
}

impl Judge for PathJudge {
    fn started(&mut self, task: &mut Task) -> Result<(), Stop> {
        self.recorder.started(task)
    }

    fn born(&mut self, task: &mut Task, birth: &Birth) -> Result<(), Stop> {
        if let (BirthKind::Fork, Some(parent)) = (birth.kind, self.spaces.get(&birth.parent_space)) {
            self.spaces.insert(task.space().id(), parent.clone());
        }
        self.recorder.born(task, birth)
    }

    fn call(&mut self, task: &mut Task, call: &Call) -> Result<Verdict, Stop> {
        if !self.recorder.records(task) {
            return Ok(Verdict::Allow);
        }
        // A call of another ABI is treated as sensitive, whatever its number.
        if call.sysno().is_none_or(|number| self.settings.calls.contains(&number)) {
            self.check(task, Some(call))?;
        }
        if call.sysno() == Some(Sysno::rt_sigreturn) {
            self.check_signal_return(task, call)?;
        }
        self.recorder.call(task, call)
    }

    fn returned(&mut self, task: &mut Task, call: &Call, result: i64) -> Result<(), Stop> {
        self.recorder.returned(task, call, result)
    }

    fn signal(&mut self, task: &mut Task, signal: &Signal) -> Result<(), Stop> {
        if !self.recorder.records(task) {
            return Ok(());
        }
        self.recorder.signal(task, signal)?;
        if self.recorder.take_handler_entry() {
            self.spaces.entry(task.space().id()).or_default().open_signals += 1;
        }
        match self.recorder.take_trap() {
            Some(Trap::Diverted { from, to, expected }) => {
                let edge = Event::Edge { kind: EdgeKind::Return, from, to };
                self.refuse_edge(task, Fault::WrongReturn { expected: None }, edge, expected)
            }
            Some(Trap::LongJump { from, to }) => {
                self.refuse_edge(task, Fault::WrongLongJump, Event::Edge { kind: EdgeKind::Jump, from, to }, None)
            }
            // Checked at once, before later events can push the stray arrival out of the ring.
            Some(Trap::Stray) => self.check(task, None),
            None => Ok(()),
        }
    }

    fn task_ended(&mut self, task: TaskId, space: SpaceId) {
        self.recorder.task_ended(task, space);
    }

    fn space_ended(&mut self, space: SpaceId) -> Result<(), Stop> {
        self.spaces.remove(&space);
        self.recorder.space_ended(space)
    }

    fn warnings(&mut self) -> Vec<String> {
        self.recorder.warnings()
    }

    fn stats(&mut self) -> Vec<(&'static str, String)> {
        self.recorder.stats().into_iter().chain(self.checker.stats()).collect()
    }
}
