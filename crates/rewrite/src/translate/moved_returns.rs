//! Finds assembly that moves its return address up the stack and returns from there, as libffi's call does.

use graph::Block;
use iced_x86::{Code, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::text::Text;

/// The store that moves the return address, if the block starts such a function. The new place needs a copy too.
pub fn store_in(text: &Text, block: &Block) -> Option<u64> {
    let function = text.code.function_around(block.start)?;
    let mut instructions = text.decoder(block.start..block.end).into_iter();
    let load = instructions.find(|instruction| instruction.mnemonic() != Mnemonic::Endbr64)?;
    if function.start != block.start || !loads_stack_top(&load) {
        return None;
    }
    let holder = load.op0_register();
    let store = instructions
        .take_while(|instruction| !writes(instruction, holder))
        .find(|instruction| is_plain_store(instruction) && instruction.op1_register() == holder)?;
    // Code that only reads its return address, and never moves the stack pointer, must not change what a return is
    // compared with.
    text.decoder(store.next_ip()..function.end).into_iter().any(replaces_stack_pointer).then(|| store.ip())
}

fn loads_stack_top(instruction: &Instruction) -> bool {
    instruction.code() == Code::Mov_r64_rm64 && instruction.op1_kind() == OpKind::Memory && is_stack_top(instruction)
}

/// Whether its memory operand is `(%rsp)`.
pub fn is_stack_top(instruction: &Instruction) -> bool {
    (instruction.memory_base(), instruction.memory_index()) == (Register::RSP, Register::None)
        && instruction.memory_displacement64() == 0
}

fn is_plain_store(instruction: &Instruction) -> bool {
    instruction.code() == Code::Mov_rm64_r64
        && instruction.op0_kind() == OpKind::Memory
        && instruction.memory_base().is_gpr64()
        && !instruction.has_segment_prefix()
}

fn writes(instruction: &Instruction, register: Register) -> bool {
    InstructionInfoFactory::new().info(instruction).used_registers().iter().any(|used| {
        used.register().full_register() == register && !matches!(used.access(), OpAccess::Read | OpAccess::CondRead)
    })
}

fn replaces_stack_pointer(instruction: Instruction) -> bool {
    instruction.op0_register() == Register::RSP
        && matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Lea)
        && instruction.memory_base() != Register::RSP
}
