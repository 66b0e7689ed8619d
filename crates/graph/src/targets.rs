//! Finds where indirect transfers may land: in jump tables, and wherever an address is taken.

use std::collections::BTreeSet;

use binary::{Elf, Linking, Location};

use crate::families::Families;
use crate::sweep::{Listing, Origin, Piece};
use crate::{Error, Exit, Targets};

/// Limits the work on tables. Each is read until an entry makes no sense, so a few entries are read twice.
const MOST_READS_PER_INSTRUCTION: usize = 16;

pub struct Search<'a> {
    file: &'a Elf<'a>,
    listing: &'a Listing,
    families: &'a Families,
    /// By family.
    has_indirect_jump: Vec<bool>,
    has_table_jump: Vec<bool>,
    pub entries: Vec<u64>,
    /// By family.
    pub labels: Vec<Vec<u64>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    /// An instruction computes it, or the loader hands it out.
    Named,
    /// A relocation stores it.
    Relocated,
    /// Some bytes of data happen to spell it.
    Spelled,
}

impl<'a> Search<'a> {
    pub fn run(
        file: &'a Elf<'a>,
        listing: &'a Listing,
        families: &'a Families,
        linking: &Linking,
    ) -> Result<Self, Error> {
        let count = listing.pieces.len();
        let mut search = Self {
            file,
            listing,
            families,
            has_indirect_jump: vec![false; count],
            has_table_jump: vec![false; count],
            entries: Vec::new(),
            labels: vec![Vec::new(); count],
        };
        for transfer in &listing.transfers {
            if let (Exit::JumpIndirect(targets), Some(family)) = (transfer.exit, search.family_at(transfer.address)) {
                search.has_indirect_jump[family] = true;
                search.has_table_jump[family] |= targets == Targets::Table;
            }
        }
        search.read_pointers(linking)?;
        search.read_offset_tables()?;
        for addresses in search.labels.iter_mut().chain([&mut search.entries]) {
            addresses.sort_unstable();
            addresses.dedup();
        }
        Ok(search)
    }

    /// Whether an indirect jump is known to stay in its function. `table` is the one that it names, if any.
    pub fn classify(&self, address: u64, guess: Targets, table: Option<u64>) -> Targets {
        let Some(piece) = self.listing.piece_at(address) else { return Targets::Unknown };
        let labels = &self.labels[self.families.of_piece[piece]];
        let first = table.and_then(|table| self.file.bytes_at(Location::Address(table))?.first_chunk().copied());
        let is_own =
            |target: u64| labels.binary_search(&target).is_ok() && self.entries.binary_search(&target).is_err();
        let is_table =
            (guess == Targets::Table && !labels.is_empty()) || first.map(u64::from_le_bytes).is_some_and(is_own);
        let Piece { extent, origin } = &self.listing.pieces[piece];
        let switches = &self.listing.stack_switches;
        let first_switch = switches.get(switches.partition_point(|&switch| switch < extent.start));
        if is_table && *origin == Origin::Unwound {
            Targets::Table
        } else if first_switch.is_some_and(|switch| extent.contains(switch)) {
            Targets::Nonlocal
        } else {
            Targets::Unknown
        }
    }

    fn read_pointers(&mut self, linking: &Linking) -> Result<(), Error> {
        let listing = self.listing;
        for &target in linking.exports.iter().chain(listing.references.iter().map(|(_, target)| target)) {
            self.take(target, Evidence::Named);
        }
        for &target in &linking.pointers {
            self.take(target, Evidence::Relocated);
        }
        if let (true, Some(first), Some(last)) =
            (self.file.has_fixed_addresses(), listing.pieces.first(), listing.pieces.last())
        {
            let code = first.extent.start..last.extent.end;
            // Without sections, constants may share the code's segment.
            let mixed = self.file.code_spans()?.into_iter().filter(|span| span.name.is_empty());
            for span in self.file.data_spans()?.into_iter().chain(mixed) {
                // A packed structure can hold a pointer at any offset.
                let words = span.bytes.windows(8).filter_map(|bytes| bytes.try_into().ok()).map(u64::from_le_bytes);
                words.filter(|word| code.contains(word)).for_each(|word| self.take(word, Evidence::Spelled));
            }
        }
        Ok(())
    }

