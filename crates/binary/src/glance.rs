//! Questions that a file's headers answer, however large the rest is. A file that cannot be read has nothing.

use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::FileHeader as _;
use object::{LittleEndian as LE, ReadCache};

use crate::elf::Header;
use crate::open_file;

pub struct Glance(Option<ReadCache<File>>);

impl Glance {
    pub fn at(path: &Path) -> Self {
        Self(open_file(path).ok().map(|(file, _)| ReadCache::new(file)))
    }

    pub fn has_section(&self, name: &str) -> bool {
        let sections = self.0.as_ref().and_then(|data| Header::parse(data).ok()?.sections(LE, data).ok());
        sections.is_some_and(|sections| sections.section_by_name(LE, name.as_bytes()).is_some())
    }

    /// Whether it is an archive with this name in its index.
    pub fn has_indexed_symbol(&self, name: &str) -> bool {
        let symbols = self.0.as_ref().and_then(|data| ArchiveFile::parse(data).ok()?.symbols().ok()?);
        symbols.into_iter().flatten().map_while(Result::ok).any(|symbol| symbol.name() == name.as_bytes())
    }
}
