//! The compiled filter against the conditions that it came from, and the conditions against docs/reference/gate.md.

use std::collections::BTreeSet;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, sock_filter};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::when::{NEAR_HIDDEN, NEAR_ZONES};
use super::*;
use crate::PAGE_BYTES;
use crate::call::{ARCH_X86_64, REPORT_ADVICE, X32_BIT, bits, low_half};

const MANUAL: &str = include_str!("../../../../docs/reference/gate.md");
const ARCH_I386: u32 = 0x4000_0003;
const MONITOR: i32 = 4242;
const HOLD: u32 = libc::SECCOMP_RET_TRACE | OUR_MARK;

fn filter_for(coverage: Coverage, stub_page: bool) -> Filter {
    Filter::new(&Options { coverage, isolation: stub_page, stub_page, report: None, stats: false, wait: false })
        .unwrap()
}

fn interpret(program: &[sock_filter], arch: u32, call: &Call) -> u32 {
    let wide = [call.instruction_pointer].into_iter().chain(call.arguments);
    let halves = wide.flat_map(|word| [low_half(word), low_half(word >> 32)]);
    let data: Vec<u32> = [call.number, arch].into_iter().chain(halves).collect();
    let (mut next, mut value) = (0, 0);
    loop {
        let sock_filter { code, jt, jf, k } = program[next];
        let skip = |is_taken| usize::from(if is_taken { jt } else { jf });
        next += 1;
        match u32::from(code) {
            BPF_RET => return k,
            code if code == BPF_LD | BPF_ABS => value = data[k as usize / 4],
            code if code == BPF_ALU | BPF_AND => value &= k,
            code if code == BPF_JMP | BPF_JA => next += k as usize,
            code if code == BPF_JMP | BPF_JEQ => next += skip(value == k),
            code if code == BPF_JMP | BPF_JGE => next += skip(value >= k),
            code if code == BPF_JMP | BPF_JSET => next += skip(value & k != 0),
            code => panic!("unknown instruction {code:#x}"),
        }
    }
}

/// Mostly values at which some condition turns.
fn argument() -> impl Strategy<Value = u64> {
    let special =
        vec![MONITOR_ADVICE, REPORT_ADVICE, MONITOR.cast_unsigned(), lists::ARCH_SET_GS, lists::USERFAULT_IOCTL];
    let low =
        prop_oneof![0..70_u32, (0..32_u32).prop_map(|bit| 1_u32 << bit), prop::sample::select(special), any::<u32>()];
    let edges = [NEAR_ZONES.start, NEAR_HIDDEN.end, NEAR_ZONES.end].into_iter().flat_map(|edge| [edge - 1, edge]);
    let high = prop::sample::select([0, 0, 0, 1, u32::MAX].into_iter().chain(edges).map(u64::from).collect::<Vec<_>>());
    (low, high).prop_map(|(low, high)| high << 32 | u64::from(low))
}

