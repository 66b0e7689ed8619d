//! Source lines for the addresses of a module, from debug information that may lie in other files.

mod file;
mod search;

pub use search::DebugSearch;

use std::path::Path;

use gimli::{DwarfSections, EndianSlice, LittleEndian};

use crate::demangled;
use file::DebugFile;

/// Damaged information could describe inlining without end.
const DEEPEST_INLINING: usize = 32;

#[derive(Clone, Debug)]
pub struct SourceLine {
    pub function: Option<String>,
    pub file: String,
    /// Zero if unknown.
    pub line: u32,
}

impl DebugSearch {
    /// For each address, its line and then those of the calls that it was inlined at. None if no debug information
    /// belongs to this build of the module.
    pub fn source_lines(
        &self,
        module: &Path,
        build_id: Option<&[u8]>,
        addresses: &[u64],
    ) -> Option<Vec<Vec<SourceLine>>> {
        let (path, bytes) = self.debug_file(module, build_id)?;
        let own = DebugFile::parse(&bytes)?;
        let shared = own.shared_link().and_then(|(name, id)| self.shared_file(&path, name, id));
        let shared = shared.as_deref().and_then(DebugFile::parse);
        let load = |file: &DebugFile| {
            DwarfSections::load(|id| Ok::<_, ()>(file.contents(id.name()).unwrap_or_default().into_owned())).ok()
        };
        let (own, shared) = (load(&own)?, shared.as_ref().and_then(load));
        let mut dwarf = own.borrow(|section| EndianSlice::new(section, LittleEndian));
        if let Some(shared) = &shared {
            dwarf.set_sup(shared.borrow(|section| EndianSlice::new(section, LittleEndian)));
        }
        let context = addr2line::Context::from_dwarf(dwarf).ok()?;
        Some(addresses.iter().map(|&address| lines_at(&context, address)).collect())
    }
}

fn lines_at(context: &addr2line::Context<EndianSlice<LittleEndian>>, address: u64) -> Vec<SourceLine> {
    let line = |function, location: addr2line::Location| {
        Some(SourceLine { function, file: location.file?.to_owned(), line: location.line.unwrap_or(0) })
    };
    let Ok(mut frames) = context.find_frames(address).skip_all_loads() else {
        return Vec::from_iter(context.find_location(address).ok().flatten().and_then(|location| line(None, location)));
    };
    std::iter::from_fn(|| frames.next().ok().flatten())
        .take(DEEPEST_INLINING)
        .filter_map(|frame| line(frame.function.map(|function| demangled(function.name.slice())), frame.location?))
        .collect()
}
