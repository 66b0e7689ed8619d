//! Reads a `struct bailey_portal`. What it says of the trusted function is believed. But its label word must make
//! callers pass public data wherever its arguments are public.

use abi::private::{
    PORTAL_ARGUMENT_BYTES, PORTAL_ARGUMENT_COUNT_OFFSET, PORTAL_BUFFER_BYTES_OFFSET, PORTAL_BYTES, PORTAL_FIRST_FLOAT,
    PORTAL_IN_BUFFER, PORTAL_PROTOTYPE_OFFSET, PORTAL_WORD_OFFSET,
};
use binary::Relocation;

use crate::contract::Word;
use crate::image::Image;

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
        let (word, count) = (Word(number(PORTAL_WORD_OFFSET)?), number(PORTAL_ARGUMENT_COUNT_OFFSET)?);
        let end = address + PORTAL_BYTES + u64::from(count) * PORTAL_ARGUMENT_BYTES;
        if count > MOST_ARGUMENTS || !image.is_read_only(address, end - 1) {
            return None;
        }
        let mut needed = if number(PORTAL_BUFFER_BYTES_OFFSET)? == 0 { 0 } else { Word::TAKES_BUFFER };
        for index in 0..u64::from(count) {
            let [place, _check, is_private, _count] =
                number(PORTAL_BYTES + index * PORTAL_ARGUMENT_BYTES)?.to_le_bytes();
            needed |= match u64::from(place) {
                PORTAL_IN_BUFFER => Word::TAKES_BUFFER,
                ..PORTAL_IN_BUFFER if is_private != 0 => 0,
                place @ ..PORTAL_FIRST_FLOAT => 1 << place,
                place @ ..PORTAL_IN_BUFFER => Word::TAKES_FIRST_FLOAT << (place - PORTAL_FIRST_FLOAT),
                _ => return None,
            };
        }
        let Relocation::Own(prototype) = image.relocated(address + PORTAL_PROTOTYPE_OFFSET)? else { return None };
        let function = image.relocated(address)?;
        (needed & !word.0 == 0).then(|| Self { word, function, prototype: image.text(prototype) })
    }
}
