//! The fixed runs of instructions that are understood as a whole. A jump into the middle of one meets its instructions
//! singly, and they are then rejected.

use binary::Relocation;
use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};

use crate::contract::{MAGIC, MAGIC_DISTANCE, WORD_DISTANCE, Word};
use crate::image::Image;

/// The check before an indirect call.
pub struct TargetCheck {
    pub target: Register,
    /// The most that a function which passes can ask.
    pub word: Word,
    pub passed: u64,
    pub failed: [u64; 2],
}

impl TargetCheck {
    pub fn at(first: &Instruction, image: &Image) -> Option<Self> {
        if first.code() != Code::Mov_r64_imm64 || first.immediate64() != MAGIC.wrapping_neg() {
            return None;
        }
        let [add, unmarked, test, unfit] = image.instructions(first.next_ip());
        let target = add.memory_base();
        let fits = [first, &add].iter().all(|instruction| instruction.op0_register() == Register::R11)
            && target.is_gpr64()
            && !matches!(target, Register::R11 | Register::RSP)
            && add.code() == Code::Add_r64_rm64
            && is_at(&add, target, MAGIC_DISTANCE.wrapping_neg())
            && is_branch(&unmarked, Mnemonic::Jne)
            && test.code() == Code::Test_rm32_imm32
            && is_at(&test, target, WORD_DISTANCE.wrapping_neg())
            && is_branch(&unfit, Mnemonic::Jne);
        fits.then(|| Self {
            target,
            word: Word(!test.immediate32() & Word::KNOWN),
            passed: unfit.next_ip(),
            failed: [unmarked.near_branch64(), unfit.near_branch64()],
        })
    }
}

/// The loop that lowers the stack pointer to `limit`, and touches the stack after each step.
pub struct ProbeLoop {
    pub step: i64,
    pub limit: Register,
    pub end: u64,
}

impl ProbeLoop {
    pub fn at(first: &Instruction, image: &Image) -> Option<Self> {
        if first.code() != Code::Sub_rm64_imm32 || first.op0_register() != Register::RSP {
            return None;
        }
        let [touch, compare, again] = image.instructions(first.next_ip());
        let fits = touch.code() == Code::Mov_rm64_imm32
            && is_at(&touch, Register::RSP, 0)
            && compare.code() == Code::Cmp_rm64_r64
            && compare.op0_register() == Register::RSP
            && is_branch(&again, Mnemonic::Jne)
            && again.near_branch64() == first.ip();
        fits.then(|| Self { step: first.immediate32to64(), limit: compare.op1_register(), end: again.next_ip() })
    }
}

/// The name of another file's function, if the code at `entry` does nothing but check it and jump there.
pub fn import_behind<'data>(entry: u64, image: &Image<'data>) -> Option<&'data [u8]> {
    let [first] = image.instructions(entry);
    let [load, next] = image.instructions(if first.code() == Code::Endbr64 { first.next_ip() } else { entry });
    let check = TargetCheck::at(&next, image)?;
    let [jump] = image.instructions(check.passed);
    let is_bad_call = |&address: &u64| {
        let [report, call] = image.instructions(address);
        report.code() == Code::Mov_rm64_r64
            && report.op0_register() == Register::RDI
            && call.code() == Code::Call_rm64
            && import_in(&call, image) == Some(crate::contract::BAD_CALL)
    };
    let fits = (load.code(), jump.code()) == (Code::Mov_r64_rm64, Code::Jmp_rm64)
        && [load, jump].iter().all(|instruction| instruction.op0_register() == check.target)
        && check.failed.iter().all(is_bad_call);
    import_in(&load, image).filter(|_| fits)
}

/// The symbol whose address is in the instruction's memory operand, which nothing can change.
pub fn import_in<'data>(instruction: &Instruction, image: &Image<'data>) -> Option<&'data [u8]> {
    let slot = instruction.memory_displacement64();
    match image.relocated(slot).filter(|_| is_at(instruction, Register::RIP, slot))? {
        Relocation::Import(name) => Some(name),
        _ => None,
    }
}

fn is_at(instruction: &Instruction, base: Register, displacement: u64) -> bool {
    (instruction.memory_base(), instruction.memory_displacement64()) == (base, displacement)
        && (instruction.memory_index(), instruction.segment_prefix()) == (Register::None, Register::None)
}

fn is_branch(instruction: &Instruction, mnemonic: Mnemonic) -> bool {
    instruction.mnemonic() == mnemonic && instruction.op0_kind() == OpKind::NearBranch64
}
