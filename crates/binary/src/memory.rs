//! The pages that the loader maps, and the words that it fills in. Read from the segments, as the loader does.

use std::ops::Range;

use object::read::elf::{Dyn as _, ProgramHeader as _, Rela as _, SectionHeader as _, Sym as _};
use object::{LittleEndian as LE, elf};

use crate::code::PAGE_SIZE;
use crate::elf::Segment;
use crate::linking::{DT_RELR, DT_RELRSZ, packed_slots};
use crate::loading::asks_for_text_relocations;
use crate::{Elf, Error};

const LONGEST_NAME: usize = 4096;
const MOST_MAPPINGS: usize = 64;

/// Whole pages, so with whatever the file has on either side of the segment.
pub struct Mapping<'data> {
    pub addresses: Range<u64>,
    /// The bytes that come from the file. The rest of the mapping is zero.
    pub bytes: &'data [u8],
    pub is_writable: bool,
    pub is_executable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation<'data> {
    /// An address in this file.
    Own(u64),
    /// The address of a symbol that this file does not define.
    Import(&'data [u8]),
    /// The same for a thread-local variable, as a distance from the FS base.
    ThreadImport(&'data [u8]),
    Other,
}

pub struct Memory<'data> {
    /// In order, and without overlap.
    pub mappings: Vec<Mapping<'data>>,
    /// The pages that become read-only once relocated.
    pub relro: Range<u64>,
    /// In order of address.
    pub relocations: Vec<(u64, Relocation<'data>)>,
    pub has_text_relocations: bool,
    pub has_executable_stack: bool,
    pub is_position_independent: bool,
}

impl<'data> Elf<'data> {
    pub fn memory(&self) -> Result<Memory<'data>, Error> {
        if [elf::PT_DYNAMIC, elf::PT_GNU_RELRO, elf::PT_GNU_STACK]
            .iter()
            .any(|&kind| self.segments_of(kind).count() > 1)
        {
            return Err(Error::Damaged("a segment that must be unique is repeated"));
        }
        let mappings: Option<Vec<_>> = self.segments_of(elf::PT_LOAD).map(|segment| self.mapping(segment)).collect();
        let mappings = mappings.ok_or(Error::Damaged("a segment cannot be mapped"))?;
        if mappings.len() > MOST_MAPPINGS {
            return Err(Error::Damaged("there are more than 64 loaded segments"));
        }
        if mappings.windows(2).any(|pair| pair[0].addresses.end > pair[1].addresses.start) {
            return Err(Error::Damaged("segments share a page, or are out of order"));
        }
        let relro = self.segment(elf::PT_GNU_RELRO).map_or(0..0, |segment| {
            page_of(segment.p_vaddr(LE))..page_of(segment.p_vaddr(LE).wrapping_add(segment.p_memsz(LE)))
        });
        let entries = self.loaded_dynamic_entries()?;
        let tag = |tag| entries.iter().rfind(|entry| entry.tag32(LE) == Some(tag)).map(|entry| entry.d_val(LE));
        let mut relocations = self.explicit_relocations(tag)?;
        relocations.extend(self.packed_relocations(tag)?);
        relocations.sort_by_key(|&(address, _)| address);
        Ok(Memory {
            mappings,
            relro,
            relocations,
            has_text_relocations: asks_for_text_relocations(tag),
            has_executable_stack: self.segment(elf::PT_GNU_STACK).is_none_or(|it| it.p_flags(LE) & elf::PF_X != 0),
            is_position_independent: self.header.e_type.get(LE) == elf::ET_DYN,
        })
    }

    /// Where the first section of this name is loaded.
    pub fn section_addresses(&self, name: &str) -> Option<Range<u64>> {
        let (_, section) = self.sections.section_by_name(LE, name.as_bytes())?;
        Some(section.sh_addr(LE)..section.sh_addr(LE).checked_add(section.sh_size(LE))?)
    }

    fn mapping(&self, segment: &Segment) -> Option<Mapping<'data>> {
        let (address, offset, size) = (segment.p_vaddr(LE), segment.p_offset(LE), segment.p_filesz(LE));
        let end =
            address.checked_add(segment.p_memsz(LE)).filter(|&end| end < abi::address_space::USER_ADDRESS_LIMIT)?;
        let is_writable = segment.p_flags(LE) & elf::PF_W != 0;
        // Loaders differ on whether they clear the end of a read-only page.
        let stored_end = match segment.p_memsz(LE).checked_sub(size)? {
            0 => offset.checked_add(size)?.checked_next_multiple_of(PAGE_SIZE)?,
            _ if is_writable => offset.checked_add(size)?,
            _ => return None,
        };
        let within_file = |offset| usize::try_from(offset).unwrap_or(usize::MAX).min(self.data.len());
        (address % PAGE_SIZE == offset % PAGE_SIZE).then(|| Mapping {
            addresses: page_of(address)..end.next_multiple_of(PAGE_SIZE),
            bytes: &self.data[within_file(page_of(offset))..within_file(stored_end)],
            is_writable,
            is_executable: segment.p_flags(LE) & elf::PF_X != 0,
        })
    }

    /// The loader goes by the segment's address, and not by its offset or size.
    fn loaded_dynamic_entries(&self) -> Result<&'data [elf::Dyn64<LE>], Error> {
        let Some(segment) = self.segment(elf::PT_DYNAMIC) else { return Ok(&[]) };
        let entries: &[elf::Dyn64<LE>] = self.items_at(Some(segment.p_vaddr(LE)));
        let count = entries.iter().position(|entry| entry.tag32(LE) == Some(elf::DT_NULL));
        Ok(&entries[..count.ok_or(Error::Damaged("the dynamic section has no end"))?])
    }

    fn explicit_relocations(&self, tag: impl Fn(u32) -> Option<u64>) -> Result<Vec<(u64, Relocation<'data>)>, Error> {
        let symbols: &[elf::Sym64<LE>] = self.items_at(tag(elf::DT_SYMTAB));
        let strings: &[u8] = self.items_at(tag(elf::DT_STRTAB));
        let describe = |relocation: &elf::Rela64<LE>| {
            let (kind, addend) = (relocation.r_type(LE, false), relocation.r_addend(LE));
            if kind == elf::R_X86_64_RELATIVE {
                return Some(Relocation::Own(addend.cast_unsigned()));
            }
            let symbol = symbols.get(relocation.r_sym(LE, false) as usize)?;
            let name = strings.get(symbol.st_name(LE) as usize..)?;
            let name = name[..name.len().min(LONGEST_NAME)].split(|&byte| byte == 0).next()?;
            // The loader never looks up a local or hidden symbol.
            let is_import = symbol.is_undefined(LE) && !symbol.is_local() && symbol.st_visibility() == elf::STV_DEFAULT;
            Some(match kind {
                _ if addend != 0 => Relocation::Other,
                elf::R_X86_64_64 | elf::R_X86_64_GLOB_DAT if is_import => Relocation::Import(name),
                elf::R_X86_64_64 => Relocation::Own(symbol.st_value(LE)),
                elf::R_X86_64_TPOFF64 if is_import => Relocation::ThreadImport(name),
                _ => Relocation::Other,
            })
        };
        let mut relocations = Vec::new();
        for (address, size) in [(elf::DT_RELA, elf::DT_RELASZ), (elf::DT_JMPREL, elf::DT_PLTRELSZ)] {
            for relocation in self.relocation_table(tag(address), tag(size))? {
                let described = describe(relocation).ok_or(Error::Damaged("a relocation has no symbol"))?;
                relocations.push((relocation.r_offset(LE), described));
            }
        }
        Ok(relocations)
    }

    fn packed_relocations(&self, tag: impl Fn(u32) -> Option<u64>) -> Result<Vec<(u64, Relocation<'data>)>, Error> {
        let slots = packed_slots(self.relocation_table(tag(DT_RELR), tag(DT_RELRSZ))?).enumerate();
        let relocations = slots.map(|(index, slot)| {
            Some((slot, Relocation::Own(self.word_at(slot).filter(|_| index < self.data.len() / 8)?)))
        });
        relocations.collect::<Option<_>>().ok_or(Error::Damaged("packed relocations overlap, or lie outside the file"))
    }

    fn relocation_table<T: object::Pod>(&self, address: Option<u64>, size: Option<u64>) -> Result<&'data [T], Error> {
        let count = usize::try_from(size.unwrap_or(0)).unwrap_or(usize::MAX).div_ceil(size_of::<T>());
        self.items_at(address).get(..count).ok_or(Error::Damaged("relocations run past the end of their segment"))
    }

    fn items_at<T: object::Pod>(&self, address: Option<u64>) -> &'data [T] {
        address.map_or(&[], |address| self.array_from(address))
    }
}

fn page_of(address: u64) -> u64 {
    address - address % PAGE_SIZE
}
