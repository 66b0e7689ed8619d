//! The file as it will be in memory: what can run, and what cannot change.

use std::ops::Range;

use binary::{Elf, Mapping, Memory, Relocation};
use iced_x86::{Decoder, DecoderOptions, Instruction};

use crate::Reason;
use crate::contract::{ADDRESS_SECTION, MAGIC, MAGIC_DISTANCE, WORD_DISTANCE, Word};

const LONGEST_TEXT: usize = 1024;

pub struct Image<'data> {
    memory: Memory<'data>,
    /// The runtime puts variables' addresses here, and nothing else.
    address_slots: Range<u64>,
    /// Every address that a check of the magic number lets through, in order.
    pub entries: Vec<u64>,
}

impl<'data> Image<'data> {
    pub fn load(file: &Elf<'data>) -> Result<Self, binary::Error> {
        let address_slots = file.section_addresses(ADDRESS_SECTION).unwrap_or(0..0);
        let mut image = Self { memory: file.memory()?, address_slots, entries: Vec::new() };
        let code = image.memory.mappings.iter().filter(|mapping| mapping.is_executable);
        image.entries = code.flat_map(|mapping| image.entries_in(mapping)).collect();
        Ok(image)
    }

    fn entries_in(&self, code: &Mapping) -> impl Iterator<Item = u64> {
        let (magic, Range { start, end }) = (MAGIC.to_le_bytes(), code.addresses.clone());
        // The number may begin in the mapping before, which need not be executable.
        let straddling = (start.max(MAGIC_DISTANCE)..start + MAGIC_DISTANCE).filter(move |entry| {
            (entry - MAGIC_DISTANCE..).zip(magic).all(|(address, byte)| self.bytes(address).first() == Some(&byte))
        });
        let within = (start + MAGIC_DISTANCE..end).zip(code.bytes.windows(magic.len()));
        straddling.chain(within.filter(move |(_, bytes)| *bytes == magic).map(|(entry, _)| entry))
    }

    /// What must hold before anything that is learnt from the code means something.
    pub fn check(&self) -> Result<(), Reason> {
        let memory = &self.memory;
        if self.entries.is_empty() {
            Err(Reason::NoUntrustedCode)
        } else if !memory.is_position_independent {
            Err(Reason::FixedAddresses)
        } else if memory.has_text_relocations || memory.mappings.iter().any(|it| it.is_writable && it.is_executable) {
            Err(Reason::WritableCode)
        } else if memory.has_executable_stack {
            Err(Reason::ExecutableStack)
        } else {
            Ok(())
        }
    }

    fn mapping(&self, address: u64) -> Option<&Mapping<'data>> {
        self.memory.mappings.iter().find(|mapping| mapping.addresses.contains(&address))
    }

    /// From an address to the end of its mapping, before any relocation.
    pub fn bytes(&self, address: u64) -> &'data [u8] {
        let rest =
            |mapping: &Mapping<'data>| mapping.bytes.get(usize::try_from(address - mapping.addresses.start).ok()?..);
        self.mapping(address).and_then(rest).unwrap_or_default()
    }

    /// Bytes that not even the loader changes.
    pub fn constant<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let last = address.checked_add(N as u64 - 1)?;
        let is_fixed = self.is_read_only(address, last) && self.relocations_within(address, last).is_empty();
        self.bytes(address).first_chunk().copied().filter(|_| is_fixed)
    }

    /// A string for messages. No verdict depends on it.
    pub fn text(&self, address: u64) -> &'data [u8] {
        let bytes = self.bytes(address);
        bytes[..bytes.len().min(LONGEST_TEXT)].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn is_read_only(&self, first: u64, last: u64) -> bool {
        self.mapping(first).is_some_and(|mapping| {
            holds(&mapping.addresses, first, last) && (!mapping.is_writable || holds(&self.memory.relro, first, last))
        })
    }

    pub fn is_executable(&self, address: u64) -> bool {
        self.mapping(address).is_some_and(|mapping| mapping.is_executable)
    }

    pub fn is_address_slot(&self, first: u64, last: u64) -> bool {
        holds(&self.address_slots, first, last)
    }

    /// The relocation of the word at an address, if the word is read-only once the loader has applied it.
    pub fn relocated(&self, address: u64) -> Option<Relocation<'data>> {
        let last = address.checked_add(7).filter(|&last| self.is_read_only(address, last))?;
        match *self.relocations_within(address, last) {
            [] => None,
            [(exactly, relocation)] if exactly == address => Some(relocation),
            _ => Some(Relocation::Other),
        }
    }

    fn relocations_within(&self, first: u64, last: u64) -> &[(u64, Relocation<'data>)] {
        let all = &self.memory.relocations;
        &all[all.partition_point(|&(slot, _)| slot.saturating_add(7) < first)
            ..all.partition_point(|&(slot, _)| slot <= last)]
    }

    pub fn is_entry(&self, address: u64) -> bool {
        self.entries.binary_search(&address).is_ok()
    }

    pub fn word(&self, entry: u64) -> Result<Word, Reason> {
        let word = self.constant(entry.wrapping_sub(WORD_DISTANCE)).map(u32::from_le_bytes);
        word.filter(|word| word & !Word::KNOWN == 0).map(Word).ok_or(Reason::Prefix)
    }

    /// Decodes as AMD's processors do, where a prefix can make a branch 16 bits wide. Such branches are then rejected.
    pub fn decoder(&self, address: u64) -> Decoder<'data> {
        Decoder::with_ip(64, self.bytes(address), address, DecoderOptions::AMD)
    }

    pub fn instructions<const N: usize>(&self, address: u64) -> [Instruction; N] {
        let mut decoder = self.decoder(address);
        std::array::from_fn(|_| decoder.decode())
    }
}

fn holds(range: &Range<u64>, first: u64, last: u64) -> bool {
    range.start <= first && first <= last && last < range.end
}
