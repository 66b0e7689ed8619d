//! HerQules's first example: a count of calls that the program cannot take back. See examples/call_counter.

use abi::monitor::CHANNEL_CALLS;
use protocol::Event;

use super::{Objection, Policy, Ruling, Totals, add};

pub struct CallCounter {
    calls: u64,
    limit: Option<u64>,
}

impl CallCounter {
    pub fn new(limit: Option<u64>) -> Self {
        Self { calls: 0, limit }
    }
}

impl Policy for CallCounter {
    #[inline(always)]
    fn judge(&mut self, event: Event) -> Ruling {
        let Event::Message { channel: CHANNEL_CALLS, value } = event else { return Ok(()) };
        self.calls = self.calls.saturating_add(value);
        match self.limit {
            Some(limit) if self.calls > limit => Err(Objection::new("policy", format!("more than {limit} calls"))),
            _ => Ok(()),
        }
    }

    fn fork(&mut self) -> Self {
        Self::new(self.limit)
    }

    fn add_to(&self, totals: &mut Totals) {
        add(totals, "counted calls", self.calls);
    }
}
