//! Where a linked file's code and data lie once it is loaded.

use object::read::elf::{ProgramHeader as _, SectionHeader as _};
use object::{LittleEndian as LE, elf};

use crate::{Elf, Error, Location};

/// Bytes of the file, with the address that they have before the loader moves them.
#[derive(Clone, Copy, Debug)]
pub struct Span<'data> {
    pub address: u64,
    pub bytes: &'data [u8],
    /// Empty if it is a segment.
    pub name: &'data [u8],
}

impl Span<'_> {
    pub fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }
}

impl<'data> Elf<'data> {
    /// The code, in order and without overlap: its sections, or else its segments.
    pub fn code_spans(&self) -> Result<Vec<Span<'data>>, Error> {
        self.spans(true)
    }

    /// The initialised data, in the same way. The loader's own tables are left out where sections tell them apart.
    pub fn data_spans(&self) -> Result<Vec<Span<'data>>, Error> {
        self.spans(false)
    }

    fn spans(&self, is_code: bool) -> Result<Vec<Span<'data>>, Error> {
        let mut spans = Vec::new();
        for section in self.sections.iter() {
            let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
            let is_the_programs = matches!(
                section.sh_type(LE),
                elf::SHT_PROGBITS | elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY
            );
            if is_the_programs && has(elf::SHF_ALLOC) && has(elf::SHF_EXECINSTR) == is_code && section.sh_size(LE) > 0 {
                // The loader reads segments alone, so the bytes come from there.
                let address = section.sh_addr(LE);
                let size = usize::try_from(section.sh_size(LE)).unwrap_or(usize::MAX);
                let bytes = self.bytes_at(Location::Address(address)).and_then(|bytes| bytes.get(..size));
                let bytes = bytes.ok_or(Error::Damaged("a section lies outside the segments"))?;
                spans.push(Span { address, bytes, name: self.sections.section_name(LE, section).unwrap_or_default() });
            }
        }
        if self.sections.is_empty() {
            for segment in self.segments_of(elf::PT_LOAD) {
                if (segment.p_flags(LE) & elf::PF_X != 0) == is_code && segment.p_filesz(LE) > 0 {
                    let bytes = segment.data(LE, self.data).unwrap_or_default();
                    spans.push(Span { address: segment.p_vaddr(LE), bytes, name: b"" });
                }
            }
        }
        spans.sort_by_key(|span| span.address);
        if spans.iter().any(|span| span.address > u64::MAX >> 1) {
            return Err(Error::Damaged("a segment cannot be mapped"));
        }
        let total: usize = spans.iter().map(|span| span.bytes.len()).sum();
        if total > self.data.len() || spans.windows(2).any(|pair| pair[0].end() > pair[1].address) {
            return Err(Error::Damaged("segments or sections overlap"));
        }
        Ok(spans)
    }
}
