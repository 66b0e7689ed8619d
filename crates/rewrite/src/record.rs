//! A thread's record: what rewritten code writes behind the GS base, and what the monitor makes of it.
//!
//! Below the base lie a page with a ring of 256 slots, and two tables about `jmp_buf`s. Above it, each word of the stack
//! has a place of 16 bytes, found by the low bits of its address: a copy of the return address there, and the whole
//! address, which tells apart the words that share the place.

use serde::{Deserialize, Serialize};

pub(crate) const SLOTS: usize = 256;

/// Offsets in the ring's page. A slot is a 32-bit word that names a site, and a 64-bit target if the site has one.
pub(crate) const TARGETS: usize = 0;
pub(crate) const WORDS: usize = TARGETS + 8 * SLOTS;
/// A 32-bit word: the slot that is written next.
pub(crate) const NEXT: usize = WORDS + 4 * SLOTS;
/// Four words, where a sequence saves the registers that it needs. The stack will not do: its red zone may be in use.
pub(crate) const SPILLS: usize = NEXT + 8;
/// Where an indirect transfer is going, if no register is free to hold that.
pub(crate) const DESTINATION: usize = SPILLS + 32;
/// The buffer of a `setjmp` that has yet to return, or zero.
pub(crate) const FILLING: usize = DESTINATION + 8;
pub(crate) const RING_SIZE: usize = FILLING + 8;
/// Selects the bits of a stack address that find its place.
pub(crate) const MASK: usize = RING_SIZE;

/// The buffers that `setjmp` was given, by a hash of their address. A later one may take the place of an earlier.
pub(crate) const BUFFERS: usize = 4096;
pub(crate) const BUFFER_BITS: u8 = 12;
pub(crate) const SEALS: usize = BUFFERS + (8 << BUFFER_BITS);
pub(crate) const SEAL_BITS: u8 = 16;
/// Where a `jmp_buf` has its stack pointer and its place in the code, in glibc and in musl.
pub(crate) const BUFFER_STACK: u8 = 48;
pub(crate) const BUFFER_PLACE: u8 = 56;
pub(crate) const MULTIPLIER: u32 = 0x61c8_8647;

/// From the ring's page to the GS base.
pub(crate) const BASE_OFFSET: u64 = (SEALS + (1 << SEAL_BITS)) as u64;

/// A word holds a site's number in these low bits, and its module's number, from 1, in the rest.
pub(crate) const SITE_BITS: u32 = 24;
pub(crate) const EMPTY_WORD: u32 = 0;
pub(crate) const SIGNAL_WORD: u32 = 1;
/// The monitor's note of an arrival that had no site. The slot's target says where.
pub(crate) const ARRIVAL_WORD: u32 = 2;

/// How many events a check looks at, unless it is told otherwise.
pub const DEFAULT_PATH_LENGTH: usize = 64;
/// An event takes up to two slots, and the oldest slot may be half overwritten.
pub const LONGEST_PATH: usize = SLOTS / 2 - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EdgeKind {
    Call,
    IndirectCall,
    /// An indirect jump that may leave its function.
    Jump,
    Return,
    /// A `ret` that follows a push, or a load of the stack pointer, and so is a jump.
    Switch,
}

/// A step on a thread's path. Addresses are those of the original code, as loaded. `from` is the instruction's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Edge {
        kind: EdgeKind,
        from: u64,
        to: u64,
    },
    /// Control came from code that is not recorded, or by an indirect jump that stays in its function.
    Arrival {
        to: u64,
    },
    /// A signal's handler was started, and has not returned. If it is recorded, its events follow.
    Signal,
    /// No rewritten code could have written this slot.
    Forged,
}

impl Event {
    /// Where an indirect edge led.
    pub(crate) fn target(self) -> Option<u64> {
        match self {
            Self::Edge { kind, to, .. } if kind != EdgeKind::Call => Some(to),
            _ => None,
        }
    }
}

/// A snapshot of the ring's page.
#[derive(Clone)]
pub(crate) struct Ring(pub [u8; RING_SIZE]);

impl Ring {
    pub const EMPTY: Self = Self([0; RING_SIZE]);

    /// Words and targets, oldest first, without the slot that is written next.
    pub fn slots(&self) -> impl Iterator<Item = (u32, u64)> {
        (1..SLOTS).map(|age| (usize::from(self.0[NEXT]) + age) % SLOTS).map(|slot| {
            (u32::from_le_bytes(self.field(WORDS + 4 * slot)), u64::from_le_bytes(self.field(TARGETS + 8 * slot)))
        })
    }

    pub fn append(&mut self, word: u32, target: u64) {
        let slot = usize::from(self.0[NEXT]);
        self.0[WORDS + 4 * slot..][..4].copy_from_slice(&word.to_le_bytes());
        self.0[TARGETS + 8 * slot..][..8].copy_from_slice(&target.to_le_bytes());
        self.0[NEXT] = self.0[NEXT].wrapping_add(1);
    }

    fn field<const SIZE: usize>(&self, offset: usize) -> [u8; SIZE] {
        std::array::from_fn(|index| self.0[offset + index])
    }
}

pub(crate) fn buffer_field(buffer: u64) -> usize {
    BUFFERS + 8 * top_bits(multiplied(buffer), BUFFER_BITS)
}

pub(crate) fn seal_field(buffer: u64, place: u64, stack_pointer: u64) -> usize {
    SEALS + top_bits(multiplied(multiplied(place ^ buffer).wrapping_add(stack_pointer)), SEAL_BITS)
}

fn multiplied(value: u64) -> u64 {
    value.wrapping_mul(u64::from(MULTIPLIER).pow(2))
}

fn top_bits(value: u64, bits: u8) -> usize {
    usize::try_from(value >> (64 - bits)).expect("a table is small")
}

/// The last `length` events, less each arrival that only repeats where the edge before it led.
pub(crate) fn path_of(events: impl Iterator<Item = Event>, length: usize) -> Vec<Event> {
    let mut path = Vec::with_capacity(SLOTS);
    let mut announced = None;
    for event in events {
        if announced.is_none_or(|to| event != Event::Arrival { to }) {
            path.push(event);
        }
        announced = event.target();
    }
    path.drain(..path.len().saturating_sub(length));
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ring_keeps_the_newest_slots_in_order() {
        let mut ring = Ring::EMPTY;
        (1..=1000).for_each(|word| ring.append(word, u64::from(word) << 32));
        assert!(ring.slots().eq((746..=1000).map(|word| (word, u64::from(word) << 32))));
    }

    #[test]
    fn only_the_first_arrival_after_an_edge_is_dropped() {
        let (jump, arrival) = (Event::Edge { kind: EdgeKind::Jump, from: 1, to: 2 }, Event::Arrival { to: 2 });
        assert_eq!(path_of([Event::Signal, jump, arrival, arrival].into_iter(), 2), [jump, arrival]);
    }
}
