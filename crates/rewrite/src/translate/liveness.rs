//! Which registers and flags the program still needs at each block, so that a sequence can use the others.
//!
//! The calling convention is not enough. GCC keeps values in scratch registers across calls to functions that it knows
//! to leave them alone, so what is live after a direct call is live at the callee's returns.

use std::ops::{BitOr, BitOrAssign};

use graph::{Block, Exit, Graph, Targets};
use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, OpAccess, Register};

use super::assembler::Reg;
use super::text::Text;

/// Compiled code settles in a few dozen rounds. After this many, everything is taken to be live.
const MOST_ROUNDS: usize = 256;

/// Registers by number, then the six arithmetic flags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Live(u32);

impl Live {
    pub const FLAGS: Self = Self(0x3f << 16);
    pub const ALL: Self = Self(0xffff | Self::FLAGS.0);
    /// What code that we cannot see may need, under any convention.
    const AT_BOUNDARY: Self = Self(0xffff).without(Self::of(Reg::R10)).without(Self::of(Reg::R11));

    pub const fn of(register: Reg) -> Self {
        Self(1 << register.0)
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    fn flags(bits: u32) -> Self {
        Self(bits << 16 & Self::FLAGS.0)
    }
}

impl BitOr for Live {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Live {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// By block.
pub struct Liveness {
    pub at_start: Vec<Live>,
    /// What is live as the last instruction passes control on. Its own operands do not count.
    pub at_exit: Vec<Live>,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    reads: Live,
    writes: Live,
    family: usize,
    /// None after a call that never returns.
    next: Option<usize>,
    target: Option<usize>,
    is_switch: bool,
}

impl Liveness {
    pub fn find(text: &Text, graph: &Graph, is_switch: impl Fn(usize) -> bool) -> Self {
        let mut factory = InstructionInfoFactory::new();
        let count = text.code.blocks.len();
        let mut summaries = vec![Summary::default(); count];
        for (index, block) in text.blocks() {
            summaries[index] = Summary { is_switch: is_switch(index), ..summarise(text, index, block, &mut factory) };
        }
        graph.returning_calls().for_each(|call| summaries[call].next = (call + 1 < count).then_some(call + 1));
        let solve = |inputs| Solver::new(text, &summaries, inputs).solve(text);
        let found = solve(None).and_then(|first| solve(Some(first.at_start)));
        found.unwrap_or_else(|| Self { at_start: vec![Live::ALL; count], at_exit: vec![Live::ALL; count] })
    }
}

/// It runs twice. The first run ignores callers, and so finds what each function reads. Without that, what one caller
/// keeps across a call would seem to be live in all the others.
struct Solver<'a> {
    summaries: &'a [Summary],
    /// From the first run, by block.
    inputs: Option<Vec<Live>>,
    /// By family.
    at_return: Vec<Live>,
    at_labels: Vec<Live>,
    found: Liveness,
}

impl<'a> Solver<'a> {
    fn new(text: &Text, summaries: &'a [Summary], inputs: Option<Vec<Live>>) -> Self {
        let (families, none) = (text.code.functions.len(), vec![Live::default(); summaries.len()]);
        let mut at_return = vec![Live::default(); families];
        let pointed_at = text.code.entries.iter().filter_map(|&entry| text.code.family_at(entry));
        pointed_at.filter(|_| inputs.is_some()).for_each(|family| at_return[family] = Live::AT_BOUNDARY);
        let found = Liveness { at_start: none.clone(), at_exit: none };
        Self { summaries, inputs, at_return, at_labels: vec![Live::default(); families], found }
    }

    fn solve(mut self, text: &Text) -> Option<Liveness> {
        let labels = labels_by_family(text);
        for _ in 0..MOST_ROUNDS {
            let before = (self.found.at_start.clone(), self.at_return.clone());
            for &(family, label) in &labels {
                self.at_labels[family] |= self.found.at_start[label];
            }
            text.blocks().rev().for_each(|(index, block)| self.update(index, block));
            if before.0 == self.found.at_start && before.1 == self.at_return {
                return Some(self.found);
            }
        }
        None
    }

