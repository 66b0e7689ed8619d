//! The encodings, against a decoder that we did not write. tests/rewriting runs the code.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, Register};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::assembler::{Operand, Reg, Width, through_register};
use super::{Mark, Relocatable, Translation};
use crate::record::BASE_OFFSET;

fn decode(bytes: &[u8]) -> Instruction {
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    assert_eq!(instruction.len(), bytes.len());
    instruction
}

fn written(write: impl FnOnce(&mut Relocatable)) -> Instruction {
    let mut code = Relocatable::default();
    write(&mut code);
    decode(&code.bytes)
}

fn whole(number: u8) -> Register {
    Register::RAX + u32::from(number)
}

#[test]
fn every_register_can_be_stored_in_the_ring() {
    for (value, index) in (0..16).flat_map(|value| (0..16).map(move |index| (value, index))).filter(|pair| pair.1 != 4)
    {
        let store = written(|code| code.store(Operand::Element(24, Reg(index), 3), Reg(value)));
        assert_eq!((store.op1_register(), store.memory_index()), (whole(value), whole(index)));
        assert_eq!((store.memory_segment(), store.memory_index_scale()), (Register::GS, 8));
        assert_eq!(store.memory_displacement64(), 24u64.wrapping_sub(BASE_OFFSET));
    }
}

#[test]
fn a_byte_is_always_a_registers_lowest() {
    let store = written(|code| code.instruction(Width::Byte, &[0x88], Reg(6), Operand::Field(0)));
    assert_eq!(store.op1_register(), Register::SIL);
}

#[test]
fn an_owner_lies_after_its_copy() {
    let load = written(|code| code.load(Reg::R11, Operand::CopyOwner(Reg::R10)));
    assert_eq!((load.memory_segment(), load.memory_base()), (Register::GS, Register::R10));
    assert_eq!((load.memory_index(), load.memory_displacement32()), (Register::R10, 8));
}

#[test]
fn every_register_can_carry_a_call() {
    for number in 0..16 {
        let call = decode(&through_register(true, Reg(number)));
        assert_eq!((call.mnemonic(), call.op0_register()), (Mnemonic::Call, whole(number)));
    }
}

#[test]
fn marks_lead_both_ways() {
    // Four bytes are copied, then one instruction of a byte becomes forty.
    let marks = [(0, 0), (0, 30), (4, 34), (5, 74)].map(|(original, moved)| Mark { original, moved }).into();
    let translation = Translation { start: 100, marks, ..Translation::default() };
    assert_eq!([10, 32, 60].map(|moved| translation.original_of(moved)), [100, 102, 104]);
    assert_eq!([100, 102, 104].map(|address| translation.moved_of(address)), [Some(30), Some(32), Some(34)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn a_load_reads_what_its_call_would(
        prefix in prop::sample::select(vec![&[][..], &[0x3e], &[0x64], &[0x67], &[0xf2]]),
        rex in prop::option::of(0x40..0x50u8),
        form in 0..0xc0u8,
        rest: [u8; 5],
        carrier in 0..16u8,
    ) {
        let bytes = [prefix, rex.as_slice(), &[0xff, form & 0xc7 | 0x10], &rest].concat();
        let call = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        let load = written(|code| code.load_target(Reg(carrier), &bytes[..call.len()]));
        let operand = |instruction: Instruction| {
            let base = if instruction.is_ip_rel_memory_operand() { instruction.next_ip32() } else { 0 };
            let parts = (instruction.memory_base(), instruction.memory_index(), instruction.memory_index_scale());
            (instruction.memory_segment() == Register::FS, parts, instruction.memory_displacement32().wrapping_sub(base))
        };
        prop_assert_eq!((load.op0_register(), operand(load)), (whole(carrier), operand(call)));
    }
}
