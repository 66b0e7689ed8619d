//! Finds functions from the unwind table, which stripping leaves alone.

use std::collections::BTreeSet;

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, UnwindSection};
use object::read::elf::{ProgramHeader as _, Rela as _, SectionHeader as _};
use object::{LittleEndian as LE, SectionIndex, elf};

use crate::landing_pads::Bytes;
use crate::{Elf, Error, Kind, Location};

const ADDRESS_SIZE: u8 = 8;

impl Elf<'_> {
    /// Where each function with an unwind entry starts. The linker's call stubs are left out.
    pub fn function_starts(&self) -> Result<BTreeSet<Location>, Error> {
        if self.kind() == Kind::Object {
            return self.relocated_starts();
        }
        let mut starts = match self.segment(elf::PT_GNU_EH_FRAME) {
            Some(index) => self.indexed_starts(index.p_vaddr(LE))?,
            None => self.scanned_starts()?,
        };
        for name in [".plt", ".plt.got", ".plt.sec", ".iplt"] {
            if let Some((_, stubs)) = self.sections.section_by_name(LE, name.as_bytes()) {
                let stubs = stubs.sh_addr(LE)..stubs.sh_addr(LE).saturating_add(stubs.sh_size(LE));
                starts.retain(|start| !stubs.contains(start));
            }
        }
        Ok(starts.into_iter().map(Location::Address).collect())
    }

    fn indexed_starts(&self, address: u64) -> Result<Vec<u64>, Error> {
        let bases = BaseAddresses::default().set_eh_frame_hdr(address);
        // A file of separate debugging information keeps the segment, but not its bytes.
        let Some(bytes) = self.bytes_at(Location::Address(address)) else { return Ok(Vec::new()) };
        let index = EhFrameHdr::new(bytes, gimli::LittleEndian).parse(&bases, ADDRESS_SIZE)?;
        let Some(table) = index.table() else { return self.scanned_starts() };
        let mut starts = Vec::new();
        let mut entries = table.iter(&bases);
        while let Some((start, _)) = entries.next()? {
            starts.push(start.direct()?);
        }
        Ok(starts)
    }

    fn scanned_starts(&self) -> Result<Vec<u64>, Error> {
        Ok(self.unwound_extents()?.into_iter().map(|(start, _)| start).collect())
    }

    /// The address and size of each function in a linked file's table.
    pub(crate) fn unwound_extents(&self) -> Result<Vec<(u64, u64)>, Error> {
        let Some((table, bases)) = self.unwind_table()? else { return Ok(Vec::new()) };
        let mut extents = Vec::new();
        let mut entries = table.entries(&bases);
        while let Some(entry) = entries.next()? {
            if let CieOrFde::Fde(entry) = entry {
                let entry = entry.parse(EhFrame::cie_from_offset)?;
                extents.push((entry.initial_address(), entry.len()));
            }
        }
        Ok(extents)
    }

    /// Without section headers the index still leads to the table, which ends with an empty entry.
    pub(crate) fn unwind_table(&self) -> Result<Option<(EhFrame<Bytes<'_>>, BaseAddresses)>, Error> {
        let table_at =
            |address, bytes| (EhFrame::new(bytes, gimli::LittleEndian), BaseAddresses::default().set_eh_frame(address));
        if let Some((_, section)) = self.sections.section_by_name(LE, b".eh_frame") {
            return Ok(Some(table_at(section.sh_addr(LE), section.data(LE, self.data)?)));
        }
        let Some(index) = self.segment(elf::PT_GNU_EH_FRAME) else { return Ok(None) };
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.p_vaddr(LE));
        let Some(bytes) = self.bytes_at(Location::Address(index.p_vaddr(LE))) else { return Ok(None) };
        let address =
            EhFrameHdr::new(bytes, gimli::LittleEndian).parse(&bases, ADDRESS_SIZE)?.eh_frame_ptr().direct()?;
        Ok(self.bytes_at(Location::Address(address)).map(|bytes| table_at(address, bytes)))
    }

    /// An object's table holds zeros until it is linked. Its relocations that point into code are the starts.
    fn relocated_starts(&self) -> Result<BTreeSet<Location>, Error> {
        let mut starts = BTreeSet::new();
        let Some((_, section)) = self.sections.section_by_name(LE, b".rela.eh_frame") else { return Ok(starts) };
        let Some((relocations, table)) = section.rela(LE, self.data)? else { return Ok(starts) };
        let table = self.sections.symbol_table_by_index(LE, self.data, table)?;
        for relocation in relocations {
            let Some(symbol) = relocation.symbol(LE, false) else { continue };
            let target = self.definition(&table, symbol)?.and_then(|base| base.offset_by(relocation.r_addend(LE)));
            starts.extend(target.filter(|&target| self.is_in_code_section(target)));
        }
        Ok(starts)
    }

    fn is_in_code_section(&self, location: Location) -> bool {
        let Location::InSection { section, .. } = location else { return false };
        let section = self.sections.section(SectionIndex(section));
        section.is_ok_and(|section| section.sh_flags(LE) & u64::from(elf::SHF_EXECINSTR) != 0)
    }
}
