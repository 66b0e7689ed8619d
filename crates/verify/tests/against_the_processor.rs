//! Finds which bits of each instruction's inputs reach which of its outputs, by running it on this processor. With such
//! an input private and such an output public, the verifier must reject it.

mod support;

use std::fmt::Write as _;
use std::process::Command;

use proptest::prelude::RngCore;
use proptest::test_runner::{RngAlgorithm, TestRng};
use verify::{Reason, verify};

/// Mnemonics, then the lists of operands that each of them takes. `B`, `W`, `L` and `Q` are general registers by size,
/// `X` and `Y` vector registers, `M` a place in the frame and `I` an immediate byte.
type Forms = &'static [(&'static str, &'static str)];

const INTEGER: Forms = &[
    ("mov add sub and or xor adc sbb cmp test xchg xadd cmpxchg", "B,B W,W L,L Q,Q B,M L,M Q,M %ah,B B,%dh"),
    ("mov add sub and or xor adc sbb cmp", "I,B I,W I,L I,Q M,B M,W M,L M,Q"),
    ("inc dec neg not mul imul", "B W L Q"),
    ("shl shr sar rol ror", "I,B I,W I,L I,Q %cl,B %cl,L %cl,Q"),
    ("shld shrd", "I,L,L %cl,Q,Q"),
    ("imul bsf bsr cmove cmovl cmovb cmova", "W,W L,L Q,Q M,L"),
    ("bt bts btr btc", "I,W I,L I,Q L,L Q,Q"),
    ("imul test", "I,L"),
    ("bswap", "L Q"),
    ("sete setb setl seto setp sets", "B M"),
    ("movzbl movsbl", "B,L M,L %ah,L"),
    ("movzwq movswq", "W,Q M,Q"),
    ("movslq", "L,Q M,Q"),
    ("lea", "7(Q,Q,4),Q -1(Q,Q),L (L,L,8),Q"),
    ("cbtw cwtl cltq cwtd cltd cqto", ""),
];

/// Each is also tried as AVX.
const UNARY: Forms = &[
    ("movups movdqu", "X,X M,X X,M"),
    ("movd", "L,X X,L M,X X,M"),
    ("movq", "Q,X X,Q X,X M,X X,M"),
    ("movss movsd", "M,X X,M"),
    ("movlps movhps", "X,M"),
    ("ucomiss ucomisd comisd ptest", "X,X"),
    ("cvttss2si cvttsd2si cvtsd2si", "X,L X,Q M,Q"),
    ("movmskps movmskpd pmovmskb", "X,L"),
    ("cvtdq2ps cvttps2dq cvtdq2pd cvtps2pd cvttpd2dq cvtpd2ps sqrtps sqrtpd pabsb pabsw pabsd", "X,X"),
    ("movddup movsldup movshdup pmovzxbw pmovsxbd pmovzxbq pmovsxwd pmovzxwq pmovsxdq", "X,X"),
    ("pshufd pshuflw pshufhw roundps roundpd", "I,X,X"),
    ("pextrb pextrw pextrd extractps", "I,X,L I,X,M"),
];

/// The AVX form of each has one more source.
const BINARY: Forms = &[
    ("movss movsd movlhps movhlps sqrtss sqrtsd cvtss2sd cvtsd2ss", "X,X"),
    ("movlps movhps movlpd movhpd", "M,X"),
    ("cvtsi2ss cvtsi2sd", "L,X Q,X"),
    ("addss subsd mulss divsd minss maxsd cmpltsd cmpeqss", "X,X M,X"),
    ("roundss roundsd insertps", "I,X,X I,M,X"),
    ("pinsrb pinsrw pinsrd", "I,L,X I,M,X"),
];

/// The same, and also on YMM registers.
const PACKED: Forms = &[
    ("addps subpd mulps divpd minps maxpd cmpltps andps andnpd orps xorpd pand pandn por pxor haddps", "X,X"),
    ("paddb paddw paddd psubq paddsb paddusw psubsw psubusb pavgb pavgw pcmpeqb pcmpeqd pcmpgtw pcmpgtq", "X,X"),
    ("pminsb pminuw pmaxsd pmaxub pmullw pmulld pmulhw pmulhuw pmuludq pmuldq pmaddwd psadbw pshufb", "X,X"),
    ("punpcklbw punpckhwd punpckldq punpckhqdq unpcklps unpckhpd packsswb packuswb packssdw packusdw", "X,X"),
    ("shufps shufpd blendps blendpd pblendw palignr", "I,X,X"),
    ("psllw pslld psllq psrlw psrld psrlq psraw psrad pslldq psrldq", "I,X"),
];

