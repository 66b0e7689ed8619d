//! A thread's recorded events, turned into steps that are the same wherever its files are loaded.

use gate::SpaceId;
use rewrite::{EdgeKind, Event, Recorder};

use crate::{Checker, Spot, Step, Target};

pub struct Translator<'a> {
    pub recorder: &'a Recorder,
    pub checker: &'a mut Checker,
    pub space: SpaceId,
}

impl Translator<'_> {
    /// Gives one step for each event. The oldest events are dropped if they can no longer be placed.
    pub fn steps(&mut self, events: &mut Vec<Event>) -> Vec<Step> {
        events.retain(|event| !matches!(*event, Event::Arrival { to } if self.is_in_restorer(to)));
        // Nothing can be said of a library that has been closed, or of how the path led through it.
        let mut steps: Vec<_> = events.iter().rev().map_while(|&event| self.step(event)).collect();
        steps.reverse();
        events.drain(..events.len() - steps.len());
        steps
    }

    /// A static program's signal restorer counts as outside the recorded files, as a dynamic program's is.
    pub fn target(&mut self, address: u64) -> Target {
        self.spot(address).filter(|spot| !self.checker.graph(spot.file).is_in_restorer(spot.address))
    }

    fn step(&mut self, event: Event) -> Option<Step> {
        Some(match event {
            Event::Edge { kind, from, to } => {
                let from = self.spot(from)?;
                Step::Edge { kind, from, to: if kind == EdgeKind::Return { self.target(to) } else { self.spot(to) } }
            }
            Event::Arrival { to } => Step::Arrival { to: self.spot(to)? },
            Event::Signal => Step::Signal,
            Event::Forged => Step::Forged,
        })
    }

    fn is_in_restorer(&mut self, address: u64) -> bool {
        self.spot(address).is_some() && self.target(address).is_none()
    }

    fn spot(&mut self, address: u64) -> Option<Spot> {
        let (module, address) = self.recorder.locate(self.space, address)?;
        Some(Spot { file: self.checker.index_of(&module), address })
    }
}
