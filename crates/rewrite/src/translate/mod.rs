//! A file's code, moved and made to record its path; and what takes the place of the original.
//!
//! Pointers to code and return addresses keep their values. So the original keeps a jump wherever one of them may lead,
//! and each call instruction. All the rest of it becomes traps.

mod assembler;
mod jump_buffers;
mod liveness;
mod moved_returns;
mod mover;
mod plan;
mod relocatable;
mod sequences;
mod stubs;
mod text;

#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;

use binary::Elf;
use graph::Graph;
use serde::{Deserialize, Serialize};

pub use self::mover::distance;
use self::relocatable::Relocatable;
use crate::record::SITE_BITS;
use crate::{EdgeKind, Event, Refusal};

/// The most code that a file may have, which keeps offsets within 32 bits.
pub const CODE_LIMIT: u64 = 64 << 20;
const CALL_SIZE: u32 = 5;
const TRAP: u8 = 0xcc;

type Sink<'a> = &'a dyn Fn(u64, &[u8]) -> io::Result<()>;

/// Offsets into the original count from `start`.
#[derive(Default, Serialize, Deserialize)]
pub struct Translation {
    /// The address of the first instruction, as the file has it.
    pub start: u64,
    moved: Relocatable,
    /// What the original becomes, in the ranges of `replaced`.
    stubs: Relocatable,
    replaced: Vec<Range<u32>>,
    sites: Vec<Site>,
    /// In order of both offsets.
    marks: Vec<Mark>,
    /// The end and size of each direct call that has prefixes, in order.
    long_calls: Vec<(u32, u32)>,
    /// The traps that a return address reaches if it differs from its copy, or a `jmp_buf` with no seal, in order.
    mismatch_traps: Vec<(u32, Leaving)>,
    /// The landings that had no room for a jump, in order, and where each should lead.
    cramped: Vec<(u32, u32)>,
    /// Bytes among the code that were taken for data, and left as they are.
    pub data_bytes: u64,
}