const LATER: Forms = &[
    ("blendvps blendvpd pblendvb psllw psrad", "X,X"),
    ("vblendvps vblendvpd vpblendvb", "X,X,X,X Y,Y,Y,Y"),
    ("vfmadd132sd vfmsub213ss vfnmadd231sd", "X,X,X M,X,X"),
    ("vfmadd213pd vfnmsub132ps vpsllvd vpsrlvq vpsravd vpermilps vaddps", "X,X,X Y,Y,Y M,Y,Y"),
    ("vpbroadcastb vpbroadcastw vpbroadcastd vpbroadcastq vbroadcastss vbroadcastsd", "X,Y M,Y"),
    ("vpmovzxbw vpmovsxbq vpmovzxdq vcvtps2pd vcvtdq2pd", "X,Y M,Y"),
    ("vmovups vmovddup vmovshdup vsqrtpd vcvtdq2ps", "Y,Y M,Y"),
    ("vmovups", "Y,M"),
    ("vbroadcasti128", "M,Y"),
    ("vcvtpd2ps", "Y,X"),
    ("vmovmskps vpmovmskb", "Y,L"),
    ("vpshufd vpshufhw vpermilps vpermq", "I,Y,Y"),
    ("vpblendd vperm2i128", "I,Y,Y,Y"),
    ("vinserti128 vinsertf128", "I,X,Y,Y I,M,Y,Y"),
    ("vextracti128 vextractf128", "I,Y,X I,Y,M"),
    ("vmaskmovps vpmaskmovq", "X,X,M Y,Y,M M,X,X M,Y,Y"),
    ("vcvtps2ph", "I,X,X I,Y,X I,X,M"),
    ("pcmpistri pcmpestrm vpcmpistrm dpps mpsadbw", "I,X,X"),
    ("rcpss rsqrtss cvtpi2ps", "M,X"),
    ("crc32l movbe", "M,L"),
    ("vzeroupper", ""),
    ("shlx shrx sarx andn bzhi pext mulx", "L,L,L Q,Q,Q"),
    ("rorx", "I,L,L I,Q,Q"),
    ("tzcnt lzcnt popcnt blsr", "L,L Q,Q"),
];

/// The frame holds 48 bytes of memory, three general and three vector registers, and then the flags.
const FRAME_BYTES: usize = 176;
const FLAGS: usize = 168;

fn instructions(has_avx2: bool) -> Vec<(String, String)> {
    let expand = |forms: Forms| {
        forms.iter().flat_map(|(names, lists)| {
            names.split(' ').flat_map(|name| lists.split(' ').map(|list| (name.to_owned(), list.to_owned())))
        })
    };
    let mut all: Vec<_> = [INTEGER, UNARY, BINARY, PACKED].into_iter().flat_map(expand).collect();
    if has_avx2 {
        all.extend(expand(LATER));
        all.extend(expand(UNARY).map(|(name, list)| (format!("v{name}"), list)));
        all.extend(expand(BINARY).chain(expand(PACKED)).map(|(name, list)| (format!("v{name}"), list + ",X")));
        all.extend(expand(PACKED).map(|(name, list)| (format!("v{name}"), (list + ",X").replace('X', "Y"))));
    }
    all
}

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn operands(&mut self, list: &str) -> String {
        let mut text = String::new();
        for letter in list.chars() {
            let (register, byte) = (self.below(3), [self.below(4), self.below(34), self.below(128)][self.below(3)]);
            let name = ["a", "c", "d"][register];
            text += &match letter {
                'B' => format!("%{name}l"),
                'W' => format!("%{name}x"),
                'L' => format!("%e{name}x"),
                'Q' => format!("%r{name}x"),
                'X' => format!("%xmm{register}"),
                'Y' => format!("%ymm{register}"),
                'M' => format!("{}(%rsp)", self.below(16)),
                'I' if list.contains(['X', 'Y']) && self.below(2) == 0 => format!("${}", self.below(256)),
                'I' => format!("${byte}"),
                other => other.to_string(),
            };
        }
        text
    }
}

