//! Reading events in order, and handing their cells back.

use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use abi::log;

use crate::{Event, LogMemory, free_header};

/// Cells go back in blocks, so that the monitor does not write the cache line that the program is filling.
const BLOCK: u64 = 256;
const CELLS_IN_LINE: u64 = 4;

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

/// The monitor's own record of its position. The copy in shared memory is for the program, and is never read back.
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
        (checked..checked + log::CELL_COUNT).filter(|&at| at >= log::CELL_COUNT).for_each(|at| log.prepare_cell(at));
        for offset in [log::HEAD, log::CHECKED, log::RECYCLED] {
            log.word(offset).store(checked, Release);
        }
        Self { checked, recycled: checked, is_closed: false }
    }

    pub fn position(&self) -> u64 {
        self.checked
    }

    /// Judges the events before this position, up to the first free cell, and at most one ring of them. With `u64::MAX`,
    /// that is every event that was logged before the call. Returns how many.
    #[inline]
    pub fn drain<Objection>(
        &mut self,
        log: LogMemory,
        limit: u64,
        mut judge: impl FnMut(Event) -> Result<(), Objection>,
    ) -> Result<u64, Halt<Objection>> {
        let start = self.checked;
        let is_known_filled = limit != u64::MAX;
        let limit = limit.min(start + log::CELL_COUNT);
        while !self.is_closed && self.checked < limit {
            let end = (self.checked + 1).next_multiple_of(BLOCK).min(limit);
            if is_known_filled || log.cell(end - 1).0.load(Relaxed) != free_header(end - 1) {
                fetch(log, self.checked..end);
            }
            let (reached, outcome) = judge_cells(log, self.checked..end, &mut judge);
            self.checked = reached;
            outcome?;
            if reached < end {
                break;
            }
            if reached % BLOCK == 0 {
                self.recycle(log);
            }
        }
        if self.checked != start {
            log.word(log::CHECKED).store(self.checked, Release);
        }
        Ok(self.checked - start)
    }

    /// Where the program says that its events end.
    pub fn head(log: LogMemory) -> u64 {
        log.word(log::HEAD).load(Acquire)
    }

    /// Makes sure that no event hides behind the free cell where a drain stopped. `head` was read before that drain. It
    /// is needed only at held calls, since a program that finds the monitor stuck makes one.
    pub fn confirm_end(&self, log: LogMemory, head: u64) -> Result<(), Damage> {
        let next_is_filled = log.cell(self.checked + 1).0.load(Acquire) != free_header(self.checked + 1);
        let (header, payload) = log.cell(self.checked);
        // The header is read last: an append fills both words at once, and fills cells in order.
        let has_payload = payload.load(Acquire) != 0;
        let is_free = header.load(Acquire) == free_header(self.checked);
        if head > self.checked || (is_free && next_is_filled) {
            Err(Damage::Gap)
        } else if is_free && has_payload {
            Err(Damage::BadFreeCell)
        } else {
            Ok(())
        }
    }

    /// Makes the program's threads wait at their next event. False if one got there first: drain, and try again.
    pub fn try_close(&mut self, log: LogMemory) -> bool {
        let (header, free) = (log.cell(self.checked).0, free_header(self.checked));
        self.is_closed = self.is_closed || header.compare_exchange(free, log::CELL_CLOSED, AcqRel, Acquire).is_ok();
        self.is_closed
    }

    pub fn reopen(&mut self, log: LogMemory) {
        if std::mem::take(&mut self.is_closed) {
            log.cell(self.checked).0.store(free_header(self.checked), Release);
        }
    }

    fn recycle(&mut self, log: LogMemory) {
        (self.recycled..self.checked).for_each(|position| log.prepare_cell(position + log::CELL_COUNT));
        self.recycled = self.checked;
        log.word(log::CHECKED).store(self.checked, Release);
        log.word(log::RECYCLED).store(self.recycled, Release);
    }
}

/// Touches the cells ahead of judging them. Each cache line comes from the program's processor, and in a bare loop the
/// waits overlap.
#[inline]
fn fetch(log: LogMemory, positions: Range<u64>) {
    for line in (positions.start / CELLS_IN_LINE)..positions.end.div_ceil(CELLS_IN_LINE) {
        black_box(log.cell(line * CELLS_IN_LINE).0.load(Relaxed));
    }
}

/// Returns where it stopped: at the end, at a free cell, or at a halt.
#[inline(always)]
#[allow(clippy::redundant_closure, reason = "it carries the order to inline")]
fn judge_cells<Objection>(
    log: LogMemory,
    positions: Range<u64>,
    judge: &mut impl FnMut(Event) -> Result<(), Objection>,
) -> (u64, Result<(), Halt<Objection>>) {
    let end = positions.end;
    for position in positions {
        let (header, payload) = log.cell(position);
        let header = header.load(Acquire);
        match Event::dispatch(
            header,
            payload.load(Relaxed),
            #[inline(always)]
            |event| judge(event),
        ) {
            Some(Ok(())) => {}
            Some(Err(objection)) => return (position, Err(Halt::Objected(objection))),
            None if header == free_header(position) => return (position, Ok(())),
            None => return (position, Err(Halt::Damaged(Damage::BadEvent))),
        }
    }
    (end, Ok(()))
}
