//! Questions that a file's headers answer, however large the rest is. A file that cannot be read has nothing.

use std::fs::File;
use std::path::Path;

use object::elf::ET_DYN;
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::{LittleEndian as LE, ReadCache};

use crate::elf::Header;
use crate::open_file;

pub struct Glance(Option<ReadCache<File>>);

impl Glance {
    pub fn at(path: &Path) -> Self {
        Self(open_file(path).ok().map(|(file, _)| ReadCache::new(file)))
    }

    /// Whether it is a shared library, or an executable that could be loaded as one.
    pub fn is_shared(&self) -> bool {
        self.0.as_ref().is_some_and(|data| Header::parse(data).is_ok_and(|header| header.e_type(LE) == ET_DYN))
    }

    pub fn has_section(&self, name: &str) -> bool {
        // All at once: there may be thousands, and the cache would read each by itself.
        let names = self.0.as_ref().and_then(|data| {
            let header = Header::parse(data).ok()?;
            let index = usize::try_from(header.shstrndx(LE, data).ok()?).ok()?;
            header.section_headers(LE, data).ok()?.get(index)?.data(LE, data).ok()
        });
        // A name may be stored as the end of another, such as that of its relocations.
        names.is_some_and(|names| names.split(|&byte| byte == 0).any(|each| each.ends_with(name.as_bytes())))
    }

    /// Whether it is an archive with this name in its index.
    pub fn has_indexed_symbol(&self, name: &str) -> bool {
        let symbols = self.0.as_ref().and_then(|data| ArchiveFile::parse(data).ok()?.symbols().ok()?);
        symbols.into_iter().flatten().map_while(Result::ok).any(|symbol| symbol.name() == name.as_bytes())
    }
}
