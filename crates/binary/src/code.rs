//! The bytes of a file that a processor could be made to run.

use object::read::elf::{ProgramHeader as _, SectionHeader as _};
use object::{LittleEndian as LE, elf};

use crate::elf::Segment;
use crate::{Elf, Error, Kind, Location};

pub(crate) const PAGE_SIZE: u64 = 4096;

pub(crate) struct Region<'data> {
    pub start: Location,
    pub bytes: &'data [u8],
}

impl<'data> Elf<'data> {
    /// In order of location. No region runs past the end of the address space.
    pub(crate) fn executable_regions(&self) -> Result<Vec<Region<'data>>, Error> {
        let mut regions = Vec::new();
        if self.kind() == Kind::Object {
            for (index, section) in self.sections.enumerate() {
                if section.sh_flags(LE) & u64::from(elf::SHF_EXECINSTR) != 0 {
                    let start = Location::InSection { section: index.0, offset: 0 };
                    regions.push(Region { start, bytes: section.data(LE, self.data)? });
                }
            }
        } else {
            for segment in self.executable_segments() {
                regions.push(self.mapped_pages(segment).ok_or(Error::Damaged("a segment cannot be mapped"))?);
            }
        }
        // Neighbouring segments may share a page at each end. With more overlap, a scan could take quadratic time.
        let total: u64 = regions.iter().map(|region| (region.bytes.len() as u64).saturating_sub(2 * PAGE_SIZE)).sum();
        if total > self.data.len() as u64 {
            return Err(Error::Damaged("executable segments or sections overlap"));
        }
        regions.sort_by_key(|region| region.start);
        Ok(regions)
    }

    /// Whether the linker put code here, as opposed to data or padding that only shares its pages.
    pub(crate) fn is_meant_as_code(&self, location: Location) -> bool {
        let Location::Address(address) = location else { return true };
        let holds = |start: u64, size: u64| address.checked_sub(start).is_some_and(|offset| offset < size);
        let is_in_data_section = self.sections.iter().any(|section| {
            let flags = section.sh_flags(LE) & u64::from(elf::SHF_ALLOC | elf::SHF_EXECINSTR | elf::SHF_TLS);
            flags == u64::from(elf::SHF_ALLOC) && holds(section.sh_addr(LE), section.sh_size(LE))
        });
        !is_in_data_section
            && self.executable_segments().any(|segment| holds(segment.p_vaddr(LE), segment.p_filesz(LE)))
    }

    fn executable_segments(&self) -> impl Iterator<Item = &'data Segment> {
        self.segments_of(elf::PT_LOAD)
            .filter(|segment| segment.p_flags(LE) & elf::PF_X != 0 && segment.p_filesz(LE) != 0)
    }

    /// Whole pages are mapped, and lld does not pad the file, so the data on either side of code is executable too.
    fn mapped_pages(&self, segment: &Segment) -> Option<Region<'data>> {
        let (address, offset) = (segment.p_vaddr(LE), segment.p_offset(LE));
        let margin = (address % PAGE_SIZE).min(offset);
        let size = (address % PAGE_SIZE + segment.p_filesz(LE)).next_multiple_of(PAGE_SIZE) - address % PAGE_SIZE;
        address.checked_add(size)?;
        let end = usize::try_from(offset + size).ok()?.min(self.data.len());
        let bytes = self.data.get(usize::try_from(offset - margin).ok()?..end)?;
        Some(Region { start: Location::Address(address - margin), bytes })
    }
}
