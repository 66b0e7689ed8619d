//! Reading events in order, and handing their cells back.

use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use abi::log;

use crate::{Event, LogMemory, free_cell};

/// Cells go back in blocks, so that the monitor does not write the cache line that the program is filling.
const BLOCK: u64 = 512;
const CELLS_IN_LINE: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("an event of no known kind or size")]
    BadEvent,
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
    events: u64,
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
        Self { checked, recycled: checked, ..Self::default() }
    }

    pub fn position(&self) -> u64 {
        self.checked
    }

    /// How many this reader has judged.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// Judges the events before this position, up to the first free cell, and at most one ring of them. With `u64::MAX`,
    /// that is every event that was logged before the call. Returns how many cells they took.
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
            if is_known_filled || log.cell(end - 1).load(Relaxed) != free_cell(end - 1) {
                fetch(log, self.checked..end);
            }
            let (reached, others, outcome) = judge_cells(log, self.checked..end, &mut judge);
            self.events += reached - self.checked - others;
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
        let is_free = |position| log.cell(position).load(Acquire) == free_cell(position);
        // The later cells are read first, since cells are filled in order. The next may be a payload that looks free.
        let is_skipped = !(is_free(self.checked + 2) && is_free(self.checked + 1)) && is_free(self.checked);
        if head > self.checked || is_skipped { Err(Damage::Gap) } else { Ok(()) }
    }

    /// Makes the program's threads wait at their next event. False if one got there first: drain, and try again.
    pub fn try_close(&mut self, log: LogMemory) -> bool {
        let (cell, free) = (log.cell(self.checked), free_cell(self.checked));
        self.is_closed = self.is_closed || cell.compare_exchange(free, log::CELL_CLOSED, AcqRel, Acquire).is_ok();
        self.is_closed
    }

    pub fn reopen(&mut self, log: LogMemory) {
        if std::mem::take(&mut self.is_closed) {
            log.prepare_cell(self.checked);
        }
    }

    fn recycle(&mut self, log: LogMemory) {
        // First, so that a thread which is looking for the end never takes a payload for a free cell.
        log.word(log::CHECKED).store(self.checked, Release);
        (self.recycled..self.checked).for_each(|position| log.prepare_cell(position + log::CELL_COUNT));
        self.recycled = self.checked;
        log.word(log::RECYCLED).store(self.recycled, Release);
    }
}

/// Touches the cells ahead of judging them. Each cache line comes from the program's processor, and in a bare loop the
/// waits overlap.
#[inline]
fn fetch(log: LogMemory, positions: Range<u64>) {
    for line in (positions.start / CELLS_IN_LINE)..positions.end.div_ceil(CELLS_IN_LINE) {
        black_box(log.cell(line * CELLS_IN_LINE).load(Relaxed));
    }
}

/// Returns where it stopped: at the end, at a free cell, or at a halt. Also how many cells began no event.
#[inline(always)]
#[allow(clippy::redundant_closure, reason = "it carries the order to inline")]
fn judge_cells<Objection>(
    log: LogMemory,
    positions: Range<u64>,
    judge: &mut impl FnMut(Event) -> Result<(), Objection>,
) -> (u64, u64, Result<(), Halt<Objection>>) {
    let (mut position, mut others) = (positions.start, 0);
    while position < positions.end {
        let cell = log.cell(position).load(Acquire);
        if let Some(event) = Event::short(cell) {
            if let Err(objection) = judge(event) {
                return (position, others, Err(Halt::Objected(objection)));
            }
            position += 1;
            continue;
        }
        let ruling = match position % 2 {
            _ if cell == free_cell(position) => break,
            0 => Event::dispatch(
                cell,
                log.cell(position + 1).load(Relaxed),
                #[inline(always)]
                |event| judge(event),
            ),
            _ => (cell == log::PADDING).then_some(Ok(())),
        };
        match ruling {
            Some(Ok(())) => (position, others) = ((position + 1).next_multiple_of(2), others + 1),
            Some(Err(objection)) => return (position, others, Err(Halt::Objected(objection))),
            None => return (position, others, Err(Halt::Damaged(Damage::BadEvent))),
        }
    }
    (position, others, Ok(()))
}
