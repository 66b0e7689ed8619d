//! Adds up what the units built with `-fbailey-private` say about themselves. runtime/abi/private.h defines their marks.

use binary::{Elf, Location};
use serde::Deserialize;

use super::report::PrivateCode;
use super::{Error, marks};

const UNITS_SECTION: &str = "bailey_private_units";
const UNIT_SIZE: usize = 40;
const SUMMARY_SECTION: &str = ".bailey.private";
const PREFIX_MAGIC: [u8; 8] = 0xcc9d_17a7_e5b1_f40f_u64.to_le_bytes();

#[derive(Default, Deserialize)]
#[serde(default)]
struct UnitSummary {
    source: String,
    functions: u32,
    trusted: Vec<String>,
}

pub fn units(file: &Elf) -> usize {
    file.sections_named(UNITS_SECTION).map(|table| table.len() / UNIT_SIZE).sum()
}

pub fn is_confined_function(file: &Elf, start: Location) -> bool {
    let before = start.offset_by(-8).and_then(|magic| file.bytes_at(magic));
    before.is_some_and(|bytes| bytes.starts_with(&PREFIX_MAGIC))
}

impl PrivateCode {
    /// Adds a file, or one member of an archive.
    pub(super) fn add(&mut self, file: &Elf) -> Result<(), Error> {
        self.units += units(file);
        for unit in marks::summaries_in::<UnitSummary>(file, SUMMARY_SECTION)? {
            self.summarised_units += 1;
            self.sources.insert(unit.source);
            self.functions += u64::from(unit.functions);
            self.trusted_functions.extend(unit.trusted);
        }
        Ok(())
    }
}