    fn take(&mut self, target: u64, evidence: Evidence) {
        let Some(index) = self.listing.piece_at(target).filter(|_| self.listing.is_instruction(target)) else { return };
        let (piece, family) = (&self.listing.pieces[index], self.families.of_piece[index]);
        let is_start = piece.extent.start == target;
        let is_label = self.has_indirect_jump[family] && (!is_start || self.families.is_part[index]);
        if is_label {
            self.labels[family].push(target);
        }
        // Assembly has functions with several entries, and `__builtin_setjmp` hands out a label.
        let is_meant = evidence == Evidence::Named || (evidence == Evidence::Relocated && !is_label);
        if is_start || is_meant || piece.origin != Origin::Unwound {
            self.entries.push(target);
        }
    }

    /// Movable code has tables of 32-bit offsets. The instruction that finds one can be far from the jump, so every
    /// address that a function takes is tried as a table, for all its jumps.
    fn read_offset_tables(&mut self) -> Result<(), Error> {
        let mut candidates = BTreeSet::new();
        let mut named_labels = vec![Vec::new(); self.labels.len()];
        for &(address, target) in &self.listing.references {
            let Some(family) = self.family_at(address).filter(|&family| self.has_indirect_jump[family]) else {
                continue;
            };
            if self.family_at(target) == Some(family) && self.listing.is_instruction(target) {
                named_labels[family].push(target);
            } else {
                candidates.insert((target, family));
            }
        }
        let is_table = |&&(table, family): &&(u64, usize)| {
            self.offsets(table, table).next().is_some_and(|first| self.family_at(first) == Some(family))
        };
        let tables: BTreeSet<u64> = candidates.iter().filter(is_table).map(|&(table, _)| table).collect();

        let mut reads_left =
            (self.listing.transfers.len() + self.listing.references.len() + 4096) * MOST_READS_PER_INSTRUCTION;
        let mut spend =
            |count: usize| reads_left.checked_sub(count + 1).map(|left| reads_left = left).ok_or(Error::Overlapping);
        for bases in &mut named_labels {
            bases.sort_unstable();
            bases.dedup();
        }
        // Assembly may add an index to a label itself, to reach one of several pieces of code of equal size.
        for (family, bases) in named_labels.iter().enumerate().filter(|&(family, _)| self.has_table_jump[family]) {
            let unreached = &self.listing.unreached;
            let later =
                bases.first().map_or(&[][..], |base| &unreached[unreached.partition_point(|next| next <= base)..]);
            let count = later.iter().take_while(|&&next| self.family_at(next) == Some(family)).count();
            self.labels[family].extend(&later[..count]);
        }
        for (table, family) in candidates {
            let is_own = |target: &u64| self.family_at(*target) == Some(family);
            let slots = (table..=u64::MAX).step_by(4);
            let ends_here = |&(slot, target): &(u64, u64)| slot != table && tables.contains(&slot) && !is_own(&target);
            let mut found: Vec<_> = slots
                .zip(self.offsets(table, table))
                .take_while(|entry| !ends_here(entry))
                .map(|(_, target)| target)
                .collect();
            spend(found.len())?;
            if !self.has_table_jump[family] && !found.iter().any(is_own) {
                found.clear();
            }
            // `goto *(&&base + offsets[i])` counts from a label instead.
            for &base in &named_labels[family] {
                let before = found.len();
                found.extend(self.offsets(table, base).take_while(is_own));
                spend(found.len() - before)?;
            }
            self.labels[family].extend(found.into_iter().filter(|&target| self.listing.is_instruction(target)));
        }
        Ok(())
    }

    /// The targets of a table, up to the first that cannot be one. A case that cannot happen may point just past the end
    /// of its function.
    fn offsets(&self, table: u64, base: u64) -> impl Iterator<Item = u64> {
        let bytes = self.file.bytes_at(Location::Address(table)).unwrap_or_default();
        let offsets = bytes.chunks_exact(4).filter_map(|bytes| bytes.try_into().ok()).map(i32::from_le_bytes);
        offsets.map(move |offset| base.wrapping_add_signed(offset.into())).take_while(|&target| {
            let is_end = || {
                self.listing
                    .piece_at(target.wrapping_sub(1))
                    .is_some_and(|piece| self.listing.pieces[piece].extent.end == target)
            };
            self.listing.is_instruction(target) || is_end()
        })
    }

    fn family_at(&self, address: u64) -> Option<usize> {
        self.listing.piece_at(address).map(|piece| self.families.of_piece[piece])
    }
}
