//! SSE and AVX. Compilers leave stale data in the lanes that they do not use, so labels must follow each lane.

use iced_x86::{CpuidFeature as Feature, EncodingKind, Instruction, Mnemonic, OpKind, Register};

use crate::Reason;
use crate::lanes::{Rule, rule_for};
use crate::state::Vector;
use crate::step::Step;
use crate::value::Value;

/// Whether it only computes on vector registers and its explicit operands.
pub fn is_vector_arithmetic(instruction: &Instruction) -> bool {
    use Feature::*;
    let is_known = |feature: &Feature| {
        matches!(feature, SSE | SSE2 | SSE3 | SSSE3 | SSE4_1 | SSE4_2 | AVX | AVX2 | FMA | F16C | AES | PCLMULQDQ | SHA)
    };
    let registers = || (0..instruction.op_count()).map(|operand| instruction.op_register(operand));
    instruction.cpuid_features().iter().all(is_known)
        && !registers().any(Register::is_mm)
        && !instruction.is_vsib()
        && (registers().any(Register::is_vector_register)
            || matches!(rule_for(instruction.mnemonic()), Some(Rule::ScalarOut)))
}

fn low_bits(size: u32) -> u128 {
    u128::MAX >> (128 - size)
}

fn lane(bits: u128, size: u32, index: u32) -> u128 {
    bits >> (size * index) & low_bits(size)
}

/// Counted across both halves. There is nothing beyond them.
fn far_lane(vector: Vector, size: u32, index: u32) -> u128 {
    vector.get((size * index / 128) as usize).map_or(0, |&half| lane(half, size, index % (128 / size)))
}

fn with_lane(bits: u128, size: u32, index: u32, new: u128) -> u128 {
    bits & !(low_bits(size) << (size * index)) | (new & low_bits(size)) << (size * index)
}

fn from_lanes(size: u32, make: impl Fn(u32) -> u128) -> u128 {
    (0..128 / size).fold(0, |bits, index| with_lane(bits, size, index, make(index)))
}

fn all_if_any(bits: u128) -> u128 {
    if bits == 0 { 0 } else { u128::MAX }
}

/// The bits that may be private in each of the last three operands, apart from an immediate.
struct Sources {
    operands: [Vector; 3],
    immediate: u32,
    /// What the memory form of the instruction reads or writes, or everything if it has none.
    used: u128,
    has_memory: bool,
    stores: bool,
}

impl Sources {
    fn half_of_result(&self, rule: Rule, half: u32) -> u128 {
        let &Self { operands: [_, _, whole], immediate, used, .. } = self;
        let [first, a, b] = self.operands.map(|operand| operand[half as usize]);
        let any_of = |inputs| b | if inputs > 1 { a } else { 0 } | if inputs > 2 { first } else { 0 };
        let across = |size, index| half * (128 / size) + index;
        match rule {
            Rule::MoveScalar(size) if !self.has_memory => with_lane(a, size, 0, b),
            Rule::Copy | Rule::MoveScalar(_) => b & used,
            Rule::MoveHalf(index) if self.stores => lane(b, 64, index),
            Rule::MoveHalf(index) => with_lane(a, 64, index, b),
            Rule::HighToLow => with_lane(a, 64, 0, lane(b, 64, 1)),
            Rule::Scalar { size, inputs } => {
                with_lane(if inputs == 3 { first } else { a }, size, 0, all_if_any(any_of(inputs) & used))
            }
            Rule::ScalarOut => all_if_any(b & used),
            Rule::Lanes { size: 1, .. } => a | b,
            Rule::Lanes { size, inputs } => from_lanes(size, |n| all_if_any(lane(any_of(inputs), size, n))),
            Rule::Convert { from, to } => from_lanes(to, |n| all_if_any(far_lane(whole, from, across(to, n)))),
            Rule::Broadcast(size) => from_lanes(size, |_| whole[0]),
            Rule::Signs(size) => from_lanes(1, |n| far_lane(whole, size, n) >> (size - 1)),
            Rule::Shift { size, left, signed } => from_lanes(size, |n| {
                // A longer shift gives zeroes or copies of the sign, which depend on no more than this.
                let (bits, count) =
                    (lane(b, size, n), (if size == 128 { 8 * immediate } else { immediate }).min(size - 1));
                let sign = if signed { all_if_any(bits >> (size - 1)) << (size - 1 - count) } else { 0 };
                if left { bits << count } else { bits >> count | sign }
            }),
            Rule::Align => from_lanes(8, |n| far_lane([b, a], 8, n + immediate)),
            Rule::Unpack { size, high } => {
                from_lanes(size, |n| lane(if n % 2 == 0 { a } else { b }, size, n / 2 + u32::from(high) * 64 / size))
            }
            Rule::Pack(size) => from_lanes(size / 2, |n| all_if_any(far_lane([a, b], size, n))),
            Rule::Permute { size, first, order } => from_lanes(size, |n| match n.checked_sub(first) {
                Some(position @ 0..4) => lane(b, size, first + (order.unwrap_or(immediate) >> (2 * position) & 3)),
                _ => lane(b, size, n),
            }),
            Rule::Shuffle(32) => from_lanes(32, |n| lane(if n < 2 { a } else { b }, 32, immediate >> (2 * n) & 3)),
            Rule::Shuffle(_) => from_lanes(64, |n| lane(if n < 1 { a } else { b }, 64, immediate >> across(64, n) & 1)),
            Rule::Blend(size) => {
                from_lanes(size, |n| lane(if immediate >> (across(size, n) % 8) & 1 == 0 { a } else { b }, size, n))
            }
            Rule::Insert(128) if immediate % 2 == half => whole[0],
            Rule::Insert(128) => a,
            Rule::Insert(size) => with_lane(a, size, immediate % (128 / size), b),
            Rule::Extract(128) => far_lane(whole, 128, immediate % 2),
            Rule::Extract(size) => lane(b, size, immediate % (128 / size)),
            Rule::InsertFloat => {
                let all =
                    with_lane(a, 32, immediate >> 4 & 3, lane(b, 32, if self.has_memory { 0 } else { immediate >> 6 }));
                from_lanes(32, |n| if immediate >> n & 1 == 0 { lane(all, 32, n) } else { 0 })
            }
        }
    }
}

