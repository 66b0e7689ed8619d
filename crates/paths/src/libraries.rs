//! Where a call may land in a library that is not recorded.
//!
//! Only the libraries that a program starts with are known. One that it opens later may be gone by the time of a
//! check, and another be in its place.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;

use binary::{Elf, Location};
use gate::{Mapping, Task};
use graph::Code;

use crate::Fault;

/// Enough for the headers and the build id.
const HEAD_SIZE: usize = 1024;

/// The code that one address space started with.
pub struct Layout(Vec<Loaded>);

struct Loaded {
    code: Range<u64>,
    /// Where the file's first byte is.
    base: u64,
    /// Its path and inode.
    file: (PathBuf, u64),
}

/// Each is read when a call to it is first met. None stands for one that cannot be.
#[derive(Default)]
pub struct Libraries(HashMap<(PathBuf, u64), Option<Library>>);

struct Library {
    path: PathBuf,
    head: Vec<u8>,
    /// The address that the file gives its first byte.
    base: u64,
    /// Of each version of an exported function. None where a resolver chooses.
    addresses: HashMap<Box<[u8]>, Vec<Option<u64>>>,
    starts: BTreeSet<Location>,
    /// These take a pass over all its code, so they are found only for a target that is none of the starts.
    entries: OnceCell<Option<Vec<u64>>>,
}

impl Layout {
    pub fn new(mappings: &[Mapping]) -> Self {
        let mut first: Option<&Mapping> = None;
        let mut loaded = Vec::new();
        for mapping in mappings.iter().filter(|mapping| mapping.inode != 0) {
            if mapping.file_offset == 0 && first.is_none_or(|first| first.inode != mapping.inode) {
                first = Some(mapping);
            }
            if let Some(first) = first.filter(|first| mapping.is_executable && first.inode == mapping.inode) {
                let file = (mapping.path.clone(), mapping.inode);
                loaded.push(Loaded { code: mapping.range.clone(), base: first.range.start, file });
            }
        }
        Self(loaded)
    }
}

impl Libraries {
    /// `import` names the slot that the call went through, if it did.
    pub fn check(&mut self, task: &Task, layout: &Layout, target: u64, import: Option<&str>) -> Result<(), Fault> {
        let Some(loaded) = layout.0.iter().find(|loaded| loaded.code.contains(&target)) else { return Ok(()) };
        if !self.0.contains_key(&loaded.file) {
            self.0.insert(loaded.file.clone(), Library::read(loaded.file.0.clone()));
        }
        let Some(library) = &self.0[&loaded.file] else { return Ok(()) };
        let verdict = library.check((target - loaded.base).wrapping_add(library.base), import);
        // Its path may name another file for us than for the program.
        verdict.or_else(|fault| if library.is_mapped_at(task, loaded.base) { Err(fault) } else { Ok(()) })
    }
}

impl Library {
    fn read(path: PathBuf) -> Option<Self> {
        let bytes = binary::read_file(&path).ok()?;
        let file = Elf::parse(&bytes).ok()?;
        let mut starts = file.function_starts().ok()?;
        let mut addresses: HashMap<_, Vec<_>> = HashMap::new();
        for symbol in file.dynamic_symbols().ok()? {
            if let Some(start @ Location::Address(address)) = symbol.definition {
                starts.insert(start);
                addresses.entry(symbol.name.into()).or_default().push((!symbol.is_resolver).then_some(address));
            }
        }
        let head = bytes[..bytes.len().min(HEAD_SIZE)].to_vec();
        Some(Self { path, head, base: file.address_of_offset(0)?, addresses, starts, entries: OnceCell::new() })
    }

    fn check(&self, address: u64, import: Option<&str>) -> Result<(), Fault> {
        let named = import.and_then(|name| self.addresses.get(name.as_bytes()));
        if named.is_some_and(|named| named.iter().all(|own| own.is_some_and(|own| own != address))) {
            return Err(Fault::WrongImport);
        }
        let is_entry = || {
            let entries = self.entries.get_or_init(|| self.find_entries());
            entries.as_ref().is_none_or(|entries| entries.binary_search(&address).is_ok())
        };
        if self.starts.contains(&Location::Address(address)) || is_entry() {
            Ok(())
        } else {
            Err(Fault::InsideLibraryFunction)
        }
    }

    fn find_entries(&self) -> Option<Vec<u64>> {
        let bytes = binary::read_file(&self.path).ok().filter(|bytes| bytes.starts_with(&self.head))?;
        Some(Code::recover(&Elf::parse(&bytes).ok()?).ok()?.entries)
    }

    fn is_mapped_at(&self, task: &Task, base: u64) -> bool {
        let mut head = vec![0; self.head.len()];
        task.read(base, &mut head).is_ok() && head == self.head
    }
}
