//! After a link: finds calls from untrusted code to functions that have no labels and no portal.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use abi::private::{IMPORT_BYTES, UNIT_BYTES, UNIT_IMPORT_COUNT, UNIT_IMPORTS};
use binary::{Elf, Glance, Location, Memory, Relocation};

use super::linker_files::LinkerFiles;
use crate::inspect::private::{UNITS_SECTION, is_confined_function};

const PUBLIC_LIBC: &[u8] = b"__bailey_public_";
const WORD: u64 = 8;
const IS_UNTRUSTED_FUNCTION: u64 = 1;

/// The first such function's name, among those that the output or a library that it needs calls. A function that is
/// in no file of the link is left for the check at start-up.
pub fn first_missing(files: &LinkerFiles) -> Result<Option<Vec<u8>>, binary::Error> {
    // Others are scripts, archives or objects. A link with no untrusted code costs only a look at their headers.
    let is_library = |path: &&PathBuf| Glance::at(path).is_shared();
    let has_units = |path: &&PathBuf| Glance::at(path).has_section(UNITS_SECTION);
    let mut paths = vec![&files.output];
    for library in files.inputs.iter().filter(is_library) {
        if !paths.contains(&library) {
            paths.push(library);
        }
    }
    // The output may be a device.
    if !files.output.is_file() || !paths.iter().any(has_units) {
        return Ok(None);
    }
    let contents = paths.iter().map(|path| binary::read_file(path)).collect::<Result<Vec<_>, _>>()?;
    let linked = contents.iter().map(|bytes| Elf::parse(bytes)).collect::<Result<Vec<_>, _>>()?;
    let (mut elsewhere, mut from_libc) = (Vec::new(), Vec::new());
    for (index, file) in linked.iter().enumerate() {
        if index > 0 && !needs(&linked[0], file, paths[index]) {
            continue;
        }
        for (name, target) in function_imports(file, &file.memory()?) {
            match target {
                Relocation::Own(entry) if !is_confined_function(file, Location::Address(entry)) => {
                    return Ok(Some(name.to_vec()));
                }
                Relocation::Import(symbol) if !symbol.starts_with(b"__bailey_") => elsewhere.push(symbol),
                Relocation::Import(symbol) if index == 0 && symbol.starts_with(PUBLIC_LIBC) => {
                    from_libc.push((name, symbol));
                }
                _ => {}
            }
        }
    }
    for file in &linked {
        for symbol in file.dynamic_symbols()? {
            if symbol.definition.is_some() || symbol.is_weak {
                from_libc.retain(|&(_, portal)| portal != symbol.name);
            }
            let Some(entry) = symbol.definition.filter(|_| elsewhere.contains(&symbol.name)) else { continue };
            if !is_confined_function(file, entry) {
                return Ok(Some(symbol.name.to_vec()));
            }
            elsewhere.retain(|name| *name != symbol.name);
        }
    }
    // The linker lets a shared library leave these undefined.
    Ok(from_libc.first().map(|(name, _)| name.to_vec()))
}

/// `--as-needed` drops some of the libraries that the linker reads.
fn needs(output: &Elf, library: &Elf, path: &Path) -> bool {
    let name = library.dynamic().and_then(|dynamic| dynamic.soname).or(path.file_name().map(OsStrExt::as_bytes));
    let needed = output.dynamic().map_or(&[][..], |dynamic| &dynamic.needed);
    needed.iter().any(|&needed| Some(needed) == name || needed == path.as_os_str().as_bytes())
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
