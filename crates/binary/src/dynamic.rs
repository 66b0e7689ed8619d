//! What a file asks of the loader. Read from the segments, as the loader does, since sections can be stripped.

use object::read::elf::{Dyn as _, ProgramHeader as _};
use object::{LittleEndian as LE, elf};

use crate::{Elf, Error, Location};

const MOST_NEEDED_LIBRARIES: usize = 4096;
const LONGEST_LIBRARY_NAME: usize = 4096;

#[derive(Debug)]
pub struct Dynamic<'data> {
    pub needed: Vec<&'data [u8]>,
    pub soname: Option<&'data [u8]>,
    pub rpath: Option<&'data [u8]>,
    pub runpath: Option<&'data [u8]>,
    /// Every symbol is bound at load, so that RELRO covers the whole global offset table.
    pub binds_now: bool,
    /// Linked with `-z nodefaultlib`.
    pub skips_system_directories: bool,
    pub(crate) is_executable: bool,
}

impl<'data> Dynamic<'data> {
    pub(crate) fn parse(file: &Elf<'data>) -> Result<Option<Self>, Error> {
        let Some(segment) = file.segment(elf::PT_DYNAMIC) else { return Ok(None) };
        let entries = segment.dynamic(LE, file.data)?.unwrap_or_default();
        let value = |tag: u32| values(entries, tag).last();
        let flag = |tag: u32, bit: u32| value(tag).is_some_and(|flags| flags & u64::from(bit) != 0);
        let strings = value(elf::DT_STRTAB);
        let string = |offset: u64| {
            strings
                .and_then(|strings| file.string_at(Location::Address(strings.checked_add(offset)?)))
                .ok_or(Error::Damaged("a name in the dynamic section is outside the file"))
        };
        let library_name = |offset: u64| match string(offset)? {
            name if name.len() > LONGEST_LIBRARY_NAME => Err(Error::Damaged("a library's name is too long")),
            name => Ok(name),
        };
        if values(entries, elf::DT_NEEDED).count() > MOST_NEEDED_LIBRARIES {
            return Err(Error::Damaged("too many needed libraries"));
        }
        Ok(Some(Self {
            needed: values(entries, elf::DT_NEEDED).map(library_name).collect::<Result<_, _>>()?,
            soname: value(elf::DT_SONAME).map(library_name).transpose()?,
            rpath: value(elf::DT_RPATH).map(string).transpose()?,
            runpath: value(elf::DT_RUNPATH).map(string).transpose()?,
            binds_now: value(elf::DT_BIND_NOW).is_some()
                || flag(elf::DT_FLAGS, elf::DF_BIND_NOW)
                || flag(elf::DT_FLAGS_1, elf::DF_1_NOW),
            skips_system_directories: flag(elf::DT_FLAGS_1, elf::DF_1_NODEFLIB),
            // Older linkers do not mark a position-independent executable, but only executables get DT_DEBUG.
            is_executable: flag(elf::DT_FLAGS_1, elf::DF_1_PIE) || value(elf::DT_DEBUG).is_some(),
        }))
    }
}

pub(crate) fn values(entries: &[elf::Dyn64<LE>], tag: u32) -> impl Iterator<Item = u64> {
    let live = entries.iter().take_while(|entry| entry.tag32(LE) != Some(elf::DT_NULL));
    live.filter(move |entry| entry.tag32(LE) == Some(tag)).map(|entry| entry.d_val(LE))
}