/// Loads the registers from the frame, runs the instruction, and stores them back.
fn between_frames(instruction: &str, has_avx2: bool) -> String {
    let (copy, vector) = if has_avx2 { ("vmovups", "ymm") } else { ("movups", "xmm") };
    let (mut loads, mut stores) = (String::new(), String::new());
    for (index, name) in ["rax", "rcx", "rdx"].iter().enumerate() {
        let (near, far) = (48 + 8 * index, 72 + 32 * index);
        loads += &format!("mov {near}(%rsp), %{name}; {copy} {far}(%rsp), %{vector}{index};");
        stores += &format!("mov %{name}, {near}(%rsp); {copy} %{vector}{index}, {far}(%rsp);");
    }
    let flags = "o c z s p".split(' ').zip(FLAGS..).map(|(flag, place)| format!("set{flag} {place}(%rsp);"));
    format!("{loads} cmpb $1, {FLAGS}(%rsp); {instruction}; {stores} {}", flags.collect::<String>())
}

/// Triples of an instruction's number, an input bit and an output bit.
fn dependences(bodies: &[String]) -> Vec<[usize; 3]> {
    let copy = |from: &str, to: &str| {
        let moves =
            (0..FRAME_BYTES).step_by(16).map(|at| format!("movups {at}({from}), %xmm3; movups %xmm3, {at}({to});"));
        moves.collect::<String>()
    };
    let mut source = String::from(".globl cases; .data; cases:\n");
    for body in bodies {
        let (enter, leave) = (copy("%rdi", "%rsp"), copy("%rsp", "%rsi"));
        let code = format!("sub ${FRAME_BYTES}, %rsp; {enter} {body} {leave} add ${FRAME_BYTES}, %rsp; ret");
        writeln!(source, ".quad 1f; .text; 1: {code}; .data").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/dependences.c");
    support::link_in(folder.path(), &(source + ".quad 0"), &["-O2", driver]);
    let output = Command::new(folder.path().join("output")).output().unwrap();
    assert!(output.status.success());
    let numbers = |line: &str| line.split(' ').map(|number| number.parse().unwrap()).collect::<Vec<_>>();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| numbers(line).try_into().unwrap()).collect()
}

/// The reason that each function is rejected for. Its frame starts public, and rsi is private.
fn verdicts(functions: impl Iterator<Item = String>) -> Vec<Option<Reason>> {
    let fill: String = (0..FRAME_BYTES).step_by(16).map(|at| format!("movups %xmm3, {at}(%rsp);")).collect();
    let (mut source, mut verdicts) = (String::new(), Vec::new());
    for (index, code) in functions.enumerate() {
        writeln!(source, "function f{index}, SHOWS_RAX | TAKES(1)").unwrap();
        writeln!(
            source,
            "sub ${FRAME_BYTES}, %rsp; movups (%edi), %xmm3; {fill} {code}; add ${FRAME_BYTES}, %rsp; ret"
        )
        .unwrap();
        verdicts.push(None);
    }
    let folder = tempfile::tempdir().unwrap();
    let bytes = support::link_in(folder.path(), &source, &["-shared", "-nostdlib"]);
    for rejection in verify(&bytes).unwrap().rejections {
        let index: usize = String::from_utf8_lossy(&rejection.place.unwrap().0.text[1..]).parse().unwrap();
        verdicts[index] = Some(rejection.reason);
    }
    verdicts
}

#[test]
fn labels_follow_every_dependence_that_the_processor_shows() {
    let has_avx2 =
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("fma");
    // Other seeds try other registers, immediates and bits.
    let seed = std::env::var("VERIFY_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut dice = Dice(TestRng::from_seed(RngAlgorithm::XorShift, &[seed; 16]));
    let forms = instructions(has_avx2);
    let texts: Vec<_> =
        forms.iter().chain(&forms).map(|(name, list)| format!("{name} {}", dice.operands(list))).collect();
    let bodies: Vec<_> = texts.iter().map(|text| between_frames(text, has_avx2)).collect();

    let publish: String = (0..FLAGS).step_by(8).map(|at| format!("or {at}(%rsp), %rax;")).collect();
    for (text, verdict) in texts.iter().zip(verdicts(bodies.iter().map(|body| format!("{body} {publish}")))) {
        assert_eq!(verdict, None, "{text}, on public data");
    }

    let dependences = dependences(&bodies);
    assert!(dependences.len() >= 5 * bodies.len());
    let leaks = dependences.iter().map(|&[index, input, output]| {
        let plant = format!("and ${}, %sil; xor %sil, {}(%rsp)", 1 << (input % 8), input / 8);
        format!("{plant}; {} movzbl {}(%rsp), %eax; and ${}, %eax", bodies[index], output / 8, 1 << (output % 8))
    });
    for ([index, input, output], verdict) in dependences.iter().zip(verdicts(leaks)) {
        let expected = Some(Reason::PrivateResult(iced_x86::Register::RAX));
        assert_eq!(verdict, expected, "{}, from bit {input} to bit {output}", texts[*index]);
    }
}
