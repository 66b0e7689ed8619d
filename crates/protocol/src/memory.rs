//! The words that the program and the monitor share.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use abi::log;

pub const LOG_WORDS: usize = index_of(log::BYTES);

#[allow(clippy::cast_possible_truncation)]
const fn index_of(offset: u64) -> usize {
    (offset / 8) as usize
}

/// What the cell of this position holds until it is filled.
#[inline]
pub const fn free_cell(position: u64) -> u64 {
    position >> log::LAP_SHIFT
}

#[derive(Clone, Copy)]
pub struct LogMemory<'mapping>(pub &'mapping [AtomicU64; LOG_WORDS]);

impl<'mapping> LogMemory<'mapping> {
    /// The offset is one of those in runtime/abi/log.h.
    #[inline]
    pub fn word(self, offset: u64) -> &'mapping AtomicU64 {
        &self.0[index_of(offset)]
    }

    #[inline]
    pub fn cell(self, position: u64) -> &'mapping AtomicU64 {
        self.word(log::CELLS + position % log::CELL_COUNT * 8)
    }

    /// The address that the program gave as the site of the check at this position.
    pub fn site(self, position: u64) -> u64 {
        self.word(log::SITES + position % log::CELL_COUNT / 2 * 8).load(Relaxed)
    }

    /// Changes when a thread starts to wait for the monitor, or expects to.
    #[inline]
    pub fn doorbell(self) -> u64 {
        self.word(log::DOORBELL).load(Acquire)
    }

    pub fn waiter_runs_on(self, processor: u64) -> bool {
        self.word(log::WAITER).load(Relaxed) == processor + 1
    }

    /// With None, the program stops waiting in user space, and its next call is held.
    pub fn announce_verifier(self, processor: Option<u64>) {
        let announced = processor.map_or(0, |number| number + 1);
        // The program reads this cache line for every event, so it is written only if the value changes.
        if self.word(log::VERIFIER).load(Relaxed) != announced {
            self.word(log::VERIFIER).store(announced, Release);
        }
    }

    /// Lets the process append without a lock.
    pub fn announce_alone(self, is_alone: bool) {
        self.word(log::ALONE).store(is_alone.into(), Release);
    }

    /// Tells a thread that has waited for the monitor, but not yet made its call, that it must wait again.
    pub fn announce_signal(self) {
        self.word(log::SIGNALS).fetch_add(1, Release);
    }

    /// Makes the cell free for the event at this position.
    #[inline]
    pub(crate) fn prepare_cell(self, position: u64) {
        self.cell(position).store(free_cell(position), Release);
    }
}
