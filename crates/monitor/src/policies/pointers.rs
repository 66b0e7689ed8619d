//! The monitor's own records of slots. The process compares each value with its record; this compares each record that
//! the process relied on with what the program really stored.

use std::sync::Arc;

use abi::hardened::{RECORD_NULL, RECORD_RELAXED};
use protocol::{Bytes, Check, Event};

use super::{Mismatch, Objection, Policy, Ruling, Value};
use crate::records::Records;
use crate::table::{Budget, Table};

pub struct Pointers {
    records: Records,
    returns: Table,
}

impl Pointers {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { records: Records::new(budget), returns: Table::new(budget) }
    }
}

impl Policy for Pointers {
    #[inline(always)]
    fn judge(&mut self, event: Event) -> Ruling {
        match event {
            Event::Value { index, value } => self.records.add_value(index, value)?,
            Event::Define { word, index } => self.records.write(word, index)?,
            Event::DefineWide(record) => self.records.write_wide(record.address, record.value)?,
            Event::DefineReturn(record) => self.returns.write(record.address, record.size, record.value)?,
            Event::Forget(span) => {
                self.records.clear(span)?;
                self.returns.clear(span)?;
            }
            Event::Check(check, seen) => {
                let own = match check {
                    Check::Return => self.returns.read(seen.address, seen.size),
                    _ => self.records.read(seen.address),
                };
                if own != seen.value {
                    return Err(objection(check, seen, own));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn fork(&mut self) -> Self {
        Self { records: self.records.fork(), returns: self.returns.fork() }
    }
}

#[cold]
fn objection(check: Check, seen: Bytes, own: u64) -> Box<Objection> {
    let kind = match check {
        Check::Function | Check::Vtable if own == 0 => "stale-pointer",
        Check::Function => "function-pointer",
        Check::Vtable => "vtable",
        Check::Return => "return-address",
        Check::JumpBuffer => "jump-buffer",
    };
    let describe = |record| match record {
        0 => Value::Words("nothing: the program has stored no value here"),
        RECORD_NULL => Value::Words("null"),
        RECORD_RELAXED => Value::Words("any function whose address is taken"),
        address => Value::Address(address),
    };
    let mismatch = Mismatch { slot: seen.address, expected: describe(own), found: describe(seen.value) };
    Objection::to_slot(kind, "the monitor found its record overwritten", mismatch)
}
