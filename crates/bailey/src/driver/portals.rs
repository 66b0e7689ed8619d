//! After a link in private mode: finds calls from untrusted code to functions that have no labels and no portal.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use abi::private::{IMPORT_BYTES, UNIT_BYTES, UNIT_IMPORT_COUNT, UNIT_IMPORTS};
use binary::{Elf, Location, Memory, Relocation};

use crate::inspect::private::{UNITS_SECTION, is_confined_function};

const WORD: u64 = 8;
const IS_UNTRUSTED_FUNCTION: u64 = 1;

/// The first such function's name. `inputs` is the linker's rule for `make`, which ends with a target for each file
/// that it read. A function in none of those is left for the check at start-up.
pub fn first_missing(path: &Path, inputs: &[u8]) -> Result<Option<Vec<u8>>, binary::Error> {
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
    let targets = inputs.split(|&byte| byte == b'\n').filter_map(|line| line.strip_suffix(b":"));
    for target in targets {
        if elsewhere.is_empty() {
            break;
        }
        // Some are scripts, archives or objects, and the compiler's own are gone by now.
        let Ok(contents) = binary::read_file(Path::new(OsStr::from_bytes(target))) else { continue };
        let Ok(library) = Elf::parse(&contents) else { continue };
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
