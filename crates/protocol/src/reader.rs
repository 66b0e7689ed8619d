//! Reading events in order, and handing their cells back.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::{Event, LogMemory, layout};

/// Cells go back in blocks, so that the monitor does not write the cache line that the program is filling.
const BLOCK: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("an event of no known kind or size")]
    BadEvent,
    #[error("a free cell was overwritten")]
    BadFreeCell,
    #[error("an event was erased or skipped")]
    Gap,
}

/// Why a reader cannot go on. It stays at the cell in question, so nothing later ever counts as checked.
#[derive(Debug, PartialEq, Eq)]
pub enum Halt<Objection> {
    Damaged(Damage),
    Objected(Objection),
}

/// The monitor's own copy of where it is. What the shared memory says about that is only for the program.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    checked: u64,
    recycled: u64,
    is_closed: bool,
}

impl Reader {
    /// For a child of fork, in zeroed memory. It goes on from its parent's position, since a signal handler that forks
    /// may have interrupted an append.
    pub fn continuing(parent: &Self, log: LogMemory) -> Self {
        let checked = parent.checked;
        (checked..checked + layout::CELL_COUNT)
            .filter(|&at| at >= layout::CELL_COUNT)
            .for_each(|at| log.prepare_cell(at));
        for offset in [layout::HEAD, layout::CHECKED, layout::RECYCLED] {
            log.word(offset).store(checked, Release);
        }
        Self { checked, recycled: checked, is_closed: false }
    }

    pub fn position(&self) -> u64 {
        self.checked
    }

    /// Judges every event that was logged before the call, and at most one ring of them. Returns how many.
    #[inline]
    pub fn drain<Objection>(
        &mut self,
        log: LogMemory,
        mut judge: impl FnMut(Event) -> Result<(), Objection>,
    ) -> Result<u64, Halt<Objection>> {
        let start = self.checked;
        while !self.is_closed && self.checked - start < layout::CELL_COUNT {
            let (header, payload) = log.cell(self.checked);
            let header = header.load(Acquire);
            if header == 0 {
                break;
            }
            let event = Event::decode(header, payload.load(Relaxed)).ok_or(Halt::Damaged(Damage::BadEvent))?;
            judge(event).map_err(Halt::Objected)?;
            self.checked += 1;
            if self.checked % BLOCK == 0 {
                self.recycle(log);
            }
        }
        if self.checked != start {
            log.word(layout::CHECKED).store(self.checked, Release);
        }
        Ok(self.checked - start)
    }

    /// Where the program says that its events end.
    pub fn head(log: LogMemory) -> u64 {
        log.word(layout::HEAD).load(Acquire)
    }

    /// Makes sure that nothing hides behind the cell where a drain stopped. The head was read before that drain. A
    /// program that finds the monitor stuck makes a held call, so this is needed only there.
    pub fn confirm_end(&self, log: LogMemory, head: u64) -> Result<(), Damage> {
        let next_is_filled = log.cell(self.checked + 1).0.load(Acquire) != 0;
        let (header, payload) = log.cell(self.checked);
        // The header is read last: an append fills both words at once, and fills cells in order.
        let lap = payload.load(Acquire);
        let is_free = header.load(Acquire) == 0;
        if head > self.checked || (is_free && next_is_filled) {
            Err(Damage::Gap)
        } else if is_free && lap != self.checked >> layout::LAP_SHIFT {
            Err(Damage::BadFreeCell)
        } else {
            Ok(())
        }
    }

    /// Makes the program's threads wait at their next event. False if one got there first: drain, and try again.
    pub fn try_close(&mut self, log: LogMemory) -> bool {
        let header = log.cell(self.checked).0;
        self.is_closed = self.is_closed || header.compare_exchange(0, layout::CELL_CLOSED, AcqRel, Acquire).is_ok();
        self.is_closed
    }

    pub fn reopen(&mut self, log: LogMemory) {
        if std::mem::take(&mut self.is_closed) {
            log.cell(self.checked).0.store(0, Release);
        }
    }

    fn recycle(&mut self, log: LogMemory) {
        (self.recycled..self.checked).for_each(|position| log.prepare_cell(position + layout::CELL_COUNT));
        self.recycled = self.checked;
        log.word(layout::CHECKED).store(self.checked, Release);
        log.word(layout::RECYCLED).store(self.recycled, Release);
    }
}
