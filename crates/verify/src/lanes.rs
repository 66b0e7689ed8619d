//! Which lanes of its operands each SSE and AVX instruction reads for each lane of its result.

use std::sync::LazyLock;

use iced_x86::Mnemonic;

/// Sizes are in bits. Unless a rule says otherwise, each half of a YMM register is treated alone.
#[derive(Clone, Copy)]
pub enum Rule {
    Copy,
    /// `movss` and `movsd`.
    MoveScalar(u32),
    /// The low or high 64 bits, to or from memory.
    MoveHalf(u32),
    HighToLow,
    /// The lowest lane is made from that of the last operands. The first of the sources gives the other lanes.
    Scalar {
        size: u32,
        inputs: u32,
    },
    /// The lowest lanes give flags or an integer.
    ScalarOut,
    /// Each lane is made from the same lane of the last operands.
    Lanes {
        size: u32,
        inputs: u32,
    },
    /// Lane `n` is made from lane `n` of the last operand, counted across both halves.
    Convert {
        from: u32,
        to: u32,
    },
    Broadcast(u32),
    Signs(u32),
    Shift {
        size: u32,
        left: bool,
        signed: bool,
    },
    /// `palignr`.
    Align,
    Unpack {
        size: u32,
        high: bool,
    },
    Pack(u32),
    /// Four lanes from `first` on are chosen by the immediate, or else by `order`.
    Permute {
        size: u32,
        first: u32,
        order: Option<u32>,
    },
    /// The immediate chooses half of the lanes from each operand.
    Shuffle(u32),
    /// A bit of the immediate says which operand gives each lane.
    Blend(u32),
    /// These two count across both halves.
    Insert(u32),
    Extract(u32),
    /// `insertps`.
    InsertFloat,
}

/// None if every output must be taken to depend on every input.
pub fn rule_for(mnemonic: Mnemonic) -> Option<Rule> {
    // An AVX instruction has the rule of its SSE form.
    static RULES: LazyLock<Vec<Option<Rule>>> = LazyLock::new(|| {
        let name = |mnemonic| format!("{mnemonic:?}").to_lowercase();
        Mnemonic::values().map(|mnemonic| rule_named(name(mnemonic).trim_start_matches('v'))).collect()
    });
    RULES[mnemonic as usize]
}

fn size_of(suffix: &str) -> Option<u32> {
    match suffix {
        "b" | "bw" => Some(8),
        "w" | "wd" => Some(16),
        "d" | "dq" | "ps" | "ss" => Some(32),
        "q" | "qdq" | "pd" | "sd" => Some(64),
        "f128" | "i128" => Some(128),
        _ => None,
    }
}

fn rule_named(name: &str) -> Option<Rule> {
    let name = &name.replace("132", "").replace("213", "").replace("231", "")[..];
    let sized = |stems: &str| stems.split(' ').find_map(|stem| size_of(name.strip_prefix(stem)?));
    let is_scalar = !name.starts_with('p') && (name.ends_with("ss") || name.ends_with("sd"));
    let arithmetic = |stems, inputs| {
        sized(stems).map(|size| if is_scalar { Rule::Scalar { size, inputs } } else { Rule::Lanes { size, inputs } })
    };
    let extension = || {
        let (from, to) = name.strip_prefix("pmovzx").or(name.strip_prefix("pmovsx"))?.split_at(1);
        Some(Rule::Convert { from: size_of(from)?, to: size_of(to)? })
    };
    let permute = |size, first, order| Rule::Permute { size, first, order };
    Some(match name {
        "movaps" | "movapd" | "movups" | "movupd" | "movdqa" | "movdqu" | "movd" | "movq" => Rule::Copy,
        "movss" => Rule::MoveScalar(32),
        "movsd" => Rule::MoveScalar(64),
        "movlps" | "movlpd" => Rule::MoveHalf(0),
        "movhps" | "movhpd" => Rule::MoveHalf(1),
        "movlhps" => Rule::Unpack { size: 64, high: false },
        "movhlps" => Rule::HighToLow,
        "comiss" | "comisd" | "ucomiss" | "ucomisd" => Rule::ScalarOut,
        "cvtss2si" | "cvtsd2si" | "cvttss2si" | "cvttsd2si" => Rule::ScalarOut,
        "cvtsi2ss" | "cvtsd2ss" => Rule::Scalar { size: 32, inputs: 1 },
        "cvtsi2sd" | "cvtss2sd" => Rule::Scalar { size: 64, inputs: 1 },
        "cvtdq2ps" | "cvtps2dq" | "cvttps2dq" => Rule::Convert { from: 32, to: 32 },
        "cvtdq2pd" | "cvtps2pd" => Rule::Convert { from: 32, to: 64 },
        "cvtpd2dq" | "cvttpd2dq" | "cvtpd2ps" => Rule::Convert { from: 64, to: 32 },
        "pand" | "pandn" | "por" | "pxor" => Rule::Lanes { size: 1, inputs: 2 },
        "pmuludq" | "pmuldq" | "psadbw" => Rule::Lanes { size: 64, inputs: 2 },
        "pmaddwd" => Rule::Lanes { size: 32, inputs: 2 },
        "pslldq" | "psrldq" => Rule::Shift { size: 128, left: name == "pslldq", signed: false },
        "palignr" => Rule::Align,
        "packsswb" | "packuswb" => Rule::Pack(16),
        "packssdw" | "packusdw" => Rule::Pack(32),
        "pshufd" | "permilps" => permute(32, 0, None),
        "pshuflw" => permute(16, 0, None),
        "pshufhw" => permute(16, 4, None),
        "movddup" => permute(32, 0, Some(0x44)),
        "movsldup" => permute(32, 0, Some(0xa0)),
        "movshdup" => permute(32, 0, Some(0xf5)),
        "insertps" => Rule::InsertFloat,
        _ => (sized("and andn or xor").map(|_| Rule::Lanes { size: 1, inputs: 2 }))
            .or(arithmetic("sqrt round pabs", 1))
            .or(arithmetic("add sub mul div min max cmp padd padds paddus psub psubs psubus pavg", 2))
            .or(arithmetic("pcmpeq pcmpgt pmins pminu pmaxs pmaxu pmull pmulh pmulhu psllv psrlv psrav", 2))
            .or(arithmetic("fmadd fmsub fnmadd fnmsub blendv pblendv", 3))
            .or(sized("psll").map(|size| Rule::Shift { size, left: true, signed: false }))
            .or(sized("psrl psra").map(|size| Rule::Shift { size, left: false, signed: name.starts_with("psra") }))
            .or(sized("punpckl unpckl").map(|size| Rule::Unpack { size, high: false }))
            .or(sized("punpckh unpckh").map(|size| Rule::Unpack { size, high: true }))
            .or(sized("broadcast pbroadcast").map(Rule::Broadcast))
            .or(sized("movmsk pmovmsk").map(Rule::Signs))
            .or(sized("shuf").map(Rule::Shuffle))
            .or(sized("blend pblend").map(Rule::Blend))
            .or(sized("pinsr insert").map(Rule::Insert))
            .or(sized("pextr extract").map(Rule::Extract))
            .or(extension())?,
    })
}
