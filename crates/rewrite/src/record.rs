//! A thread's record: what rewritten code writes behind the GS base, and what the monitor makes of it.
//!
//! Below the base lies one page, which holds a ring of 256 slots. Above the base lie 4 GiB
//! of sparse memory, where each return address has a copy at the low half of its own stack address. The word
//! below a copy holds the whole stack pointer, which tells apart two stacks that are a multiple of 4 GiB apart.

use gate::PAGE_BYTES;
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
pub(crate) const RING_SIZE: usize = DESTINATION + 8;

/// From the ring's page to the GS base. The odd part keeps a copy and its original out of the same cache set.
pub(crate) const BASE_OFFSET: u64 = PAGE_BYTES + 0x840;
pub(crate) const WINDOW_SIZE: u64 = (1 << 32) + 2 * PAGE_BYTES;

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
