//! Holds each `longjmp` to a `setjmp` that was given the same buffer.
//!
//! When `setjmp` returns, a hash of the buffer's address and of the place and stack pointer in it chooses a byte of the
//! record: its *seal*. `longjmp` traps unless that byte is set. Seals are never cleared, since programs such as bash
//! put a buffer's older contents back.

use graph::{Block, Import};

use super::assembler::{Operand, Reg, Width};
use super::liveness::Live;
use super::sequences::Sequence;
use super::text::Text;
use super::{Leaving, Relocatable, TRAP, Translation};
use crate::record::{BUFFER_BITS, BUFFER_PLACE, BUFFER_STACK, BUFFERS, FILLING, MULTIPLIER, SEAL_BITS, SEALS};

/// Just before a block passes control to an import, where `r10`, `r11` and the flags are free.
pub fn before_exit(output: &mut Translation, text: &Text, index: usize) {
    let code = &mut output.moved;
    if is_setjmp(text, index) {
        code.store(Operand::Field(FILLING), Reg::RDI);
    } else if text.code.import_of(index).is_some_and(Import::is_longjmp) {
        // A signal's handler may leave a `setjmp` that has not returned.
        end_filling(code);
        find_seal(code, Reg::R11, Reg::RDI);
        code.instruction(Width::Narrow, &[0x80], Reg(7), Operand::Element(SEALS, Reg::R11, 0));
        code.put(&[0, 0x75, 1]);
        output.mismatch_traps.push((code.here(), Leaving::LongJump));
        code.put(&[TRAP]);
    }
}

/// At the start of a block. Nothing is sealed when `setjmp` returns for the second time.
pub fn after_return(output: &mut Translation, text: &Text, index: usize, live: Live) {
    if !index.checked_sub(1).is_some_and(|call| is_setjmp(text, call)) {
        return;
    }
    let mut sequence = Sequence::new(output, live);
    let (buffer, hash) = (sequence.borrow(), sequence.borrow());
    sequence.keeping_flags(|code| {
        code.load(buffer, Operand::Field(FILLING));
        code.instruction(Width::Wide, &[0x85], buffer, Operand::Register(buffer));
        code.put(&[0x74, 0]);
        let skipped = code.here();
        find_seal(code, hash, buffer);
        code.instruction(Width::Narrow, &[0xc6], Reg(0), Operand::Element(SEALS, hash, 0));
        code.put(&[1]);
        multiply(code, hash, buffer);
        keep_top(code, hash, BUFFER_BITS);
        code.store(Operand::Element(BUFFERS, hash, 3), buffer);
        end_filling(code);
        code.end_short_branch(skipped);
    });
    sequence.finish();
}

fn is_setjmp(text: &Text, index: usize) -> bool {
    let Block { exit, .. } = text.code.blocks[index];
    exit.is_call() && text.code.import_of(index).is_some_and(Import::is_setjmp)
}

fn end_filling(code: &mut Relocatable) {
    code.instruction(Width::Wide, &[0xc7], Reg(0), Operand::Field(FILLING));
    code.put(&[0; 4]);
}

/// As [`crate::record::seal_field`].
fn find_seal(code: &mut Relocatable, hash: Reg, buffer: Reg) {
    code.load(hash, Operand::Member(buffer, BUFFER_PLACE));
    code.instruction(Width::Wide, &[0x33], hash, Operand::Register(buffer));
    multiply(code, hash, hash);
    code.instruction(Width::Wide, &[0x03], hash, Operand::Member(buffer, BUFFER_STACK));
    multiply(code, hash, hash);
    keep_top(code, hash, SEAL_BITS);
}

/// Twice, so that the low bits reach the top.
fn multiply(code: &mut Relocatable, product: Reg, factor: Reg) {
    for factor in [factor, product] {
        code.instruction(Width::Wide, &[0x69], product, Operand::Register(factor));
        code.put(&MULTIPLIER.to_le_bytes());
    }
}

fn keep_top(code: &mut Relocatable, register: Reg, bits: u8) {
    code.instruction(Width::Wide, &[0xc1], Reg(5), Operand::Register(register));
    code.put(&[64 - bits]);
}
