//! Adds up what the hardened units of a file say about themselves.

use std::collections::BTreeSet;

use binary::{Elf, Location};

use super::Error;
use super::callees::Callees;
use super::marks::{self, UnitSummary};
use super::report::{Place, Protection};

pub const FOREIGN_CALL: &str = "foreign-call";
pub const UNGUARDED: &str = "none";
const LONGEST_NAME: usize = 1024;

/// Many places can share one symbol, so its name is cut to a sensible length.
pub fn bounded_name(name: &[u8]) -> String {
    String::from_utf8_lossy(name.get(..LONGEST_NAME).unwrap_or(name)).into_owned()
}

impl Protection {
    /// Adds a hardened file, or one hardened member of an archive.
    pub(super) fn add(&mut self, file: &Elf) -> Result<(), Error> {
        let versions = marks::abi_versions(file)?;
        self.units += versions.len();
        self.abi_versions.extend(versions);
        for unit in marks::summaries(file)? {
            self.add_unit(unit);
        }
        self.add_foreign_functions(file)
    }

    pub(super) fn callees(&self) -> Callees {
        Callees::new(self.relaxed.iter().filter(|place| place.reason == FOREIGN_CALL).map(|place| &place.callee[..]))
    }

    /// Draws the conclusions that need every unit.
    pub(super) fn finish(&mut self, callees: &Callees) {
        self.settle_foreign_calls(callees);
        if self.guard.keys().all(|mode| mode == UNGUARDED) {
            self.unguarded_sources.clear();
        }
    }

    /// Drops the calls that stay in hardened code, and turns the indirect ones into a count.
    fn settle_foreign_calls(&mut self, callees: &Callees) {
        let is_indirect = |place: &Place| place.reason == FOREIGN_CALL && place.callee.is_empty();
        let is_internal = |place: &Place| place.reason == FOREIGN_CALL && callees.is_hardened(&place.callee);
        self.indirect_foreign_calls = self.relaxed.iter().filter(|place| is_indirect(place)).count();
        self.relaxed.retain(|place| !is_indirect(place) && !is_internal(place));
    }

    fn add_unit(&mut self, unit: UnitSummary) {
        self.summarised_units += 1;
        self.returns.insert(unit.returns);
        if unit.guard == UNGUARDED {
            self.unguarded_sources.insert(unit.source);
        }
        *self.guard.entry(unit.guard).or_default() += 1;
        self.counts.functions += u64::from(unit.counts.functions);
        self.counts.split_frames += u64::from(unit.counts.split_frames);
        self.counts.checked_returns += u64::from(unit.counts.checked_returns);
        self.counts.exact_checks += u64::from(unit.counts.exact_checks);
        self.counts.relaxed_checks += u64::from(unit.counts.relaxed_checks);
        self.counts.vtable_checks += u64::from(unit.counts.vtable_checks);
        self.counts.jump_buffer_checks += u64::from(unit.counts.jump_buffer_checks);
        self.counts.data_checks += u64::from(unit.counts.data_checks);
        self.counts.guard_checks += u64::from(unit.counts.guard_checks);
        self.relaxed.extend(unit.relaxed);
        self.unprotected.extend(unit.unprotected);
    }

    fn add_foreign_functions(&mut self, file: &Elf) -> Result<(), Error> {
        let starts = file.function_starts()?;
        if starts.is_empty() {
            return Ok(());
        }
        let mut foreign: BTreeSet<Location> =
            starts.into_iter().filter(|&start| marks::is_foreign_function(file, start)).collect();
        *self.foreign_functions.get_or_insert(0) += foreign.len();
        for symbol in file.dynamic_symbols()?.into_iter().chain(file.static_symbols()?) {
            if symbol.definition.is_some_and(|start| foreign.remove(&start)) {
                self.foreign_function_names.insert(bounded_name(symbol.name));
            }
        }
        Ok(())
    }
}