#[test]
fn the_kernel_holds_exactly_what_the_conditions_say() {
    let only = Coverage::Only(vec![Sysno::execve, Sysno::write]);
    for (coverage, has_stub) in
        [(Coverage::All, true), (Coverage::All, false), (Coverage::Minimal, true), (only, false)]
    {
        let filter = filter_for(coverage, has_stub);
        let (actions, program) = (filter.actions(MONITOR), filter.compile(MONITOR));
        assert!(program.len() <= libc::BPF_MAXINSNS.unsigned_abs() as usize);
        let page = filter.stub_page.unwrap_or(0);
        let places =
            prop::sample::select(vec![page, page + 0xfff, page + 0x1000, page ^ 1 << 32, page.wrapping_sub(1)]);
        let config = Config { cases: 400, failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        let check = |(arguments, place)| {
            for number in 0..600 {
                let call = Call::new(ARCH_X86_64, number, arguments, place, 0);
                let expected = match &actions[(call.number as usize).min(actions.len() - 1)] {
                    Action::Unavailable => libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned(),
                    Action::Hold(when) if when.holds_for(&call, filter.stub_page) => HOLD,
                    Action::Hold(_) => libc::SECCOMP_RET_ALLOW,
                };
                prop_assert_eq!(interpret(&program, ARCH_X86_64, &call), expected, "{}", call.name());
                prop_assert!(!filter.covers(&call) || expected != libc::SECCOMP_RET_ALLOW, "{}", call.name());
                for (arch, number) in [(ARCH_I386, number), (ARCH_X86_64, number | u64::from(X32_BIT))] {
                    let foreign = Call::new(arch, number, arguments, place, 0);
                    prop_assert!(interpret(&program, arch, &foreign) == HOLD && filter.covers(&foreign));
                }
            }
            Ok(())
        };
        runner.run(&(prop::array::uniform6(argument()), places), check).unwrap();
    }
}

#[test]
fn unknown_numbers_are_covered_even_from_the_stub() {
    for coverage in [Coverage::All, Coverage::Minimal] {
        let filter = filter_for(coverage, true);
        for number in [400, 999, 0x3fff_ffff, u64::MAX] {
            assert!(filter.covers(&Call::new(ARCH_X86_64, number, [0; 6], filter.stub_page.unwrap(), 0)));
        }
    }
}

#[test]
fn the_first_and_last_page_of_each_zone_are_held() {
    let program = filter_for(Coverage::Minimal, true).compile(MONITOR);
    let is_held = |call: Sysno, first, second| {
        let call = Call::new(ARCH_X86_64, bits(call.id()), [first, second, 0, 0, 0, 0], 0, 0);
        interpret(&program, ARCH_X86_64, &call) == HOLD
    };
    for zone in [abi::HIDDEN_ZONE, abi::STUB_ZONE, abi::REGION_ZONE, abi::DOMAIN_ZONE] {
        for page in [zone.start, zone.end - PAGE_BYTES] {
            for call in [Sysno::mmap, Sysno::munmap, Sysno::mprotect, Sysno::madvise, Sysno::mremap] {
                assert!(is_held(call, page, PAGE_BYTES), "{call} at {page:#x}");
                for distance in [PAGE_BYTES, (1 << 32) - PAGE_BYTES, 1 << 32, page - PAGE_BYTES] {
                    assert!(is_held(call, page - distance, distance + 1), "{call} from {distance:#x} below {page:#x}");
                }
            }
            assert!(zone != abi::HIDDEN_ZONE || is_held(Sysno::read, 0, page), "read at {page:#x}");
        }
    }
    for own in [0x40_0000, 0x5555_5555_4000, 0x7fff_0000_0000] {
        assert!(!is_held(Sysno::munmap, own, PAGE_BYTES) && !is_held(Sysno::read, 0, own), "{own:#x}");
    }
}

/// The system calls in one column of the table under a heading.
fn published(heading: &str, column: usize) -> BTreeSet<String> {
    let section = MANUAL.split_once(&format!("# {heading}\n")).expect(heading).1.split("\n#").next().unwrap();
    let cells = section.lines().filter(|line| line.starts_with('|')).filter_map(|row| row.split('|').nth(column));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn calls_where(coverage: &Coverage, is_wanted: impl Fn(&When) -> bool) -> BTreeSet<String> {
    let calls = every_number().flatten().filter(|&call| is_wanted(&coverage_of(Some(call), coverage)));
    calls.map(|call| call.name().to_owned()).collect()
}

#[test]
fn the_published_effect_free_calls_are_the_real_ones() {
    let is_unconditional = |when: &When| [When::Always, !When::FromStub].contains(when);
    let depends_on_arguments = |when: &When| match when {
        When::Or(one, other) => !is_unconditional(one) && !is_unconditional(other),
        _ => !is_unconditional(when) && *when != When::Never,
    };
    assert_eq!(published("Effect-free calls", 2), calls_where(&Coverage::All, |when| *when == When::Never));
    assert_eq!(published("Effect-free with some arguments", 1), calls_where(&Coverage::All, depends_on_arguments));
}

#[test]
fn the_published_minimal_calls_are_the_real_ones() {
    assert_eq!(published("The minimal gate", 2), calls_where(&Coverage::Minimal, |when| *when != When::Never));
}
