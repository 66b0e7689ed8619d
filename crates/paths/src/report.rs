//! The `path` report: the path, with its bad edge marked.

use std::collections::HashMap;

use binary::Elf;
use gate::{Call, Place, Report, Task};
use rewrite::{EdgeKind, Event, Recorder};

use crate::Fault;

const MARK: &str = "  <-- bad edge";

/// Addresses are those of the process.
pub struct Finding<'a> {
    pub fault: Fault,
    pub expected: Option<u64>,
    pub events: &'a [Event],
    /// The index of the bad event. One past the last stands for the way to the system call.
    pub index: usize,
    /// None if the edge was caught as it was taken.
    pub call: Option<&'a Call>,
}

impl Finding<'_> {
    pub fn report(&self, task: &Task, recorder: &Recorder) -> Report {
        let mut known = HashMap::new();
        let mut name_of = |address| known.entry(address).or_insert_with(|| place_of(task, recorder, address)).clone();
        let mut edges: Vec<_> = self.events.iter().map(|&event| edge_of(event)).collect();
        let instruction = |call: &Call| recorder.original(task.space().id(), call.instruction_pointer.wrapping_sub(2));
        edges.extend(self.call.map(|call| ("syscall", Some(instruction(call)), None)));

        let mut report = Report::new("path", self.fault.description());
        let (_, from, to) = edges[self.index];
        if let Some(address) = from.or(to) {
            report = report.at(name_of(address));
        }
        let moment = self.call.map_or("as the edge was taken".to_owned(), |call| format!("before {}", call.name()));
        report = report.field("stopped", moment);
        for (name, address) in [("expected", self.expected), ("found", to)] {
            if let Some(address) = address {
                report = report.field(name, name_of(address));
            }
        }
        let lines = edges.iter().enumerate().map(|(index, &(kind, from, to))| {
            let ends: Vec<_> = from.into_iter().chain(to).map(|address| name_of(address).to_string()).collect();
            let mark = if index == self.index { MARK } else { "" };
            format!("{kind:<7} {}{mark}", ends.join(" -> ")).trim_end().to_owned()
        });
        report.list("path", lines).json_field("bad_edge", self.index)
    }
}

fn edge_of(event: Event) -> (&'static str, Option<u64>, Option<u64>) {
    match event {
        Event::Edge { kind: EdgeKind::Call, from, to } => ("call", Some(from), Some(to)),
        Event::Edge { kind: EdgeKind::IndirectCall, from, to } => ("call*", Some(from), Some(to)),
        Event::Edge { kind: EdgeKind::Jump, from, to } => ("jump*", Some(from), Some(to)),
        Event::Edge { kind: EdgeKind::Return, from, to } => ("return", Some(from), Some(to)),
        Event::Edge { kind: EdgeKind::Switch, from, to } => ("switch", Some(from), Some(to)),
        Event::Arrival { to } => ("arrive", None, Some(to)),
        Event::Signal => ("signal", None, None),
        Event::Forged => ("forged", None, None),
    }
}

fn place_of(task: &Task, recorder: &Recorder, address: u64) -> Place {
    // A process that has changed its user may hide its mappings, but the recorded files are known without them.
    let in_recorded_file = || {
        let (module, address) = recorder.locate(task.space().id(), address)?;
        let bytes = binary::read_file(&module.path).ok()?;
        Some(Place::in_file(&module.path, &Elf::parse(&bytes).ok()?, address))
    };
    in_recorded_file().unwrap_or_else(|| task.place_of(address))
}
