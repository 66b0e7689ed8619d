//! Where a call may land in a library that is not recorded.
//!
//! Only the libraries that a program starts with are known. One that it opens later may be gone by the time of a
//! check, and another be in its place.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use binary::{Elf, Location};
use gate::{Mapping, Task};
use graph::Code;

use crate::Fault;

/// Enough for the headers and the build id.
const HEAD_SIZE: usize = 1024;

/// libc never hands out pointers to these, so whoever has one must have asked for it by name.
const SENSITIVE_FUNCTIONS: [&str; 18] = [
    "dlopen",
    "execl",
    "execle",
    "execlp",
    "execv",
    "execve",
    "execveat",
    "execvp",
    "execvpe",
    "fexecve",
    "mmap",
    "mprotect",
    "popen",
    "posix_spawn",
    "posix_spawnp",
    "syscall",
    "system",
    "wordexp",
];
const LOOKUPS: [&[u8]; 2] = [b"dlsym", b"dlvsym"];

/// The code that one address space started with.
pub struct Layout(Vec<Loaded>);

struct Loaded {
    code: Range<u64>,
    /// Where the file's first byte is.
    base: u64,
    /// Its path and inode.
    file: (PathBuf, u64),
}

/// By path and inode. Each library is read when a call to it is first met. None stands for one that cannot be read.
#[derive(Default)]
pub struct Libraries(HashMap<(PathBuf, u64), Option<Library>>);

struct Library {
    path: PathBuf,
    head: Vec<u8>,
    /// The address that the file gives its first byte.
    base: u64,
    /// By name, the address of each version of an exported function. None where a resolver chooses.
    addresses: HashMap<Box<[u8]>, Vec<Option<u64>>>,
    starts: BTreeSet<Location>,
    /// Every place that a pointer may lead to. Finding them takes a pass over all the code, so it waits for a target
    /// that starts no function.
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
        let address = (target - loaded.base).wrapping_add(library.base);
        let verdict = match import {
            None if library.is_sensitive(address) && !library.may_be_asked_for(address, task) => Err(Fault::NeverTaken),
            _ => library.check(address, import),
        };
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

    fn is_sensitive(&self, address: u64) -> bool {
        let is_libc = self.addresses.contains_key(&b"__libc_start_main"[..]);
        is_libc && SENSITIVE_FUNCTIONS.iter().any(|name| self.is_named(address, name.as_bytes()))
    }

    fn is_named(&self, address: u64, name: &[u8]) -> bool {
        self.addresses.get(name).is_some_and(|versions| versions.contains(&Some(address)))
    }

    /// Whether any file that is loaded now imports a function, or a way to look one up. When in doubt, one does.
    fn may_be_asked_for(&self, address: u64, task: &Task) -> bool {
        let asks = |path: &Path| {
            let bytes = binary::read_file(path).ok()?;
            let symbols = Elf::parse(&bytes).ok()?.dynamic_symbols().ok().filter(|symbols| !symbols.is_empty())?;
            let mut imports = symbols.iter().filter(|symbol| symbol.definition.is_none());
            Some(imports.any(|import| LOOKUPS.contains(&import.name) || self.is_named(address, import.name)))
        };
        let Ok(mappings) = task.mappings() else { return true };
        let mut code = mappings.iter().filter(|mapping| mapping.is_executable && mapping.inode != 0);
        code.any(|mapping| asks(&mapping.path).unwrap_or(true))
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