/// A place that appends to the ring.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Site {
    kind: SiteKind,
    original: u32,
    /// Where the moved code has the word that it appends.
    word: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum SiteKind {
    /// The start of a function that was called directly. The slot's target is the return address.
    Called,
    Arrival,
    /// The slot's target is where it led.
    Edge(EdgeKind),
    /// A call to a stub, and the stub's jump through an import's slot.
    ImportCall {
        stub: u32,
        jump: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Leaving {
    Return,
    TailCall,
    LongJump,
}

/// Pairs an offset in the original with one in the moved code. From one mark to the next, code of equal length is a
/// plain copy; otherwise it stands for one instruction.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mark {
    original: u32,
    moved: u32,
}

impl Translation {
    /// Also gives the bytes of both copies, with the moved one first.
    pub fn new(file: &Elf, graph: &Graph) -> Result<(Self, Vec<u8>), Refusal> {
        let text = text::Text::find(file, &graph.code)?;
        let plan = plan::Plan::new(file, graph, &text)?;
        let layout = stubs::Layout::new(&text, &plan);
        let (mut translation, places) = mover::move_code(&text, &plan, &layout)?;
        if translation.sites.len() >> SITE_BITS != 0 {
            return Err(Refusal::TooMuchCode);
        }
        (translation.stubs, translation.cramped) = layout.write(&text, &plan, &places);
        let mut code = translation.moved.finish();
        code.append(&mut translation.stubs.finish());
        translation.start = text.start;
        translation.data_bytes = text.data_bytes;
        translation.replaced = text.replaced;
        Ok((translation, code))
    }

    pub fn moved_size(&self) -> u64 {
        self.moved.size.into()
    }

    /// From the first instruction of the original to the end of its last.
    pub fn original_size(&self) -> u64 {
        self.stubs.size.into()
    }

    /// Whether the two copies reach each other, if `distance` leads from the moved code to `start`.
    pub fn reaches(&self, distance: i64) -> bool {
        self.moved.reaches(distance) && self.stubs.reaches(-distance)
    }

    /// Passes on the moved code in pieces, each with its offset. The distance must be within reach.
    pub fn write_moved(&self, code: &[u8], distance: i64, module_number: u8, write: Sink) -> io::Result<()> {
        let mut numbers = self.sites.iter().map(|site| site.word + 3).peekable();
        self.moved.relocate(code, &(0..self.moved.size), distance, |start, piece| {
            while let Some(at) = numbers.next_if(|&at| at - start < narrow(piece.len())) {
                piece[(at - start) as usize] = module_number;
            }
            write(start.into(), piece)
        })
    }

    /// Likewise what takes the place of the original.
    pub fn write_stubs(&self, code: &[u8], distance: i64, write: Sink) -> io::Result<()> {
        let stubs = &code[self.moved.size as usize..];
        let mut ranges = self.replaced.iter();
        ranges.try_for_each(|range| self.stubs.relocate(stubs, range, -distance, |at, piece| write(at.into(), piece)))
    }

    pub fn replaces(&self, address: u64) -> bool {
        self.offset(address).is_some_and(|offset| contains(&self.replaced, offset))
    }

    /// The address of the instruction that an offset in the moved code stands for.
    pub fn original_of(&self, moved: u32) -> u64 {
        let index = self.marks.partition_point(|mark| mark.moved <= moved).saturating_sub(1);
        let mark = self.marks[index];
        self.address(mark.original + if is_copy(&self.marks, index) { moved - mark.moved } else { 0 })
    }

    /// The offset at which an instruction runs, with no record of an arrival.
    pub fn moved_of(&self, address: u64) -> Option<u32> {
        moved_of(&self.marks, self.offset(address)?)
    }

    pub fn cramped_landing(&self, address: u64) -> Option<u32> {
        look_up(&self.cramped, self.offset(address)?)
    }

    pub fn mismatch_trap(&self, moved: u32) -> Option<Leaving> {
        look_up(&self.mismatch_traps, moved)
    }

    /// What a slot of the ring means, in a file that the loader has moved by `bias`.
    pub fn decode(&self, site: u32, to: u64, bias: u64, events: &mut Vec<Event>) {
        let Some(site) = self.sites.get(site as usize) else { return events.push(Event::Forged) };
        let loaded = |offset| self.address(offset).wrapping_add(bias);
        let from = loaded(site.original);
        let event = match site.kind {
            SiteKind::Called => {
                let size = self.offset(to.wrapping_sub(bias)).and_then(|end| look_up(&self.long_calls, end));
                Event::Edge { kind: EdgeKind::Call, from: to.wrapping_sub(size.unwrap_or(CALL_SIZE).into()), to: from }
            }
            SiteKind::Arrival => Event::Arrival { to: from },
            SiteKind::Edge(kind) => Event::Edge { kind, from, to },
            SiteKind::ImportCall { stub, jump } => {
                events.push(Event::Edge { kind: EdgeKind::Call, from, to: loaded(stub) });
                Event::Edge { kind: EdgeKind::Jump, from: loaded(jump), to }
            }
        };
        events.push(event);
    }

    fn address(&self, offset: u32) -> u64 {
        self.start + u64::from(offset)
    }

    fn offset(&self, address: u64) -> Option<u32> {
        address.checked_sub(self.start)?.try_into().ok()
    }
}

fn is_copy(marks: &[Mark], index: usize) -> bool {
    let mark = marks[index];
    marks.get(index + 1).is_some_and(|next| next.moved - mark.moved == next.original - mark.original)
}

fn moved_of(marks: &[Mark], original: u32) -> Option<u32> {
    let index = marks.partition_point(|mark| mark.original <= original).checked_sub(1)?;
    let past = original - marks[index].original;
    (past == 0 || is_copy(marks, index)).then(|| marks[index].moved + past)
}

fn look_up<T: Copy>(table: &[(u32, T)], key: u32) -> Option<T> {
    table.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| table[index].1)
}

fn contains<T: Copy + Ord>(ranges: &[Range<T>], value: T) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= value)).is_some_and(|range| range.start <= value)
}

fn indexes(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// For offsets and counts, which [`CODE_LIMIT`] bounds.
fn narrow<T: TryInto<u32>>(value: T) -> u32 {
    value.try_into().unwrap_or(u32::MAX)
}
