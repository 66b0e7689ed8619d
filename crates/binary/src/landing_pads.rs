//! Where the unwinder enters a file's code: handlers, clean-ups and personality routines.

use std::ops::Range;

use gimli::{CieOrFde, DwEhPe, EhFrame, EndianSlice, Pointer, Reader as _, UnwindSection};

use crate::{Elf, Error, Location};

pub(crate) type Bytes<'data> = EndianSlice<'data, gimli::LittleEndian>;

#[derive(Debug, Default)]
pub struct Unwinding {
    /// The extent of each function, or part of one, that has an unwind entry. In the table's order.
    pub extents: Vec<Range<u64>>,
    pub landing_pads: Vec<LandingPad>,
    /// The personality routines that are named by address. The others are reached through a pointer in the data.
    pub personalities: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LandingPad {
    /// An exception that passes through these instructions lands here.
    pub covers: Range<u64>,
    pub address: u64,
}

impl Elf<'_> {
    pub fn unwinding(&self) -> Result<Unwinding, Error> {
        let mut unwinding = Unwinding::default();
        let Some((table, bases)) = self.unwind_table()? else { return Ok(unwinding) };
        // Limits the work, which entries that share one long table could make quadratic in the file's size.
        let mut unclaimed = self.data.len();
        let mut entries = table.entries(&bases);
        while let Some(entry) = entries.next()? {
            match entry {
                CieOrFde::Cie(common) => {
                    if let Some(Pointer::Direct(personality)) = common.personality() {
                        unwinding.personalities.push(personality);
                    }
                }
                CieOrFde::Fde(entry) => {
                    let entry = entry.parse(EhFrame::cie_from_offset)?;
                    // The entry of a signal trampoline starts one byte early, for unwinders that look before a return.
                    let start = entry.initial_address().saturating_add(entry.is_signal_trampoline().into());
                    unwinding.extents.push(start..entry.initial_address().saturating_add(entry.len()));
                    let Some(Pointer::Direct(address)) = entry.lsda() else { continue };
                    if let Some(bytes) = self.bytes_at(Location::Address(address)).filter(|_| address != 0) {
                        let size = read_call_sites(address, bytes, start, &mut unwinding.landing_pads)?;
                        unclaimed = unclaimed.checked_sub(size).ok_or(Error::Damaged("handlers overlap"))?;
                    }
                }
            }
        }
        Ok(unwinding)
    }
}

/// Reads a function's table in the form that GCC, Clang and rustc share, and gives its size.
fn read_call_sites(address: u64, bytes: &[u8], function: u64, pads: &mut Vec<LandingPad>) -> gimli::Result<usize> {
    let mut header = Bytes::new(bytes, gimli::LittleEndian);
    let base = match DwEhPe(header.read_u8()?) {
        gimli::DW_EH_PE_omit => function,
        form if form.application() == gimli::DW_EH_PE_pcrel => {
            address.wrapping_add(1).wrapping_add(read_number(&mut header, form)?)
        }
        form => read_number(&mut header, form)?,
    };
    if DwEhPe(header.read_u8()?) != gimli::DW_EH_PE_omit {
        header.read_uleb128()?;
    }
    let form = DwEhPe(header.read_u8()?);
    let size = usize::try_from(header.read_uleb128()?).unwrap_or(usize::MAX);
    let mut sites = header.split(size)?;
    while !sites.is_empty() {
        let start = function.wrapping_add(read_number(&mut sites, form)?);
        let covers = start..start.saturating_add(read_number(&mut sites, form)?);
        let pad = read_number(&mut sites, form)?;
        sites.read_uleb128()?;
        if pad != 0 {
            pads.push(LandingPad { covers, address: base.wrapping_add(pad) });
        }
    }
    Ok(size)
}

fn read_number(bytes: &mut Bytes, form: DwEhPe) -> gimli::Result<u64> {
    match form.format() {
        gimli::DW_EH_PE_uleb128 => bytes.read_uleb128(),
        gimli::DW_EH_PE_sleb128 => bytes.read_sleb128().map(i64::cast_unsigned),
        gimli::DW_EH_PE_udata2 => bytes.read_u16().map(u64::from),
        gimli::DW_EH_PE_sdata2 => bytes.read_i16().map(|number| i64::from(number).cast_unsigned()),
        gimli::DW_EH_PE_udata4 => bytes.read_u32().map(u64::from),
        gimli::DW_EH_PE_sdata4 => bytes.read_i32().map(|number| i64::from(number).cast_unsigned()),
        gimli::DW_EH_PE_absptr | gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => bytes.read_u64(),
        _ => Err(gimli::Error::UnknownPointerEncoding(form)),
    }
}
