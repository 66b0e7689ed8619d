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
    let cells: Vec<_> = cells.chunks_exact(2).take(log::CELL_COUNT as usize / 2).collect();
    let log = LogMemory(&WORDS);
    for (position, cell) in (0..).zip(cells.iter().copied().chain([[0, 0].as_slice(); 2])) {
        log.cell(position).0.store(cell[0], Relaxed);
        log.cell(position).1.store(cell[1], Relaxed);
    }

    let budget = Budget::new(LIMIT);
    let (mut reader, mut policies, mut forks) = (Reader::default(), Policies::new(&budget, Some(head)), Vec::new());
    let outcome = reader.drain(log, u64::MAX, |event| {
        if let Event::RolledBack { .. } = event {
            forks.push(policies.fork());
        }
        policies.judge(event)
    });

    let (passed, rest) = cells.split_at(reader.position() as usize);
    assert!(passed.iter().all(|cell| Event::decode(cell[0], cell[1]).is_some()));
    assert!(budget.peak() <= LIMIT);
    if outcome.is_ok() && reader.confirm_end(log, head).is_ok() {
        assert!(head <= reader.position() && rest.iter().take(2).all(|cell| cell[0] == 0));
    }
});
