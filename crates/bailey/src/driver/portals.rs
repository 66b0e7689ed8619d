//! After a link in private mode: finds calls from untrusted code to functions that have no labels and no portal.

use std::path::Path;

use abi::private::{IMPORT_BYTES, UNIT_BYTES, UNIT_IMPORT_COUNT, UNIT_IMPORTS};
use binary::{Elf, LibraryWalk, Location, Memory, Relocation, SearchPaths};

use crate::inspect::private::{UNITS_SECTION, is_confined_function};

const WORD: u64 = 8;
const IS_UNTRUSTED_FUNCTION: u64 = 1;

/// The first such function's name. One in a library that cannot be found now is left for the check at start-up.
pub fn first_missing(path: &Path) -> Result<Option<Vec<u8>>, binary::Error> {
    let bytes = binary::read_file(path)?;
    let file = Elf::parse(&bytes)?;
    let mut elsewhere = Vec::new();
    for (name, target) in function_imports(&file, &file.memory()?) {
        match target {
            Relocation::Own(entry) if !is_confined_function(&file, Location::Address(entry)) => {
                return Ok(Some(name.to_vec()));
            }
            Relocation::Import(symbol) if !symbol.starts_with(b"__bailey_") => elsewhere.push(symbol),
            _ => {}
        }
    }
    let search_paths = SearchPaths::of_this_machine();
    for library in LibraryWalk::new(path, &file, &search_paths) {
        // A library that is missing may be the first to define any of them.
        let Some((_, Ok(contents))) = library.found.filter(|_| !elsewhere.is_empty()) else { break };
        let library = Elf::parse(&contents)?;
        for symbol in library.dynamic_symbols()? {
            let Some(entry) = symbol.definition.filter(|_| elsewhere.contains(&symbol.name)) else { continue };
            if !is_confined_function(&library, entry) {
                return Ok(Some(symbol.name.to_vec()));
            }
            elsewhere.retain(|name| *name != symbol.name);
        }
    }
    Ok(None)
}

fn function_imports<'data>(file: &Elf<'data>, memory: &Memory<'data>) -> Vec<(&'data [u8], Relocation<'data>)> {
    let number = |address| Some(u64::from_le_bytes(*file.bytes_at(Location::Address(address))?.first_chunk()?));
    let pointer = |address| {
        let index = memory.relocations.binary_search_by_key(&address, |&(slot, _)| slot).ok()?;
        Some(memory.relocations[index].1)
    };
    let own = |address| if let Relocation::Own(target) = pointer(address)? { Some(target) } else { None };
    let units = file.section_addresses(UNITS_SECTION).unwrap_or(0..0).step_by(abi::narrow(UNIT_BYTES) as usize);
    units
        .filter_map(|unit| Some((own(unit + UNIT_IMPORTS)?, number(unit + UNIT_IMPORT_COUNT)?)))
        .flat_map(|(first, count)| (0..count).map(move |index| first + index * IMPORT_BYTES))
        .filter(|import| number(import + 2 * WORD) == Some(IS_UNTRUSTED_FUNCTION))
        .filter_map(|import| Some((file.string_at(Location::Address(own(import + WORD)?))?, pointer(import)?)))
        .collect()
}
