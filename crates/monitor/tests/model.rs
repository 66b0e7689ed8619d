//! The monitor against a model that is too simple to be wrong: a map from addresses to bytes.
//! tests/monitor/differential.c adds the table in the process to the comparison.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use abi::log;
use monitor::Budget;
use monitor::policies::{Policies, Policy};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use protocol::{Bytes, Check, DataChange, DataCheck, Event, LOG_WORDS, LogMemory, Reader, Span};

const PAGE: u64 = 4096;
const AMPLE: u64 = 1 << 30;
const FIRST_INDEX: u16 = 3;

#[derive(Clone, Debug)]
enum Step {
    Define {
        address: u64,
        size: u8,
        value: u64,
    },
    Forget(Span),
    /// With the bits in which it differs from the truth.
    Check {
        address: u64,
        size: u8,
        error: u64,
    },
    Fork,
    Switch(usize),
}

#[derive(Clone, Copy, Debug)]
enum Subject {
    Pointers,
    Returns,
    Data,
}

impl Subject {
    /// Slots have a record for each whole word.
    fn adapt(self, step: Step) -> Step {
        match (self, step) {
            (Self::Pointers, Step::Define { address, value, .. }) => {
                Step::Define { address: address & !7, size: 8, value }
            }
            (Self::Pointers, Step::Check { address, error, .. }) => {
                Step::Check { address: address & !7, size: 8, error }
            }
            (Self::Pointers, Step::Forget(span)) => {
                Step::Forget(Span { address: span.address & !7, size: span.size & !7 })
            }
            (_, step) => step,
        }
    }

    /// An odd pointer gets the index, which no other value may have had.
    fn define(self, bytes: Bytes, index: u16) -> Vec<Event> {
        match self {
            Self::Pointers if bytes.value % 2 == 1 => {
                vec![Event::Value { index, value: bytes.value }, Event::Define { word: bytes.address, index }]
            }
            Self::Pointers => vec![Event::DefineWide(bytes)],
            Self::Returns => vec![Event::DefineReturn(bytes)],
            Self::Data => vec![Event::ChangeData(DataChange::Define, bytes)],
        }
    }

    fn forget(self, span: Span) -> Event {
        match self {
            Self::Pointers | Self::Returns => Event::Forget(span),
            Self::Data => Event::ForgetData(span),
        }
    }

    fn check(self, bytes: Bytes) -> Event {
        match self {
            Self::Pointers => Event::Check(Check::Function, bytes),
            Self::Returns => Event::Check(Check::Return, bytes),
            Self::Data => Event::CheckData(DataCheck::Whole, bytes),
        }
    }
}

fn bytes(address: u64, size: u8, value: u64) -> Bytes {
    Bytes { address, size, bits: u8::MAX, value: value & (u64::MAX >> (64 - 8 * size)) }
}

/// Near the ends of pages, some of which want the same seat in the monitor's map.
fn address() -> impl Strategy<Value = u64> {
    (0..3u64, 1..40u64, 0..24u64).prop_map(|(region, page, offset)| (region << 32) + page * PAGE - 12 + offset)
}

fn step() -> impl Strategy<Value = Step> {
    let error = prop_oneof![Just(0), (0..64u32).prop_map(|bit| 1 << bit)];
    let size = prop_oneof![0..32u64, 0..5 * PAGE];
    prop_oneof![
        10 => (address(), 1..=8u8, any::<u64>()).prop_map(|(address, size, value)| Step::Define { address, size, value }),
        10 => (address(), 1..=8u8, error).prop_map(|(address, size, error)| Step::Check { address, size, error }),
        2 => (address(), size).prop_map(|(address, size)| Step::Forget(Span { address, size })),
        1 => prop_oneof![Just(Step::Fork), any::<usize>().prop_map(Step::Switch)],
    ]
}

/// Mostly of kinds that exist, and often with the largest address or size.
fn hostile_cell() -> impl Strategy<Value = (u64, u64)> {
    let rest = prop_oneof![any::<u64>(), Just(u64::MAX), address()].prop_map(|rest| rest % (1 << log::KIND_SHIFT));
    let payload = prop_oneof![any::<u64>(), 0..=log::LONGEST_ENTRUST, Just(log::LONGEST_FORGET)];
    (prop_oneof![3 => 0..26u64, 1 => 32..64u64], rest, payload)
        .prop_map(|(kind, rest, payload)| ((kind << log::KIND_SHIFT) | rest, payload))
}

