//! SSE and AVX. Compilers leave stale data in the lanes that they do not use, so labels must follow each lane.

use std::sync::LazyLock;

use iced_x86::{CpuidFeature as Feature, EncodingKind, Instruction, Mnemonic, OpKind, Register};

use crate::Reason;
use crate::state::Vector;
use crate::step::Step;
use crate::value::Value;

/// Where the bits of a result come from. Sizes are in bits.
#[derive(Clone, Copy)]
enum Rule {
    Copy,
    /// `movss` and `movsd`.
    MoveScalar,
    /// The low or high half, to or from memory.
    MoveHalf(u32),
    /// The lowest lane, from the last operand and perhaps from the one before, which also gives the other lanes.
    Scalar {
        size: u32,
        binary: bool,
    },
    /// The lowest lanes give flags or an integer.
    ScalarOut,
    Lanes {
        size: u32,
        binary: bool,
    },
    /// Lane `n` of the result is made from lane `n` of the last operand.
    Convert {
        from: u32,
        to: u32,
    },
    Shift {
        size: u32,
        left: bool,
        signed: bool,
    },
    Unpack {
        size: u32,
        high: bool,
    },
    Pack(u32),
    /// The immediate chooses four lanes of the last operand, from `first` on.
    Permute {
        size: u32,
        first: u32,
    },
    /// The immediate chooses half of the lanes from each operand.
    Shuffle(u32),
    HighToLow,
    Insert(u32),
    Extract(u32),
}

/// None if every output must be taken to depend on every input.
fn rule_named(name: &str) -> Option<Rule> {
    let size_of = |suffix: &str| match suffix {
        "b" | "bw" => Some(8),
        "w" | "wd" => Some(16),
        "d" | "dq" | "ps" | "ss" => Some(32),
        "q" | "qdq" | "pd" | "sd" => Some(64),
        _ => None,
    };
    let sized = |stems: &str| stems.split(' ').find_map(|stem| size_of(name.strip_prefix(stem)?));
    let is_scalar = !name.starts_with('p') && (name.ends_with("ss") || name.ends_with("sd"));
    let arithmetic =
        |size, binary| if is_scalar { Rule::Scalar { size, binary } } else { Rule::Lanes { size, binary } };
    Some(match name {
        "movaps" | "movapd" | "movups" | "movupd" | "movdqa" | "movdqu" | "movd" | "movq" => Rule::Copy,
        "movss" | "movsd" => Rule::MoveScalar,
        "movlps" | "movlpd" => Rule::MoveHalf(0),
        "movhps" | "movhpd" => Rule::MoveHalf(1),
        "movlhps" => Rule::Unpack { size: 64, high: false },
        "movhlps" => Rule::HighToLow,
        "comiss" | "comisd" | "ucomiss" | "ucomisd" => Rule::ScalarOut,
        "cvtss2si" | "cvtsd2si" | "cvttss2si" | "cvttsd2si" => Rule::ScalarOut,
        "cvtsi2ss" | "cvtsd2ss" => Rule::Scalar { size: 32, binary: false },
        "cvtsi2sd" | "cvtss2sd" => Rule::Scalar { size: 64, binary: false },
        "cvtdq2ps" | "cvtps2dq" | "cvttps2dq" => Rule::Convert { from: 32, to: 32 },
        "cvtdq2pd" | "cvtps2pd" => Rule::Convert { from: 32, to: 64 },
        "cvtpd2dq" | "cvttpd2dq" | "cvtpd2ps" => Rule::Convert { from: 64, to: 32 },
        "pand" | "pandn" | "por" | "pxor" => Rule::Lanes { size: 1, binary: true },
        "pmuludq" | "psadbw" => Rule::Lanes { size: 64, binary: true },
        "pmaddwd" => Rule::Lanes { size: 32, binary: true },
        "pslldq" | "psrldq" => Rule::Shift { size: 128, left: name == "pslldq", signed: false },
        "packsswb" | "packuswb" => Rule::Pack(16),
        "packssdw" | "packusdw" => Rule::Pack(32),
        "pshufd" => Rule::Permute { size: 32, first: 0 },
        "pshuflw" => Rule::Permute { size: 16, first: 0 },
        "pshufhw" => Rule::Permute { size: 16, first: 4 },
        _ => (sized("and andn or xor").map(|_| Rule::Lanes { size: 1, binary: true }))
            .or(sized("add sub mul div min max cmp").map(|size| arithmetic(size, true)))
            .or(sized("sqrt round").map(|size| arithmetic(size, false)))
            .or(sized("padd padds paddus psub psubs psubus pavg").map(|size| arithmetic(size, true)))
            .or(sized("pcmpeq pcmpgt pmins pminu pmaxs pmaxu pmull pmulh pmulhu").map(|size| arithmetic(size, true)))
            .or(sized("psll").map(|size| Rule::Shift { size, left: true, signed: false }))
            .or(sized("psrl psra").map(|size| Rule::Shift { size, left: false, signed: name.starts_with("psra") }))
            .or(sized("punpckl unpckl").map(|size| Rule::Unpack { size, high: false }))
            .or(sized("punpckh unpckh").map(|size| Rule::Unpack { size, high: true }))
            .or(sized("shuf").map(Rule::Shuffle))
            .or(sized("pinsr").map(Rule::Insert))
            .or(sized("pextr").map(Rule::Extract))?,
    })
}

