//! How the kernel and the loader map a file, and where they start it.

use object::read::elf::ProgramHeader as _;
use object::{LittleEndian as LE, elf};

use crate::Elf;

#[derive(Clone, Copy, Debug)]
pub struct CodeSegment {
    pub address: u64,
    pub file_offset: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub is_writable: bool,
}

impl Elf<'_> {
    pub fn entry_point(&self) -> u64 {
        self.header.e_entry.get(LE)
    }

    pub fn code_segments(&self) -> impl Iterator<Item = CodeSegment> {
        self.segments_of(elf::PT_LOAD).filter(|segment| segment.p_flags(LE) & elf::PF_X != 0).map(|segment| {
            CodeSegment {
                address: segment.p_vaddr(LE),
                file_offset: segment.p_offset(LE),
                file_size: segment.p_filesz(LE),
                memory_size: segment.p_memsz(LE),
                is_writable: segment.p_flags(LE) & elf::PF_W != 0,
            }
        })
    }

    /// Whether the loader writes to the file's read-only segments.
    pub fn has_text_relocations(&self) -> bool {
        asks_for_text_relocations(|tag| self.tag(tag))
    }
}

pub(crate) fn asks_for_text_relocations(tag: impl Fn(u32) -> Option<u64>) -> bool {
    tag(elf::DT_TEXTREL).is_some() || tag(elf::DT_FLAGS).is_some_and(|flags| flags & u64::from(elf::DF_TEXTREL) != 0)
}
