//! Checks that the machine code of `-fbailey-private` cannot move private data to a public place.
//! See docs/reference/verify.md.
//!
//! It shares only the numbers in runtime/abi/ with the compiler, and rejects whatever it cannot show to be safe.

mod calls;
mod contract;
mod declared;
mod frame;
mod function;
mod image;
mod integer;
mod lanes;
mod portal;
mod range;
mod reason;
mod sequences;
mod state;
mod step;
mod value;
mod vector;
mod x87;

use std::collections::{BTreeMap, BTreeSet};

use binary::{Elf, Kind, Location, Relocation};
use contract::{PREFIX_BYTES, RUNTIME_PREFIX};
use function::Function;
use image::Image;
pub use reason::Reason;

/// Why there is no verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] binary::Error),
    #[error("it is an object file; verify the linked program or library")]
    NotLinked,
}

/// A function's name, for messages. It comes from the file, so it can hold any bytes, and no verdict depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name<'data> {
    /// Empty if the file does not say.
    pub text: &'data [u8],
    /// None if it is in another file.
    pub entry: Option<u64>,
}

#[derive(Debug)]
pub struct Rejection<'data> {
    /// The function and the instruction, unless it is about the whole file.
    pub place: Option<(Name<'data>, u64)>,
    pub reason: Reason,
}

#[derive(Debug, Default)]
pub struct Report<'data> {
    /// At most one for each function. The file is accepted if there is none.
    pub rejections: Vec<Rejection<'data>>,
    /// Portals and stubs count too.
    pub checked_functions: usize,
    /// What each portal leads to, and the prototype that it claims.
    pub trusted: BTreeSet<(Name<'data>, &'data [u8])>,
    /// The functions in other files, apart from the runtime, that are called by name.
    pub imported: BTreeSet<&'data [u8]>,
    /// The functions in the symbol table or the unwind table that have no prefix.
    pub unchecked: Vec<Name<'data>>,
    /// Each with the address of one such branch.
    pub branching_on_private: Vec<(Name<'data>, u64)>,
}

pub fn verify(bytes: &[u8]) -> Result<Report<'_>, Error> {
    let file = Elf::parse(bytes)?;
    if file.kind() == Kind::Object {
        return Err(Error::NotLinked);
    }
    let (image, symbols) = (Image::load(&file)?, symbols_of(&file)?);
    let mut report = Report::default();
    if let Err(reason) = image.check() {
        report.rejections.push(Rejection { place: None, reason });
        return Ok(report);
    }
    let name_at = |entry| {
        let text = described_name(&image, entry).or(symbols.get(&entry).copied());
        Name { text: text.unwrap_or_default(), entry: Some(entry) }
    };
    for (index, &entry) in image.entries.iter().enumerate() {
        let next_prefix = image.entries.get(index + 1).map_or(u64::MAX, |next| next.saturating_sub(PREFIX_BYTES));
        let mut function = Function::new(&image, entry..next_prefix.min(entry + image.bytes(entry).len() as u64));
        if let Err(reason) = function.check() {
            report.rejections.push(Rejection { place: Some((name_at(entry), function.address)), reason });
        }
        report.branching_on_private.extend(function.private_branch.map(|branch| (name_at(entry), branch)));
        report.trusted.extend(function.portals.values().map(|portal| match portal.function {
            Relocation::Own(entry) => (name_at(entry), portal.prototype),
            Relocation::Import(text) => (Name { text, entry: None }, portal.prototype),
            _ => (Name { text: b"", entry: None }, portal.prototype),
        }));
        report.imported.extend(sequences::import_behind(entry, &image).filter(|it| !it.starts_with(RUNTIME_PREFIX)));
    }
    report.checked_functions = image.entries.len();
    let is_code = |&entry: &u64| image.is_executable(entry) && !image.is_entry(entry);
    let unwound = file.function_starts()?.into_iter().filter_map(|start| start.distance_from(Location::Address(0)));
    let starts: BTreeSet<u64> = symbols.keys().copied().chain(unwound).collect();
    report.unchecked = starts.into_iter().filter(is_code).map(name_at).collect();
    Ok(report)
}

/// Of several names for one place, the shortest: the others are made from it.
fn symbols_of<'data>(file: &Elf<'data>) -> Result<BTreeMap<u64, &'data [u8]>, Error> {
    let mut symbols = [file.static_symbols()?, file.dynamic_symbols()?].concat();
    symbols.sort_by_key(|symbol| std::cmp::Reverse(symbol.name.len()));
    let named = symbols.iter().filter_map(|symbol| match symbol.definition? {
        Location::Address(address) => Some((address, symbol.name)),
        Location::InSection { .. } => None,
    });
    Ok(named.collect())
}

/// The name that a function's prefix leads to, which outlives `strip`.
fn described_name<'data>(image: &Image<'data>, entry: u64) -> Option<&'data [u8]> {
    let distance = i32::from_le_bytes(image.constant(entry.checked_sub(PREFIX_BYTES)?)?);
    (distance != 0 && image.is_entry(entry)).then(|| image.text(entry.wrapping_add_signed(distance.into())))
}
