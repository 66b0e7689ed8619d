//! Where the unwind table says that a function has nothing on the stack but its return address.

use std::ops::Range;

use gimli::{CfaRule, CieOrFde, EhFrame, UnwindContext, UnwindSection, X86_64};

use crate::{Elf, Error};

const EMPTY: CfaRule<usize> = CfaRule::RegisterAndOffset { register: X86_64::RSP, offset: 8 };

#[derive(Clone, Debug)]
pub struct FrameState {
    pub code: Range<u64>,
    pub is_empty: bool,
}

impl Elf<'_> {
    /// In order of address. Code that the table leaves out, or describes in a way that cannot be read, is left out.
    pub fn frame_states(&self) -> Result<Vec<FrameState>, Error> {
        let Some((table, bases)) = self.unwind_table()? else { return Ok(Vec::new()) };
        let mut context = UnwindContext::new();
        let mut states: Vec<FrameState> = Vec::new();
        // Limits the work, which entries that share one long preamble could make quadratic in the file's size.
        let mut unclaimed = 4 * self.data.len();
        let mut entries = table.entries(&bases);
        while let Some(entry) = entries.next()? {
            let CieOrFde::Fde(entry) = entry else { continue };
            let entry = entry.parse(EhFrame::cie_from_offset)?;
            let preamble = entry.cie().entry_len();
            unclaimed = unclaimed.checked_sub(preamble).ok_or(Error::Damaged("invalid unwind table"))?;
            let Ok(mut rows) = entry.rows(&table, &bases, &mut context) else { continue };
            while let Ok(Some(row)) = rows.next_row() {
                let is_empty = *row.cfa() == EMPTY;
                match states.last_mut() {
                    Some(last) if last.is_empty == is_empty && last.code.end == row.start_address() => {
                        last.code.end = row.end_address();
                    }
                    _ => states.push(FrameState { code: row.start_address()..row.end_address(), is_empty }),
                }
            }
        }
        states.retain(|state| !state.code.is_empty());
        states.sort_by_key(|state| state.code.start);
        Ok(states)
    }
}
