//! A process may outlive a violation only if it was started with `on_violation=log`.

use protocol::Event;

use super::{Objection, Policy, Ruling, Totals, add};

#[derive(Clone, Copy)]
struct Options {
    is_tolerant: bool,
    key: u8,
}

#[derive(Default)]
pub struct Lifecycle {
    /// From the first `Started` event, which is sent before any of the program runs. Later ones are ignored.
    options: Option<Options>,
    tolerated: u64,
    rollbacks: u64,
}

impl Lifecycle {
    /// The protection key that the log must have, if any.
    pub fn key(&self) -> Option<u8> {
        self.options.map(|options| options.key).filter(|&key| key != 0)
    }
}

impl Policy for Lifecycle {
    #[inline(always)]
    fn judge(&mut self, event: Event) -> Ruling {
        match event {
            Event::Started { is_tolerant, key } => self.options = self.options.or(Some(Options { is_tolerant, key })),
            Event::Tolerated { .. } if self.options.is_some_and(|options| !options.is_tolerant) => {
                return Err(Objection::new("log", "the process went on after a violation, without on_violation=log"));
            }
            Event::Tolerated { .. } => self.tolerated += 1,
            Event::RolledBack { .. } => self.rollbacks += 1,
            _ => {}
        }
        Ok(())
    }

    fn fork(&mut self) -> Self {
        Self { options: self.options, ..Self::default() }
    }

    fn add_to(&self, totals: &mut Totals) {
        add(totals, "rollbacks", self.rollbacks);
        add(totals, "tolerated violations", self.tolerated);
    }
}