/// By mnemonic. An AVX instruction has the rule of its SSE form.
static RULES: LazyLock<Vec<Option<Rule>>> = LazyLock::new(|| {
    Mnemonic::values()
        .map(|mnemonic| rule_named(format!("{mnemonic:?}").to_lowercase().trim_start_matches('v')))
        .collect()
});

/// Whether it only computes on vector registers and its explicit operands.
pub fn is_vector_arithmetic(instruction: &Instruction) -> bool {
    use Feature::*;
    let is_known = |feature: &Feature| {
        matches!(feature, SSE | SSE2 | SSE3 | SSSE3 | SSE4_1 | SSE4_2 | AVX | AVX2 | FMA | F16C | AES | PCLMULQDQ | SHA)
    };
    let registers = || (0..instruction.op_count()).map(|operand| instruction.op_register(operand));
    instruction.cpuid_features().iter().all(is_known)
        && registers().any(Register::is_vector_register)
        && !registers().any(Register::is_mm)
        && !instruction.is_vsib()
}

fn low_bits(size: u32) -> u128 {
    u128::MAX >> (128 - size)
}

fn lane(bits: u128, size: u32, index: u32) -> u128 {
    bits >> (size * index) & low_bits(size)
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

impl Step<'_> {
    pub fn vector(&mut self) -> Result<(), Reason> {
        let instruction = self.instruction;
        let has_immediate = instruction.op_kind(instruction.op_count() - 1) == OpKind::Immediate8;
        let last = instruction.op_count() - 1 - u32::from(has_immediate);
        let is_wide = (0..=last).any(|operand| instruction.op_register(operand).is_ymm()) || self.memory_size() > 16;
        let rule = match RULES[instruction.mnemonic() as usize] {
            Some(Rule::Shift { .. }) if !has_immediate => return self.mix(),
            Some(rule) if !is_wide => rule,
            _ => return self.mix(),
        };
        let (a, b) = (self.secret_lanes(last.saturating_sub(1))?, self.secret_lanes(last)?);
        let immediate = u32::from(instruction.immediate8());
        // What the memory form of the instruction would read.
        let used = || low_bits(8 * self.memory_size().clamp(4, 16));
        let stores = instruction.op0_kind() == OpKind::Memory;
        let result = match rule {
            _ if self.ignores_its_operands(last) => 0,
            Rule::Copy => b & used(),
            Rule::MoveScalar if stores || instruction.op_kind(last) == OpKind::Memory => b & used(),
            Rule::MoveScalar => a & !used() | b & used(),
            Rule::MoveHalf(half) if stores => lane(b, 64, half),
            Rule::MoveHalf(half) => with_lane(a, 64, half, b),
            Rule::HighToLow => with_lane(a, 64, 0, lane(b, 64, 1)),
            Rule::Scalar { size, binary } => {
                with_lane(a, size, 0, all_if_any(b & used() | if binary { lane(a, size, 0) } else { 0 }))
            }
            Rule::ScalarOut if instruction.op0_register().is_gpr() => all_if_any(b & used()),
            Rule::ScalarOut => {
                self.set_flags((a | b) & used() != 0);
                return Ok(());
            }
            Rule::Lanes { size: 1, .. } => a | b,
            Rule::Lanes { size, binary } => {
                from_lanes(size, |n| all_if_any(lane(if binary { a | b } else { b }, size, n)))
            }
            Rule::Convert { from, to } => {
                from_lanes(to, |n| if n * from < 128 { all_if_any(lane(b, from, n)) } else { 0 })
            }
            Rule::Shift { size, left, signed } => from_lanes(size, |n| {
                // A longer shift gives zeroes or copies of the sign, which depend on no more than this.
                let (bits, count) =
                    (lane(b, size, n), (if size == 128 { 8 * immediate } else { immediate }).min(size - 1));
                let sign = if signed { all_if_any(bits >> (size - 1)) << (size - 1 - count) } else { 0 };
                if left { bits << count } else { bits >> count | sign }
            }),
            Rule::Unpack { size, high } => {
                from_lanes(size, |n| lane(if n % 2 == 0 { a } else { b }, size, n / 2 + u32::from(high) * 64 / size))
            }
            Rule::Pack(size) => {
                from_lanes(size / 2, |n| all_if_any(lane(if n < 128 / size { a } else { b }, size, n % (128 / size))))
            }
            Rule::Permute { size, first } => from_lanes(size, |n| match n.checked_sub(first) {
                Some(position @ 0..4) => lane(b, size, first + (immediate >> (2 * position) & 3)),
                _ => lane(b, size, n),
            }),
            Rule::Shuffle(size) => from_lanes(size, |n| {
                let half = 64 / size;
                lane(if n < half { a } else { b }, size, immediate >> (half * n) & (2 * half - 1))
            }),
            Rule::Insert(size) => with_lane(a, size, immediate % (128 / size), b),
            Rule::Extract(size) => lane(b, size, immediate % (128 / size)),
        };
        self.set_secret_lanes(result)
    }

    /// The usual ways to make a vector of zeroes or of ones.
    fn ignores_its_operands(&self, last: u32) -> bool {
        use Mnemonic::*;
        let instruction = self.instruction;
        matches!(instruction.mnemonic(), Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd | Pcmpeqd | Vpcmpeqd)
            && instruction.op_register(last) == instruction.op_register(last - 1)
    }

    fn secret_lanes(&self, operand: u32) -> Result<u128, Reason> {
        if self.instruction.op_kind(operand) == OpKind::Register {
            return Ok(self.state.secret_bits(self.instruction.op_register(operand)));
        }
        let place = self.place()?;
        let word = |offset| u128::from(self.load(place, offset).secret);
        Ok(word(0) | if self.memory_size() > 8 { word(8) << 64 } else { 0 })
    }

    fn set_secret_lanes(&mut self, secret: u128) -> Result<(), Reason> {
        let half = |index| Value::unknown(u64::try_from(lane(secret, 64, index)).unwrap_or(u64::MAX));
        let register = self.instruction.op0_register();
        if register.is_xmm() {
            // SSE leaves the upper half of the register alone, and AVX clears it.
            let vector = &mut self.state.vectors[register.number()];
            *vector = Vector { low: secret, high: vector.high && self.instruction.encoding() == EncodingKind::Legacy };
            Ok(())
        } else if register.is_gpr() {
            self.write(half(0))
        } else {
            self.store(half)
        }
    }
}
