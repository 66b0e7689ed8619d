//! Reads a `struct bailey_portal`. What it says of the trusted function is believed. But its label word must make
//! callers pass public data wherever its arguments are public.

use binary::Relocation;

use crate::contract::Word;
use crate::image::Image;

const PROTOTYPE: u64 = 16;
const NUMBERS: u64 = 24;
const ARGUMENTS: u64 = 48;
const ARGUMENT_BYTES: u64 = 16;
const MOST_ARGUMENTS: u32 = 255;

#[derive(Clone, Copy)]
pub struct Portal<'data> {
    pub word: Word,
    pub function: Relocation<'data>,
    pub prototype: &'data [u8],
}

impl<'data> Portal<'data> {
    pub fn at(address: u64, image: &Image<'data>) -> Option<Self> {
        let number = |offset| Some(u32::from_le_bytes(*image.bytes(address.checked_add(offset)?).first_chunk()?));
        let (word, buffer_bytes, count) = (Word(number(NUMBERS)?), number(NUMBERS + 4)?, number(NUMBERS + 8)?);
        let end = address + ARGUMENTS + u64::from(count) * ARGUMENT_BYTES;
        if count > MOST_ARGUMENTS || !image.is_read_only(address, end - 1) {
            return None;
        }
        let mut needed = if buffer_bytes == 0 { 0 } else { Word::TAKES_BUFFER };
        for index in 0..u64::from(count) {
            needed |= match number(ARGUMENTS + index * ARGUMENT_BYTES)?.to_le_bytes() {
                [14, ..] => Word::TAKES_BUFFER,
                [place @ 0..6, _, 0, _] => 1 << place,
                [place @ 6..14, _, 0, _] => Word::TAKES_FIRST_FLOAT << (place - 6),
                [0..14, ..] => 0,
                _ => return None,
            };
        }
        let Relocation::Own(prototype) = image.relocated(address + PROTOTYPE)? else { return None };
        let function = image.relocated(address)?;
        (needed & !word.0 == 0).then(|| Self { word, function, prototype: image.text(prototype) })
    }
}