impl Step<'_> {
    pub fn vector(&mut self) -> Result<(), Reason> {
        use Mnemonic::*;
        let instruction = self.instruction;
        let has_immediate = instruction.op_kind(instruction.op_count() - 1) == OpKind::Immediate8;
        let last = instruction.op_count() - 1 - u32::from(has_immediate);
        let rule = match rule_for(instruction.mnemonic()) {
            Some(Rule::Shift { .. } | Rule::Permute { order: None, .. }) if !has_immediate => return self.mix(),
            Some(rule) => rule,
            None => return self.mix(),
        };
        // SSE's blends have xmm0 as an operand that is not written down.
        let first = match last.checked_sub(2) {
            Some(operand) => self.secret_lanes(operand)?,
            None => self.state.vectors[0],
        };
        let sources = Sources {
            operands: [first, self.secret_lanes(last.saturating_sub(1))?, self.secret_lanes(last)?],
            immediate: instruction.immediate8().into(),
            used: low_bits(if self.memory_size() == 0 { 128 } else { 8 * self.memory_size().min(16) }),
            has_memory: instruction.op_kinds().any(|kind| kind == OpKind::Memory),
            stores: instruction.op0_kind() == OpKind::Memory,
        };
        match instruction.mnemonic() {
            Comiss | Comisd | Ucomiss | Ucomisd | Vcomiss | Vcomisd | Vucomiss | Vucomisd => {
                self.set_flags((sources.operands[1][0] | sources.operands[2][0]) & sources.used != 0);
                Ok(())
            }
            // The usual ways to make a vector of zeroes or of ones.
            Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd | Pcmpeqd | Vpcmpeqd
                if instruction.op_register(last) == instruction.op_register(last - 1) =>
            {
                self.set_secret_lanes(|_| 0)
            }
            _ => self.set_secret_lanes(|half| sources.half_of_result(rule, half)),
        }
    }

    fn secret_lanes(&self, operand: u32) -> Result<Vector, Reason> {
        if self.instruction.op_kind(operand) == OpKind::Register {
            return Ok(self.state.secret_bits(self.instruction.op_register(operand)));
        }
        let place = self.place()?;
        let word = |offset| if offset < self.memory_size() { self.load(place, offset).secret.into() } else { 0 };
        Ok([0, 16].map(|start| from_lanes(64, |n| word(start + 8 * n))))
    }

    fn set_secret_lanes(&mut self, half: impl Fn(u32) -> u128) -> Result<(), Reason> {
        let word = |index: u32| Value::unknown(lane(half(index / 2), 64, index % 2).try_into().unwrap_or(u64::MAX));
        let register = self.instruction.op0_register();
        if register.is_vector_register() {
            self.set_vector(register, half);
            Ok(())
        } else if register.is_gpr() {
            self.write(word(0))
        } else {
            self.store(word)
        }
    }

    /// Given an XMM register, SSE leaves the half above it alone and AVX clears that.
    pub fn set_vector(&mut self, register: Register, half: impl Fn(u32) -> u128) {
        let vector = &mut self.state.vectors[register.number()];
        vector[0] = half(0);
        if self.instruction.encoding() != EncodingKind::Legacy {
            vector[1] = if self.instruction.op0_register().is_xmm() { 0 } else { half(1) };
        }
    }
}
