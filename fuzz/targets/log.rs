//! Whatever a program writes in its log, the monitor must not crash, pass its budget, or pass an event that is not valid.

#![no_main]

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use monitor::Budget;
use monitor::policies::{Policies, Policy};
use protocol::{Event, LOG_WORDS, LogMemory, Reader};
use abi::log;

const LIMIT: u64 = 1 << 16;

static WORDS: LazyLock<Box<[AtomicU64; LOG_WORDS]>> =
    LazyLock::new(|| (0..LOG_WORDS).map(|_| AtomicU64::new(0)).collect::<Box<[_]>>().try_into().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words: Vec<_> = bytes.chunks_exact(8).map(|word| u64::from_le_bytes(word.try_into().unwrap())).collect();
    let Some((&head, cells)) = words.split_first() else { return };
    let cells = &cells[..cells.len().min(log::CELL_COUNT as usize / 2)];
    let log = LogMemory(&WORDS);
    for (position, &cell) in (0..).zip(cells.iter().chain(&[0; 4])) {
        log.cell(position).store(cell, Relaxed);
    }

    let budget = Budget::new(LIMIT);
    let (mut reader, mut policies, mut forks) = (Reader::default(), Policies::new(&budget, Some(head)), Vec::new());
    let outcome = reader.drain(log, u64::MAX, |event| {
        if let Event::RolledBack { .. } = event {
            forks.push(policies.fork());
        }
        policies.judge(event)
    });

    let cell = |position: u64| cells.get(position as usize).copied().unwrap_or(0);
    let mut position = 0;
    while position < reader.position() {
        let is_single = Event::short(cell(position)).is_some() || cell(position) == log::PADDING;
        assert!(is_single || (position % 2 == 0 && Event::decode(cell(position), cell(position + 1)).is_some()));
        position += if is_single { 1 } else { 2 };
    }
    assert!(position == reader.position() && budget.peak() <= LIMIT);
    if outcome.is_ok() && reader.confirm_end(log, head).is_ok() {
        assert!(head <= position && (position..position + 3).all(|position| cell(position) == 0));
    }
});
