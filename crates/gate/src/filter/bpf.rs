//! Compiles conditions to classic BPF. seccompiler cannot test the instruction pointer, and searches linearly.

use std::collections::HashMap;
use std::mem::offset_of;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_IMM, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
use libc::{seccomp_data, sock_filter};

use super::when::{NEAR_HIDDEN, NEAR_ZONES, When};
use crate::Sysno;
use crate::call::{ARCH_X86_64, low_half};

/// The data that our filter gives the tracer, which tells its stops from those that a program's own filter asks for.
pub const OUR_MARK: u32 = 0xba11;
/// The same for the preface to a program's own filter.
pub const PREFACE_MARK: u32 = 0xba12;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Hold(When),
    Unavailable,
}

/// An instruction's distance from the end. Jumps only go forwards, so the program is written backwards.
type Label = usize;

struct Assembler {
    reversed: Vec<sock_filter>,
    stub_page: Option<u64>,
}

/// `actions` goes by number, and its last entry stands for all higher ones. Other ABIs are always held.
pub fn compile(actions: &[Action], stub_page: Option<u64>) -> Vec<sock_filter> {
    let mut code = Assembler { reversed: Vec::new(), stub_page };
    let pass = code.emit(BPF_RET, libc::SECCOMP_RET_ALLOW);
    let hold = code.emit(BPF_RET, libc::SECCOMP_RET_TRACE | OUR_MARK);
    let unavailable = code.emit(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned());
    let mut labels = HashMap::new();
    let mut runs: Vec<(u32, Label)> = Vec::new();
    for (number, action) in (0..).zip(actions) {
        let label = *labels.entry(action).or_insert_with(|| match action {
            Action::Hold(when) => code.branch(when, hold, pass),
            Action::Unavailable => unavailable,
        });
        if runs.last().is_none_or(|&(_, last)| last != label) {
            runs.push((number, label));
        }
    }
    let search = code.search(&runs);
    let native = code.test(offset_of!(seccomp_data, nr), BPF_JGE, crate::call::X32_BIT, hold, search);
    code.test(offset_of!(seccomp_data, arch), BPF_JEQ, ARCH_X86_64, native, hold);
    code.reversed.into_iter().rev().collect()
}

/// What goes before a program's own filter. It passes some calls, holds others, and runs on into the filter for the rest.
pub fn compile_preface(passed: &[(Sysno, When)], held: &When) -> Vec<sock_filter> {
    let mut code = Assembler { reversed: Vec::new(), stub_page: None };
    // A filter starts with zero in its accumulator.
    let own = code.emit(BPF_LD | BPF_IMM, 0);
    let pass = code.emit(BPF_RET, libc::SECCOMP_RET_ALLOW);
    let hold = code.emit(BPF_RET, libc::SECCOMP_RET_TRACE | PREFACE_MARK);
    let mut next = code.branch(held, hold, own);
    for (call, when) in passed {
        let chosen = code.branch(when, pass, next);
        next = code.test(offset_of!(seccomp_data, nr), BPF_JEQ, call.id().cast_unsigned(), chosen, next);
    }
    code.test(offset_of!(seccomp_data, arch), BPF_JEQ, ARCH_X86_64, next, own);
    code.reversed.into_iter().rev().collect()
}

impl Assembler {
    fn search(&mut self, runs: &[(u32, Label)]) -> Label {
        if let [(_, only)] = runs {
            return *only;
        }
        let (lower, upper) = runs.split_at(runs.len() / 2);
        let (above, below) = (self.search(upper), self.search(lower));
        self.jump(BPF_JGE, upper[0].0, above, below)
    }

    fn branch(&mut self, when: &When, yes: Label, no: Label) -> Label {
        let low = |index: usize| offset_of!(seccomp_data, args) + 8 * index;
        let high = |index: usize| low(index) + 4;
        match *when {
            When::Always => yes,
            When::Never => no,
            When::AnyBit(index, mask) => self.test(low(index), BPF_JSET, mask, yes, no),
            When::Masked(index, mask, value) => self.test_masked(low(index), mask, value, yes, no),
            When::Exactly(index, value) => {
                let half = self.test(high(index), BPF_JEQ, low_half(value >> 32), yes, no);
                self.test(low(index), BPF_JEQ, low_half(value), half, no)
            }
            When::Huge(index) => self.test(high(index), BPF_JEQ, 0, no, yes),
            When::NonZero(index) => {
                let small = self.test(low(index), BPF_JEQ, 0, no, yes);
                self.branch(&When::Huge(index), yes, small)
            }
            When::NearZones => {
                let below = self.branch(&When::Huge(1), yes, no);
                let not_above = self.jump(BPF_JGE, NEAR_ZONES.start, yes, below);
                self.test(high(0), BPF_JGE, NEAR_ZONES.end, no, not_above)
            }
            When::NearHidden(index) => {
                let not_above = self.jump(BPF_JGE, NEAR_HIDDEN.start, yes, no);
                self.test(high(index), BPF_JGE, NEAR_HIDDEN.end, no, not_above)
            }
            When::FromStub => {
                let Some(page) = self.stub_page else { return no };
                let pointer = offset_of!(seccomp_data, instruction_pointer);
                let near = self.test_masked(pointer, !0xfff, low_half(page), yes, no);
                self.test(pointer + 4, BPF_JEQ, low_half(page >> 32), near, no)
            }
            When::Not(ref inner) => self.branch(inner, no, yes),
            When::Or(ref one, ref other) => {
                let second = self.branch(other, yes, no);
                self.branch(one, yes, second)
            }
        }
    }

    fn test(&mut self, field: usize, comparison: u32, value: u32, yes: Label, no: Label) -> Label {
        self.jump(comparison, value, yes, no);
        self.load(field)
    }

    fn test_masked(&mut self, field: usize, mask: u32, value: u32, yes: Label, no: Label) -> Label {
        self.jump(BPF_JEQ, value, yes, no);
        if mask != !0 {
            self.emit(BPF_ALU | BPF_AND, mask);
        }
        self.load(field)
    }

    fn load(&mut self, field: usize) -> Label {
        self.emit(BPF_LD | BPF_W | BPF_ABS, low_half(field as u64))
    }

    fn jump(&mut self, comparison: u32, value: u32, yes: Label, no: Label) -> Label {
        let (yes, no) = (self.within_reach(yes), self.within_reach(no));
        let [jt, jf] = [yes, no].map(|target| u8::try_from(self.distance_to(target)).expect("it is within reach"));
        let label = self.emit(BPF_JMP | comparison, value);
        (self.reversed[label].jt, self.reversed[label].jf) = (jt, jf);
        label
    }

    /// Adds a long jump if the target is too far for a conditional jump's 8 bits. It leaves one to spare, since the
    /// jump's other target may need a long jump too.
    fn within_reach(&mut self, target: Label) -> Label {
        match self.distance_to(target) {
            ..255 => target,
            distance => self.emit(BPF_JMP | BPF_JA, distance),
        }
    }

    fn distance_to(&self, target: Label) -> u32 {
        low_half((self.reversed.len() - 1 - target) as u64)
    }

    fn emit(&mut self, code: u32, k: u32) -> Label {
        self.reversed.push(sock_filter { code: code.try_into().expect("opcodes have 8 bits"), jt: 0, jf: 0, k });
        self.reversed.len() - 1
    }
}
