//! Finds the instructions that can write the register of protection keys. A jump can land on any byte, so they count
//! at any alignment, whether or not the compiler meant them.

use iced_x86::Mnemonic::{self, Wrpkru, Xrstor, Xrstor64, Xrstors, Xrstors64};
use iced_x86::{Decoder, DecoderOptions, Instruction};

use crate::code::Region;
use crate::{Elf, Error, Functions, Location};

/// Two bytes of opcode, and one that is either a third or the form of the operand.
const SEQUENCE_SIZE: usize = 3;
const KEY_INSTRUCTIONS: [Mnemonic; 5] = [Wrpkru, Xrstor, Xrstor64, Xrstors, Xrstors64];

fn starting_with(bytes: &[u8]) -> Option<Mnemonic> {
    // With a register for an operand, the same opcodes are other instructions, such as lfence.
    let is_memory_form = |modrm: u8, extension| modrm >> 6 != 3 && (modrm >> 3) & 7 == extension;
    match *bytes {
        [0x0f, 0x01, 0xef, ..] => Some(Wrpkru),
        [0x0f, 0xae, modrm, ..] if is_memory_form(modrm, 5) => Some(Xrstor),
        [0x0f, 0xc7, modrm, ..] if is_memory_form(modrm, 3) => Some(Xrstors),
        _ => None,
    }
}

/// The 64-bit form, if there is one and the byte before the opcode selects it.
fn widened_by(instruction: Mnemonic, prefix: u8) -> Option<Mnemonic> {
    match (instruction, prefix) {
        (Xrstor, 0x48..=0x4f) => Some(Xrstor64),
        (Xrstors, 0x48..=0x4f) => Some(Xrstors64),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Decoding its function from the start arrives at it.
    Intended,
    /// It is inside another instruction, across several, or in data.
    Unintended,
    /// It is in no known function, or that function does not decode.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeySequence {
    /// Where the opcode is. `judge` moves it back to the first prefix.
    pub location: Location,
    pub instruction: Mnemonic,
    pub intent: Intent,
}

impl<'data> Elf<'data> {
    /// Every sequence, in order and not yet judged. There can be one for every three bytes of the file.
    pub fn key_sequences(&self) -> Result<impl Iterator<Item = KeySequence>, Error> {
        let regions = self.executable_regions()?;
        Ok((0..regions.len()).flat_map(move |index| {
            let Region { start, bytes } = regions[index];
            let size = bytes.len() as u64;
            let adjoining = regions.get(index + 1).filter(|next| next.start.distance_from(start) == Some(size));
            let following = adjoining.map_or(&[][..], |next| next.bytes);
            bytes.iter().enumerate().filter(|&(_, &byte)| byte == 0x0f).filter_map(move |(offset, _)| {
                let mut window = bytes[offset..].iter().chain(following);
                let window: [u8; SEQUENCE_SIZE] = [*window.next()?, *window.next()?, *window.next()?];
                let instruction = starting_with(&window)?;
                let location = start.offset_by(offset.try_into().ok()?)?;
                Some(KeySequence { location, instruction, intent: Intent::Unknown })
            })
        }))
    }

    /// Sorts the sequences, and finds each one's intent and exact form.
    pub fn judge(&self, sequences: &mut [KeySequence], functions: &Functions) {
        // Sorted, so that no function is decoded twice.
        sequences.sort_by_key(|sequence| sequence.location);
        let mut sweep: Option<Sweep> = None;
        for sequence in sequences {
            let start = functions.start_around(sequence.location);
            if start != sweep.as_ref().map(|sweep| sweep.start) {
                sweep = start.and_then(|start| Some(Sweep::new(start, self.bytes_at(start)?)));
            }
            let opcode = sequence.location;
            if !self.is_meant_as_code(opcode) {
                sequence.intent = Intent::Unintended;
            } else if let Some((start, instruction)) = sweep.as_mut().and_then(|sweep| sweep.instruction_at(opcode)) {
                if KEY_INSTRUCTIONS.contains(&instruction) && self.opcode_of(start) == Some(opcode) {
                    *sequence = KeySequence { location: start, instruction, intent: Intent::Intended };
                    continue;
                }
                sequence.intent = Intent::Unintended;
            }
            if let Some((location, instruction)) = self.widened(sequence) {
                *sequence = KeySequence { location, instruction, ..*sequence };
            }
        }
    }

    /// Finds the opcode as the first 0x0f byte: each of these opcodes starts with one, and no prefix has that value.
    fn opcode_of(&self, instruction: Location) -> Option<Location> {
        let prefixes = self.bytes_at(instruction)?.iter().position(|&byte| byte == 0x0f)?;
        instruction.offset_by(prefixes.try_into().ok()?)
    }

    fn widened(&self, sequence: &KeySequence) -> Option<(Location, Mnemonic)> {
        let prefix = sequence.location.offset_by(-1)?;
        Some((prefix, widened_by(sequence.instruction, *self.bytes_at(prefix)?.first()?)?))
    }
}

/// Decodes one function from its start, only ever forwards.
struct Sweep<'data> {
    start: Location,
    decoder: Decoder<'data>,
    latest: Option<Instruction>,
}

impl<'data> Sweep<'data> {
    fn new(start: Location, bytes: &'data [u8]) -> Self {
        Self { start, decoder: Decoder::new(64, bytes, DecoderOptions::NONE), latest: None }
    }

    /// The start and kind of the instruction that holds a byte. None from the first invalid instruction on.
    fn instruction_at(&mut self, location: Location) -> Option<(Location, Mnemonic)> {
        let offset = location.distance_from(self.start)?;
        loop {
            match self.latest {
                Some(latest) if latest.is_invalid() => return None,
                Some(latest) if offset < latest.next_ip() => {
                    return Some((self.start.offset_by(latest.ip().try_into().ok()?)?, latest.mnemonic()));
                }
                _ => self.latest = Some(self.decoder.decode()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patterns_are_exactly_what_the_decoder_accepts() {
        for [second, third] in (0..=u16::MAX).map(u16::to_le_bytes) {
            let decode = |bytes: &[u8]| {
                let mnemonic = Decoder::new(64, bytes, DecoderOptions::NONE).decode().mnemonic();
                KEY_INSTRUCTIONS.contains(&mnemonic).then_some(mnemonic)
            };
            let bytes = [0x49, 0x0f, second, third, 0, 0, 0, 0, 0];
            let found = starting_with(&bytes[1..]);
            assert_eq!(found, decode(&bytes[1..]), "{bytes:x?}");
            assert_eq!(found.map(|found| widened_by(found, bytes[0]).unwrap_or(found)), decode(&bytes), "{bytes:x?}");
        }
    }
}