fn empty_log() -> Box<[AtomicU64; LOG_WORDS]> {
    (0..LOG_WORDS).map(|_| AtomicU64::new(0)).collect::<Box<[_]>>().try_into().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn objects_exactly_when_the_model_does(
        subject in prop_oneof![Just(Subject::Pointers), Just(Subject::Returns), Just(Subject::Data)],
        steps in prop::collection::vec(step(), 0..400),
    ) {
        let mut processes = vec![(Policies::new(&Budget::new(AMPLE), None), BTreeMap::<u64, u8>::new())];
        let mut current = 0;
        for (unused_index, step) in (FIRST_INDEX..).zip(steps) {
            let (policies, model) = &mut processes[current];
            match subject.adapt(step) {
                Step::Define { address, size, value } => {
                    model.extend((address..).zip(value.to_le_bytes()).take(size.into()));
                    for event in subject.define(bytes(address, size, value), unused_index) {
                        prop_assert_eq!(policies.judge(event), Ok(()));
                    }
                }
                Step::Forget(span) => {
                    model.retain(|address, _| !(span.address..span.address + span.size).contains(address));
                    prop_assert_eq!(policies.judge(subject.forget(span)), Ok(()));
                }
                Step::Check { address, size, error } => {
                    let known = |index| model.get(&(address + index as u64)).copied().unwrap_or(0);
                    let truth = bytes(address, size, u64::from_le_bytes(std::array::from_fn(known)));
                    let seen = bytes(address, size, truth.value ^ error);
                    prop_assert_eq!(policies.judge(subject.check(seen)).is_ok(), seen == truth);
                }
                Step::Fork => {
                    let child = (policies.fork(), model.clone());
                    processes.push(child);
                }
                Step::Switch(other) => current = other % processes.len(),
            }
        }
    }

    #[test]
    fn the_quick_decoding_is_the_full_one((header, payload) in hostile_cell()) {
        prop_assert_eq!(Event::dispatch(header, payload, |event| event), Event::decode(header, payload));
    }

    #[test]
    fn a_hostile_log_takes_bounded_memory_and_is_never_read_past_a_halt(
        cells in prop::collection::vec(hostile_cell(), 0..100),
        head in any::<u64>(),
    ) {
        const LIMIT: u64 = 4 * PAGE;
        let (words, budget) = (empty_log(), Budget::new(LIMIT));
        let (log, mut policies) = (LogMemory(&words), Policies::new(&budget, None));
        let mut reader = Reader::default();
        for (header, payload) in cells {
            // An event that halts the reader is replaced by the next, so that every one is tried.
            let position = reader.position();
            let is_short = Event::short(header).is_some();
            log.cell(position).store(header, Relaxed);
            log.cell(position + 1).store(if is_short { protocol::free_cell(position + 1) } else { payload }, Relaxed);
            let taken = reader.drain(log, position + 1, |event| policies.judge(event)).unwrap_or(0);
            prop_assert_eq!(log.word(log::CHECKED).load(Relaxed), position + taken);
            let is_long = position % 2 == 0 && Event::decode(header, payload).is_some();
            prop_assert!(taken == 0 || (taken == 1 && (is_short || header == log::PADDING)) || (taken == 2 && is_long));
        }
        prop_assert!(budget.peak() <= LIMIT);
        prop_assert!(head <= reader.position() || reader.confirm_end(log, head).is_err());
    }
}

#[test]
fn every_event_of_many_laps_is_judged_once_and_in_order() {
    let words = empty_log();
    let (log, mut reader) = (LogMemory(&words), Reader::default());
    let (mut head, mut sent, mut judged) = (0, Vec::new(), Vec::new());
    for burst in (1..log::CELL_COUNT / 4).step_by(197) {
        for number in 0..burst {
            let message = [log::PADDING, log::MESSAGE << log::KIND_SHIFT, number];
            let (event, cells) = if number % 3 == 0 {
                (Event::Message { channel: 0, value: number }, &message[usize::from(head % 2 == 0)..])
            } else {
                (Event::Define { word: 8 * number, index: 9 }, &[log::SHORT | 9 << log::INDEX_SHIFT | (8 * number)][..])
            };
            for &cell in cells {
                assert_eq!(log.cell(head).swap(cell, Relaxed), protocol::free_cell(head));
                head += 1;
            }
            sent.push(event);
        }
        let keep = |event| {
            judged.push(event);
            Ok::<_, ()>(())
        };
        assert!(reader.drain(log, u64::MAX, keep).is_ok());
        assert_eq!((reader.position(), reader.confirm_end(log, head)), (head, Ok(())));
    }
    assert!(head > 4 * log::CELL_COUNT);
    assert_eq!((reader.events(), &judged), (sent.len() as u64, &sent));
}

#[test]
fn records_stay_exact_with_more_values_than_indices() {
    let mut policies = Policies::new(&Budget::new(AMPLE), None);
    let slots = || (1..100_000).map(|number| bytes(8 * number, 8, 16 * number));
    assert!(slots().all(|slot| policies.judge(Event::DefineWide(slot)).is_ok()));
    for slot in slots() {
        assert_eq!(policies.judge(Event::Check(Check::Function, slot)), Ok(()));
        assert!(policies.judge(Event::Check(Check::Function, Bytes { value: slot.value + 16, ..slot })).is_err());
    }
}
