//! Adds up what the units built with `-fbailey-private` say about themselves. runtime/abi/private.h defines their marks.

use abi::private::{PRIVATE_MAGIC, PRIVATE_MAGIC_OFFSET, UNIT_BYTES};
use binary::{Elf, Location};
use serde::Deserialize;

use super::report::PrivateCode;
use super::{Error, marks};

pub const UNITS_SECTION: &str = "bailey_private_units";
const SUMMARY_SECTION: &str = ".bailey.private";

#[derive(Default, Deserialize)]
#[serde(default)]
struct UnitSummary {
    source: String,
    functions: u32,
    trusted: Vec<String>,
}

pub fn units(file: &Elf) -> usize {
    file.sections_named(UNITS_SECTION).map(|table| table.len() / abi::narrow(UNIT_BYTES) as usize).sum()
}

pub fn is_confined_function(file: &Elf, start: Location) -> bool {
    let before = start.offset_by(PRIVATE_MAGIC_OFFSET).and_then(|magic| file.bytes_at(magic));
    before.is_some_and(|bytes| bytes.starts_with(&PRIVATE_MAGIC.to_le_bytes()))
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
