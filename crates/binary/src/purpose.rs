//! What an ELF file is for, whatever its architecture.

use object::read::elf::{FileHeader, ProgramHeader as _, SectionHeader as _};
use object::{Endianness, elf};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An executable or a shared library that has code.
    Linked,
    /// An object that has code.
    Object,
    /// Split off a linked file, whose headers it keeps.
    DebugInformation,
    /// A core dump, or a file with only data.
    NoCode,
}

/// Needs only the start of the file.
pub fn is_elf(data: &[u8]) -> bool {
    data.starts_with(&elf::ELFMAG)
}

pub fn is_bitcode(data: &[u8]) -> bool {
    data.starts_with(b"BC\xc0\xde")
}

/// Needs only the first 18 bytes.
pub fn is_core_dump(data: &[u8]) -> bool {
    is_elf(data)
        && data.get(size_of::<elf::Ident>()..).is_some_and(|rest| rest.starts_with(&elf::ET_CORE.to_le_bytes()))
}

pub fn purpose(data: &[u8]) -> Result<Purpose, Error> {
    match data.strip_prefix(&elf::ELFMAG) {
        Some([elf::ELFCLASS32, ..]) => purpose_in_class::<elf::FileHeader32<Endianness>>(data),
        Some(_) => purpose_in_class::<elf::FileHeader64<Endianness>>(data),
        None => Err(Error::NotElf),
    }
}

fn purpose_in_class<Header: FileHeader<Endian = Endianness>>(data: &[u8]) -> Result<Purpose, Error> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    let code_sections = header.section_headers(endian, data)?.iter().filter(|section| {
        section.sh_flags(endian).into() & u64::from(elf::SHF_EXECINSTR) != 0 && section.sh_size(endian).into() > 0
    });
    let (emptied, filled): (Vec<&Header::SectionHeader>, Vec<_>) =
        code_sections.partition(|section| section.sh_type(endian) == elf::SHT_NOBITS);
    let loads_code = header
        .program_headers(endian, data)?
        .iter()
        .any(|segment| segment.p_type(endian) == elf::PT_LOAD && segment.p_flags(endian) & elf::PF_X != 0);
    Ok(match header.e_type(endian) {
        _ if filled.is_empty() && !emptied.is_empty() => Purpose::DebugInformation,
        elf::ET_REL if !filled.is_empty() => Purpose::Object,
        elf::ET_EXEC | elf::ET_DYN if loads_code || !filled.is_empty() => Purpose::Linked,
        _ => Purpose::NoCode,
    })
}
