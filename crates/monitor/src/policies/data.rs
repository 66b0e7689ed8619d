//! The monitor's own records of checked data: a value and a state for each byte, as in runtime/records/data_table.h.

use std::sync::Arc;

use protocol::{Bytes, DataChange, DataCheck, Event, Span};

use super::{Mismatch, Objection, Policy, Ruling, Value};
use crate::table::{Budget, Table};

const NONE: u8 = 0;
const DEFINED: u8 = abi::hardened::DATA_DEFINED.to_le_bytes()[0];
const FRESH: u8 = 2;
/// The state of a byte that is entrusted to one call. Each further call adds one. At 255 the count saturates, and the
/// byte stays entrusted.
const ENTRUSTED: u8 = 3;

const EACH_BYTE: u64 = u64::MAX / 0xff;

pub struct Data {
    values: Table,
    states: Table,
}

impl Data {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { values: Table::new(budget), states: Table::new(budget) }
    }

    fn change_states(&mut self, address: u64, size: u8, change: impl Fn(u8) -> u8) -> Ruling {
        let states = self.states.read(address, size).to_le_bytes().map(change);
        Ok(self.states.write(address, size, u64::from_le_bytes(states))?)
    }

    #[inline(never)]
    fn change(&mut self, change: DataChange, data: Bytes) -> Ruling {
        let counted = EACH_BYTE * u64::from(data.bits);
        let kept = self.values.read(data.address, data.size) & !counted;
        self.values.write(data.address, data.size, kept | (data.value & counted))?;
        self.change_states(data.address, data.size, |state| match (change, state) {
            (DataChange::Begin, _) => FRESH,
            (DataChange::Define, _) | (DataChange::Store, ..ENTRUSTED) | (DataChange::TakeBack, ENTRUSTED) => DEFINED,
            (DataChange::Store, _) | (DataChange::TakeBack, ..ENTRUSTED | u8::MAX) => state,
            (DataChange::TakeBack, _) => state - 1,
        })
    }

    #[inline(never)]
    fn entrust(&mut self, span: Span) -> Ruling {
        let end = span.address + span.size;
        (span.address..end).step_by(8).try_for_each(|address| {
            let size = u8::try_from(end - address).unwrap_or(u8::MAX).min(8);
            self.change_states(address, size, |state| state.saturating_add(1).max(ENTRUSTED))
        })
    }

    #[inline(never)]
    fn check(&self, check: DataCheck, seen: Bytes) -> Ruling {
        let counted = EACH_BYTE * u64::from(seen.bits);
        let (own, found) = (self.values.read(seen.address, seen.size) & counted, seen.value & counted);
        if own == found && check != DataCheck::Source {
            return Ok(());
        }
        let states = self.states.read(seen.address, seen.size).to_le_bytes();
        let passes = |index: usize| {
            let (expected, byte) = (own.to_le_bytes()[index], found.to_le_bytes()[index]);
            match (states[index], check) {
                (ENTRUSTED.., _) | (NONE, DataCheck::Partial) => true,
                (NONE, DataCheck::Source) => false,
                (FRESH, DataCheck::Whole | DataCheck::Partial) => byte == expected || byte == 0,
                _ => byte == expected,
            }
        };
        let Some(damaged) = (0..seen.size.into()).find(|&index| !passes(index)) else { return Ok(()) };
        let expected = match states[damaged] {
            NONE => Value::Words("nothing: the program has no value stored here"),
            _ => Value::Number(own),
        };
        let mismatch = Mismatch { slot: seen.address, expected, found: Value::Number(found) };
        Err(Objection::to_slot("data", "the monitor found it overwritten, with its record, before a read", mismatch))
    }
}

impl Policy for Data {
    #[inline(always)]
    fn judge(&mut self, event: Event) -> Ruling {
        match event {
            Event::ChangeData(change, data) => self.change(change, data),
            Event::EntrustData(span) => self.entrust(span),
            Event::ForgetData(span) => Ok(self.values.clear(span).and(self.states.clear(span))?),
            Event::CheckData(check, seen) => self.check(check, seen),
            _ => Ok(()),
        }
    }

    fn fork(&mut self) -> Self {
        Self { values: self.values.fork(), states: self.states.fork() }
    }
}
