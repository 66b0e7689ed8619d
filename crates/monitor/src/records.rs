//! A record for each aligned word, in two bytes as in the process: an index into a table of values.

use std::sync::Arc;

use protocol::Span;

use crate::table::{Budget, OverBudget, Table};

const WORD: u8 = 8;
const INDEX: u8 = 2;
/// Few enough that each process can have its own without their counting against the budget.
const VALUES: u64 = 4096;
const PROBES: u64 = 4;
/// The index of a value that found no place, and is kept whole instead.
const WIDE: u64 = 0xffff;

pub struct Records {
    indices: Table,
    /// Zero where an entry is free. Index 0 has none, and means no record.
    values: Arc<[u64]>,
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
        Self { indices: Table::new(budget), values: (0..=VALUES).map(|_| 0).collect(), wide: Table::new(budget) }
    }

    pub fn fork(&mut self) -> Self {
        Self { indices: self.indices.fork(), values: Arc::clone(&self.values), wide: self.wide.fork() }
    }

    #[inline(always)]
    pub fn read(&self, address: u64) -> u64 {
        self.value_at(self.indices.read(place_of(address), INDEX))
            .unwrap_or_else(|| self.wide.read(word_of(address), WORD))
    }

    #[inline(always)]
    pub fn write(&mut self, address: u64, value: u64) -> Result<(), OverBudget> {
        let index = self.index_for(value);
        if index == WIDE {
            self.wide.write(word_of(address), WORD, value)?;
        }
        self.indices.write(place_of(address), INDEX, index)
    }

    /// The span's ends are rounded down to words.
    pub fn clear(&mut self, span: Span) -> Result<(), OverBudget> {
        let (start, end) = (span.address, span.address + span.size);
        self.indices.clear(Span { address: place_of(start), size: place_of(end) - place_of(start) })?;
        self.wide.clear(Span { address: word_of(start), size: word_of(end) - word_of(start) })
    }

    #[inline(always)]
    fn value_at(&self, index: u64) -> Option<u64> {
        self.values.get(usize::try_from(index).ok()?).copied()
    }

    #[inline(always)]
    fn index_for(&mut self, value: u64) -> u64 {
        if value == 0 {
            return 0;
        }
        let hash = value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        for index in (hash..hash + PROBES).map(|probe| 1 + probe % VALUES) {
            match self.value_at(index) {
                Some(0) => return self.take(index, value),
                found if found == Some(value) => return index,
                _ => {}
            }
        }
        WIDE
    }

    #[cold]
    fn take(&mut self, index: u64, value: u64) -> u64 {
        let Ok(place) = usize::try_from(index) else { return WIDE };
        Arc::make_mut(&mut self.values)[place] = value;
        index
    }
}
