//! A record for each aligned word, in two bytes as in the process: an index into a table of values.

use std::sync::Arc;

use abi::hardened::{HOME_BIAS, HOME_SHIFT, INDEX_RELAXED, RECORD_NULL, RECORD_RELAXED};
use protocol::Span;

use crate::table::{Budget, OverBudget, Table};

const WORD: u8 = 8;
const INDEX: u8 = 2;
const INDEX_NULL: u64 = HOME_BIAS >> HOME_SHIFT;
/// The index of a value that is kept whole instead.
const WIDE: u64 = 0xffff;

pub struct Records {
    indices: Table,
    values: Table,
    wide: Table,
}

#[inline(always)]
fn place_of(address: u64) -> u64 {
    address / u64::from(WORD) * u64::from(INDEX)
}

#[inline(always)]
fn word_of(address: u64) -> u64 {
    address - address % u64::from(WORD)
}

impl Records {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { indices: Table::new(budget), values: Table::new(budget), wide: Table::new(budget) }
    }

    pub fn fork(&mut self) -> Self {
        Self { indices: self.indices.fork(), values: self.values.fork(), wide: self.wide.fork() }
    }

    pub fn add_value(&mut self, index: u16, value: u64) -> Result<(), OverBudget> {
        self.values.write(u64::from(index) * u64::from(WORD), WORD, value)
    }

    #[inline(always)]
    pub fn read(&self, address: u64) -> u64 {
        match self.indices.read(place_of(address), INDEX) {
            0 => 0,
            INDEX_NULL => RECORD_NULL,
            INDEX_RELAXED => RECORD_RELAXED,
            WIDE => self.wide.read(word_of(address), WORD),
            index => self.values.read(index * u64::from(WORD), WORD),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, address: u64, index: u16) -> Result<(), OverBudget> {
        self.indices.write(place_of(address), INDEX, index.into())
    }

    #[inline(always)]
    pub fn write_wide(&mut self, address: u64, value: u64) -> Result<(), OverBudget> {
        self.wide.write(word_of(address), WORD, value)?;
        self.indices.write(place_of(address), INDEX, WIDE)
    }

    /// The span's ends are rounded down to words.
    pub fn clear(&mut self, span: Span) -> Result<(), OverBudget> {
        let (start, end) = (span.address, span.address + span.size);
        self.indices.clear(Span { address: place_of(start), size: place_of(end) - place_of(start) })?;
        self.wide.clear(Span { address: word_of(start), size: word_of(end) - word_of(start) })
    }
}
