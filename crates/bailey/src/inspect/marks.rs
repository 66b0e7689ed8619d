//! The marks that the plugin leaves in a file: a note and a summary for each unit, and a prefix for each function.
//! runtime/abi/hardened.h defines the note and the prefix.

use abi::hardened::{NOTE_NAME, NOTE_UNIT, PREFIX_BYTES, PREFIX_MAGIC_HIGH, PREFIX_MAGIC_LOW};
use binary::{Elf, Error, Location};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::private;
use super::report::{Counts, Place, Status};

const SUMMARY_SECTION: &str = ".bailey.summary";
const SUMMARY_FORMAT: u32 = 1;
const PREFIX_MAGIC: [u8; 8] = (PREFIX_MAGIC_HIGH << 32 | PREFIX_MAGIC_LOW).to_le_bytes();
/// `wrpkru`, then a no-op whose displacement spells a tag.
const RUNTIME_KEY_SWITCH: &[u8] = b"\x0f\x01\xef\x0f\x1f\x80BKEY";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct UnitSummary {
    pub source: String,
    pub returns: String,
    pub guard: String,
    #[serde(flatten)]
    pub counts: Counts<u32>,
    pub relaxed: Vec<Place>,
    pub unprotected: Vec<Place>,
}

pub fn status(file: &Elf) -> Result<Status, Error> {
    let soname = file.dynamic().and_then(|dynamic| dynamic.soname).unwrap_or_default();
    let is_named =
        |name: &[u8]| soname.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"."));
    Ok(if is_named(b"libbailey.so") || is_named(b"libbailey-private.so") {
        Status::Runtime
    } else if !abi_versions(file)?.is_empty() {
        Status::Hardened
    } else if private::units(file) > 0 {
        Status::Confined
    } else {
        Status::Unprotected
    })
}

/// One for each hardened translation unit.
pub fn abi_versions(file: &Elf) -> Result<Vec<u32>, Error> {
    let version = |note: &[u8]| note.first_chunk().copied().map(u32::from_le_bytes);
    let versions = file.notes(NOTE_NAME, abi::narrow(NOTE_UNIT))?.into_iter().map(version).collect::<Option<_>>();
    versions.ok_or(Error::Damaged("a Bailey note is cut short"))
}

pub fn summaries(file: &Elf) -> Result<Vec<UnitSummary>, super::Error> {
    let units: Vec<UnitSummary> = summaries_in(file, SUMMARY_SECTION)?;
    if units.iter().any(|unit| unit.guard.is_empty()) { Err(super::Error::IncompleteSummary) } else { Ok(units) }
}

pub fn summaries_in<Summary: DeserializeOwned>(
    file: &Elf,
    section: &'static str,
) -> Result<Vec<Summary>, super::Error> {
    // The linker may pad between the units' lines.
    let lines = file.sections_named(section).flat_map(|text| text.split(|&byte| byte == b'\n' || byte == 0));
    lines.filter(|line| !line.is_empty()).map(|line| parse_summary(line, section)).collect()
}

fn parse_summary<Summary: DeserializeOwned>(line: &[u8], section: &'static str) -> Result<Summary, super::Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    // A source file's name need not be UTF-8.
    let line = String::from_utf8_lossy(line);
    match serde_json::from_str::<Versioned>(&line).map_err(|_| super::Error::DamagedSummary(section))?.format {
        SUMMARY_FORMAT => serde_json::from_str(&line).map_err(|_| super::Error::DamagedSummary(section)),
        format => Err(super::Error::UnknownSummaryFormat(format)),
    }
}

/// The runtime tags its own writes to the keys, since nothing else would tell them apart in a stripped static program.
pub fn is_runtime_key_switch(file: &Elf, location: Location) -> bool {
    file.bytes_at(location).is_some_and(|bytes| bytes.starts_with(RUNTIME_KEY_SWITCH))
}

pub fn is_hardened_function(file: &Elf, start: Location) -> bool {
    prefix(file, start).is_some()
}

/// Whether it was built without Bailey.
pub fn is_foreign_function(file: &Elf, start: Location) -> bool {
    !is_hardened_function(file, start) && !private::is_confined_function(file, start)
}

/// A hardened function carries "name (file:line)" for reports, and that survives stripping. For linked files only.
pub fn hardened_function_name<'data>(file: &Elf<'data>, start: Location) -> Option<&'data [u8]> {
    let distance = i32::from_le_bytes(*prefix(file, start)?.first_chunk()?);
    let label = file.string_at(start.offset_by(distance.into())?)?;
    Some(label.windows(2).position(|pair| pair == b" (").map_or(label, |end| &label[..end]))
}

fn prefix<'data>(file: &Elf<'data>, start: Location) -> Option<&'data [u8]> {
    let size = abi::narrow(PREFIX_BYTES);
    let bytes = file.bytes_at(start.offset_by(-i64::from(size))?)?.get(..size as usize)?;
    bytes.ends_with(&PREFIX_MAGIC).then_some(bytes)
}
