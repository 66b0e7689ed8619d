//! What each block needs before its first instruction, and in place of its last.

use std::collections::BTreeSet;

use binary::{Elf, FrameState};
use graph::{Block, Edges, Exit, Graph, Targets};
use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::assembler::Reg;
use super::liveness::{Live, Liveness};
use super::moved_returns::{self, is_stack_top};
use super::text::Text;
use crate::Refusal;

#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// A pointer or a return address may lead to the block, so the original needs a jump to the moved code there.
    pub is_landing: bool,
    /// Control may land with no event that says where it went.
    pub notes_arrival: bool,
    /// It may be called through a pointer.
    pub is_entry: bool,
    pub is_called: bool,
    /// The instruction that stores the return address in another place, to return from there.
    pub moves_return_at: Option<u64>,
    pub ending: Ending,
    /// Holds the target of an indirect transfer. None if no register is free for that.
    pub carrier: Option<Reg>,
    pub live_at_start: Live,
    pub live_at_exit: Live,
}

/// For a block that ends in a return or an indirect jump.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Ending {
    /// The return address is on top of the stack, and must match its copy.
    Checked,
    Recorded,
    /// It stays in its function, whose labels record arrivals.
    #[default]
    Plain,
}

/// By block.
pub struct Plan(pub Vec<Needs>);

impl Plan {
    pub fn new(file: &Elf, graph: &Graph, text: &Text) -> Result<Self, Refusal> {
        let code = &graph.code;
        let frames = file.frame_states()?;
        let mut needs = vec![Needs::default(); code.blocks.len()];
        let mut top = StackTop::Return;
        for (index, block) in text.blocks() {
            top = text.decoder(block.start..block.last).into_iter().fold(top, StackTop::after);
            let last = text.last_instruction(block);
            needs[index].ending = match block.exit {
                Exit::Return if top == StackTop::Return => Ending::Checked,
                Exit::Return | Exit::JumpIndirect(Targets::Nonlocal) => Ending::Recorded,
                Exit::JumpImport(_) => Ending::Checked,
                Exit::JumpIndirect(Targets::Unknown) => ending_of_jump(text, &frames, block),
                _ => Ending::Plain,
            };
            top = top.after(last);
            needs[index].moves_return_at = moved_returns::store_in(text, block);
        }

        let liveness = Liveness::find(text, graph, |block| needs[block].ending == Ending::Recorded);
        for (index, block) in text.blocks() {
            let (live_at_start, live_at_exit) = (liveness.at_start[index], liveness.at_exit[index]);
            let last = text.last_instruction(block);
            let carrier = Reg::holding(last.op0_register()).or_else(|| Reg::free(live_at_exit));
            needs[index] = Needs { carrier, live_at_start, live_at_exit, ..needs[index] };
            if let Some(callee) = text.callee_of(block) {
                if block.exit.direct_target() != Some(code.blocks[callee].start) {
                    return Err(Refusal::Overlapping(block.last));
                }
                needs[callee].is_called = true;
            }
        }
        let may_leave = families_that_may_leave(text, &needs);
        let mut land = |address, notes_arrival, is_entry| {
            if let Some(index) = text.block_starting_at(address) {
                needs[index].is_landing = true;
                needs[index].notes_arrival |= notes_arrival;
                needs[index].is_entry |= is_entry;
            }
        };
        code.entries.iter().for_each(|&entry| land(entry, true, true));
        code.labels().chain(code.landing_pads.iter().copied()).for_each(|label| land(label, true, false));
        for call in graph.returning_calls().map(|index| &code.blocks[index]) {
            let callee = call.exit.direct_target().and_then(|target| code.family_at(target));
            land(call.end, callee.is_none_or(|family| may_leave.contains(&family)), false);
        }
        Ok(Self(needs))
    }
}

/// A tail call needs an empty frame, so any other jump is taken to stay among its function's labels.
fn ending_of_jump(text: &Text, frames: &[FrameState], block: &Block) -> Ending {
    let state = frames[..frames.partition_point(|state| state.code.start <= block.last)].last();
    let is_empty = state.filter(|state| state.code.contains(&block.last)).map(|state| state.is_empty);
    // The stub that calls the loader's resolver has two words on the stack, and does leave.
    let is_through_slot = text.last_instruction(block).is_ip_rel_memory_operand();
    match is_empty {
        Some(true) => Ending::Checked,
        Some(false) if !is_through_slot && !text.code.labels_near(block.last).is_empty() => Ending::Plain,
        _ if text.code.starts_function(block.start) && text.is_lone_transfer(block) => Ending::Checked,
        _ => Ending::Recorded,
    }
}

/// The families that may tail-call code that is not recorded, whose return would then leave no event.
fn families_that_may_leave(text: &Text, needs: &[Needs]) -> BTreeSet<usize> {
    let is_switch =
        |block: usize| text.code.blocks[block].exit == Exit::Return && needs[block].ending != Ending::Checked;
    let (mut jumpers, mut pending) = (Vec::new(), Vec::new());
    for (index, block) in text.blocks() {
        let Some(own) = text.code.family_at(block.start) else { continue };
        match block.exit {
            Exit::JumpImport(_) | Exit::JumpIndirect(Targets::Unknown | Targets::Nonlocal) => pending.push(own),
            Exit::Return if is_switch(index) => pending.push(own),
            // A retpoline's call never comes back: it is part of a jump.
            Exit::Call(target) if text.block_at(target).is_some_and(is_switch) => pending.push(own),
            _ => {
                let reached =
                    text.code.successors(index).filter_map(|next| text.code.family_at(text.code.blocks[next].start));
                jumpers.extend(reached.filter(|&other| other != own).map(|other| (other, own)));
            }
        }
    }
    Edges::new(jumpers).closure(pending)
}

/// What a `ret` would find, going by the instructions that lead straight to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StackTop {
    Return,
    /// The function put it there, as `setcontext` and retpolines do.
    Written,
    /// The function loaded the stack pointer, as a switch between fibers does.
    OtherStack,
}

impl StackTop {
    fn after(self, instruction: Instruction) -> Self {
        let sets_pointer = instruction.op0_register() == Register::RSP;
        let stores_on_top = instruction.op0_kind() == OpKind::Memory && is_stack_top(&instruction);
        let goes_on = matches!(instruction.flow_control(), FlowControl::Next | FlowControl::ConditionalBranch)
            || instruction.mnemonic() == Mnemonic::Syscall;
        match instruction.mnemonic() {
            _ if !goes_on => Self::Return,
            Mnemonic::Leave => Self::Return,
            Mnemonic::Mov if sets_pointer && instruction.op1_register() == Register::RBP => Self::Return,
            Mnemonic::Lea if sets_pointer && instruction.memory_base() == Register::RBP => Self::Return,
            Mnemonic::Mov | Mnemonic::Pop | Mnemonic::Xchg if sets_pointer => Self::OtherStack,
            Mnemonic::Xchg if instruction.op1_register() == Register::RSP => Self::OtherStack,
            _ if self == Self::OtherStack => self,
            Mnemonic::Push => Self::Written,
            Mnemonic::Mov if stores_on_top => Self::Written,
            _ if sets_pointer || instruction.is_stack_instruction() => Self::Return,
            _ => self,
        }
    }
}