    fn update(&mut self, index: usize, block: &Block) {
        let Summary { reads, writes, family, next, target, is_switch } = self.summaries[index];
        let after = next.map(|next| self.found.at_start[next]).unwrap_or_default();
        let at_target = target.map_or(Live::AT_BOUNDARY, |target| self.found.at_start[target]);
        // A static chain, or an argument under an internal convention, is set just before the transfer.
        let passed = Live::AT_BOUNDARY | writes.without(Live::FLAGS);
        let at_exit = match block.exit {
            Exit::Next | Exit::Stop => after,
            Exit::Jump(_) => at_target,
            Exit::Branch(_) => after | at_target,
            Exit::Call(_) => match self.inputs.as_ref().zip(target) {
                Some((inputs, target)) => at_target.without(Live::ALL.without(after | inputs[target])),
                None => at_target | after,
            },
            Exit::Return if is_switch => Live::ALL,
            Exit::Return => self.at_return[family],
            // The resolver of a thread-local variable keeps every register.
            Exit::CallIndirect => passed | after.without(Live::FLAGS),
            Exit::CallImport(_) | Exit::JumpImport(_) => Live::AT_BOUNDARY,
            Exit::JumpIndirect(Targets::Table) => self.at_labels[family],
            Exit::JumpIndirect(Targets::Unknown) => self.at_labels[family] | passed,
            Exit::JumpIndirect(Targets::Nonlocal) => Live::ALL,
        };
        if self.inputs.is_some() {
            let on_return = if block.exit.is_call() { after } else { self.at_return[family] };
            let falls_to = next.filter(|_| matches!(block.exit, Exit::Next | Exit::Branch(_)));
            for successor in [target, falls_to].into_iter().flatten() {
                self.at_return[self.summaries[successor].family] |= on_return;
            }
        }
        self.found.at_exit[index] = at_exit;
        self.found.at_start[index] = reads | at_exit.without(writes);
    }
}

fn labels_by_family(text: &Text) -> Vec<(usize, usize)> {
    let families = text.code.family_labels.iter().enumerate();
    let labels = families.flat_map(|(family, labels)| labels.iter().map(move |&label| (family, label)));
    labels.filter_map(|(family, label)| Some((family, text.block_at(label)?))).collect()
}

fn summarise(text: &Text, index: usize, block: &Block, factory: &mut InstructionInfoFactory) -> Summary {
    let mut summary = Summary {
        family: text.code.family_at(block.start).unwrap_or_default(),
        next: (index + 1 < text.code.blocks.len() && !block.exit.is_call()).then_some(index + 1),
        target: block.exit.direct_target().and_then(|target| text.block_at(target)),
        ..Summary::default()
    };
    for instruction in text.decoder(block.start..block.end) {
        let (reads, writes) = effects(&instruction, factory);
        summary.reads |= reads.without(summary.writes);
        summary.writes |= writes;
    }
    summary
}

/// What an instruction may read, and what it is sure to overwrite whole.
fn effects(instruction: &Instruction, factory: &mut InstructionInfoFactory) -> (Live, Live) {
    let (mut reads, mut writes) = (Live::flags(instruction.rflags_read()), Live::default());
    for used in factory.info(instruction).used_registers() {
        let Some(register) = Reg::holding(used.register()) else { continue };
        match used.access() {
            OpAccess::Write if used.register().size() >= 4 => writes |= Live::of(register),
            OpAccess::Write | OpAccess::CondWrite => {}
            _ => reads |= Live::of(register),
        }
    }
    // With a count of zero, shifts and string instructions leave the flags alone.
    let counts = [instruction.op1_register(), instruction.op2_register()].contains(&Register::CL);
    if !counts && !instruction.is_string_instruction() {
        writes |= Live::flags(instruction.rflags_modified());
    }
    let enters_kernel = instruction.flow_control() == FlowControl::Call && !instruction.is_call_near();
    if enters_kernel {
        return (Live::AT_BOUNDARY | Live::of(Reg::R10), Live::default());
    }
    (reads, writes)
}
