//! Each rule of docs/reference/verify.md, with code that keeps it and code that only just breaks it.

mod support;

use Reason::*;
use iced_x86::{Mnemonic, Register};
use verify::{Reason, verify};

const SAMPLE: &str = include_str!("support/sample.S");

fn library(source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    support::link_in(folder.path(), source, &[&["-shared", "-nostdlib"], flags].concat())
}

/// Each body becomes a function that takes rdi and rsi for public, and promises nothing about its results. If it must
/// be rejected, `!` stands before the instruction that must be blamed.
fn expect(accepted: &[&str], rejected: &[(Reason, &str)]) {
    let bodies = accepted.iter().chain(rejected.iter().map(|(_, body)| body));
    let mut source = SAMPLE.to_owned();
    for (index, body) in bodies.clone().enumerate() {
        let body = body.replace('!', &format!("blamed{index}: ")).replace(';', "\n");
        source += &format!("function case{index}, HIDES_ALL | TAKES(2)\n{body}\nret\n");
    }
    let bytes = library(&source, &[]);
    let symbols = binary::Elf::parse(&bytes).unwrap().static_symbols().unwrap();
    let address_of = |name: String| match symbols.iter().find(|it| it.name == name.as_bytes()).unwrap().definition {
        Some(binary::Location::Address(address)) => address,
        _ => unreachable!(),
    };
    let rejections = verify(&bytes).unwrap().rejections;
    for (index, body) in bodies.enumerate() {
        let entry = Some(address_of(format!("case{index}")));
        let found =
            rejections.iter().find_map(|it| it.place.filter(|it| it.0.entry == entry).map(|at| (it.reason, at.1)));
        let reason = index.checked_sub(accepted.len()).map(|index| rejected[index].0);
        assert_eq!(found, reason.map(|reason| (reason, address_of(format!("blamed{index}")))), "{body}");
    }
    assert_eq!(rejections.len(), rejected.len());
}

#[test]
fn accesses_are_confined() {
    expect(
        &[
            "mov 8(%edi,%esi,4), %rax; mov %rax, 16",
            "confine %edx, %rdx; mov 0x7fffffff(%rdx), %rax; mov %rax, -0x80000000(%rdx)",
            "confine %edx, %rdx; mov %rdx, -8(%rsp); mov -8(%rsp), %rcx; mov %rax, (%rcx)",
            "mov constant(%rip), %rax; add slot(%rip), %rax; mov %rax, (%edi)",
            "prefetcht0 (%rdi); nopl (%rax); lea (%rax), %rcx",
        ],
        &[
            (Unconfined, "!mov (%rdi), %rax"),
            (Unconfined, "!movabs 0x7f0000000000, %rax"),
            (Unconfined, "bts $33, %rdi; !mov (%rdi), %rax"),
            (Unconfined, "mov %edi, %edi; bts $34, %rdi; !mov (%rdi), %rax"),
            (Unconfined, "confine %edi, %rdi; !mov (%rdi,%rsi), %rax"),
            (Unconfined, "confine %edi, %rdi; !mov (,%rdi,2), %rax"),
            (Unconfined, "confine %edi, %rdi; 1: !mov (%rdi), %rax; add $8, %rdi; jmp 1b"),
            (Unconfined, "test %esi, %esi; je 1f; confine %edi, %rdi; 1: !mov (%rdi), %rax"),
            (Unconfined, "confine %ecx, %rcx; call takes_private; !mov (%rcx), %rax"),
            (Unconfined, "!bt %rsi, (%edi)"),
            (Unconfined, "!mov %gs:(%edi), %rax"),
            (Unconfined, "!mov %fs:0, %rax"),
            (Unconfined, "mov __bailey_private_thread@gottpoff(%rip), %rax; !mov %fs:9(%rax), %rax"),
            (Unconfined, "mov __bailey_private_thread@gottpoff(%rip), %rax; !mov %fs:-8(%rax), %rax"),
            (Unconfined, "mov another_thread_local@gottpoff(%rip), %rax; !mov %fs:(%rax), %rax"),
            (Unconfined, "!maskmovdqu %xmm0, %xmm1"),
            (TrustedMemory, "!mov variable(%rip), %rax"),
            (TrustedMemory, "!mov slot+1(%rip), %rax"),
            (TrustedMemory, "!mov %rdi, slot(%rip)"),
            (TrustedMemory, "lea constant(%rip), %rax; !mov (%rax,%rdi), %rax"),
            (Instruction(Mnemonic::Movsb), "!rep movsb"),
            (Instruction(Mnemonic::Vpgatherdd), "!vpgatherdd %xmm0, (%edi,%xmm1,4), %xmm2"),
            (Instruction(Mnemonic::Fxsave), "!fxsave (%edi)"),
        ],
    );
}

#[test]
fn private_data_is_never_stored_in_public() {
    expect(
        &[
            "xor %edx, %edx; mov %rdx, (%edi)",
            "mov %sil, %al; mov %al, (%edi)",
            "mov %rdx, -8(%rsp); mov %esi, -8(%rsp); mov -8(%rsp), %eax; mov %rax, (%edi)",
            "cvtsi2sd %rsi, %xmm0; movsd %xmm0, (%edi)",
            "fildl (%edi); fstpt (%esi)",
            "lock xadd %esi, (%edi); mov %esi, (%edi)",
        ],
        &[
            (PrivateStore, "!mov %rdx, (%edi)"),
            (PrivateStore, "!mov %rbx, (%edi)"),
            (PrivateStore, "mov %sil, %al; !mov %ax, (%edi)"),
            (PrivateStore, "confine %esi, %rsi; mov (%rsi), %al; !add %al, (%edi)"),
            (PrivateStore, "mov (%edi,%edx), %eax; !mov %eax, (%edi)"),
            (PrivateStore, "mov -8(%rsp), %rax; !mov %rax, (%edi)"),
            (PrivateStore, "mov %rsi, -8(%rsp); call takes_private; mov -8(%rsp), %rax; !mov %rax, 8"),
            (PrivateStore, "sub $256, %rsp; push %rsi; add $256, %rsp; sub $256, %rsp; pop %rax; !mov %rax, 8"),
            (PrivateStore, "1: !mov %rsi, (%edi); mov %rdx, %rsi; jmp 1b"),
            (PrivateStore, "cmp %edx, %esi; !sete (%edi)"),
            (PrivateStore, "!setc (%edi)"),
            (PrivateStore, "cvtsi2sd %rsi, %xmm0; !movups %xmm0, (%edi)"),
            (PrivateStore, "push %rdx; fildl (%rsp); !fstpt (%edi)"),
            (PrivateStore, "mov %esi, %eax; !lock cmpxchg %edx, (%edi)"),
            (PrivateStore, "mov __bailey_private_thread@gottpoff(%rip), %rax; !mov %rdx, %fs:8(%rax)"),
            (
                PrivateStore,
                "movups (%edi), %xmm0; vmaskmovps %xmm0, %xmm0, -16(%rsp); mov -8(%rsp), %rax; !mov %rax, 8",
            ),
            (
                PrivateStore,
                "movq %rsi, %xmm1; pinsrd $1, %edx, %xmm1; movq %rsi, %xmm0; vmovsd %xmm1, %xmm0, %xmm0; !movsd %xmm0, 8",
            ),
            (PrivateAddress, "!movb $1, (%edi,%edx)"),
            (PrivateControlWord, "push %rdx; !fldcw (%rsp)"),
            (Instruction(Mnemonic::Pushfq), "!pushfq"),
            (Instruction(Mnemonic::Stmxcsr), "!stmxcsr (%edi)"),
            (Instruction(Mnemonic::Fnstsw), "!fnstsw %ax"),
            (Instruction(Mnemonic::Movq), "!movq %mm0, (%edi)"),
        ],
    );
}

#[test]
fn calls_and_returns_keep_their_labels() {
    expect(
        &[
            "push %rbx; mov %rdi, %rbx; call takes_public; mov %rax, (%ebx); pop %rbx",
            "mov %rdx, %rdi; jmp takes_private",
            "test %esi, %esi; jne takes_public",
            "call gives_x87; fstpl 8",
            "jmp elsewhere",
        ],
        &[
            (PrivateArgument(Register::RDI), "mov %dl, %dil; !call takes_public"),
            (PrivateArgument(Register::RDI), "mov %rdx, %rdi; !jmp takes_public"),
            (PrivateArgument(Register::RDI), "call takes_public; !call takes_public"),
            (PrivateArgument(Register::R10), "xorps %xmm0, %xmm0; !call takes_float"),
            (PrivateArgument(Register::XMM0), "mov %rdi, %r10; cvtsi2ss %edi, %xmm0; !call takes_float"),
            (PrivateStore, "call takes_private; !mov %rax, 8"),
            (PrivateStore, "call takes_public; !mov %rdx, 8"),
            (TailCallResults, "!jmp set_jump"),
            (TailCallResults, "!jmp gives_x87"),
            (NotRestored(Register::RBX), "mov %ebx, %ebx; !ret"),
            (NotRestored(Register::RBX), "xchg %rbx, %r12; !ret"),
            (NotRestored(Register::R15), "mov %rdi, %r15; !jmp takes_public"),
            (X87Stack, "fld1; !ret"),
            (X87Stack, "!fstl 8"),
            (X87Stack, "fld1; !call takes_public"),
            (X87Stack, "fld1; !fxch %st(3)"),
            (CallWithoutPrefix, "!call takes_public + 1"),
            (CallWithoutPrefix, "!call puts@PLT"),
            (LeavesFunction, "!jmp takes_public + 1"),
            (LeavesFunction, "!jmp puts@PLT"),
        ],
    );
}

#[test]
fn results_are_as_public_as_promised() {
    let reason = |function: &str| {
        let bytes = library(&format!("{SAMPLE}\nfunction f, {}", function.replace(';', "\n")), &[]);
        verify(&bytes).unwrap().rejections.first().map(|rejection| rejection.reason)
    };
    assert_eq!(reason("SHOWS_RAX | TAKES(1); jmp takes_public"), None);
    assert_eq!(reason("SHOWS_RAX; jmp takes_private"), Some(TailCallResults));
    assert_eq!(reason("SHOWS_RAX; mov $1, %al; ret"), Some(PrivateResult(Register::RAX)));
    for (bit, register) in [("RDX", Register::RDX), ("XMM0", Register::XMM0), ("XMM1", Register::XMM1)] {
        assert_eq!(reason(&format!("HIDES_ALL & ~BAILEY_HIDES_{bit}; ret")), Some(PrivateResult(register)));
    }
    let vector = "HIDES_ALL & ~BAILEY_HIDES_VECTOR | BAILEY_TAKES_FLOATS(1); ret";
    assert_eq!(reason(vector), Some(PrivateResult(Register::XMM0)));
    let x87 = "HIDES_ALL & ~BAILEY_HIDES_X87 | BAILEY_RETURNS_X87; fildl -8(%rsp); ret";
    assert_eq!(reason(x87), Some(PrivateResult(Register::ST0)));
    assert_eq!(reason("HIDES_ALL | 0x80; ret"), Some(Prefix));
    assert_eq!(reason("HIDES_ALL; nop; function g, HIDES_ALL; ret"), Some(LeavesFunction));
}

#[test]
fn indirect_transfers_are_checked() {
    let table = |mask, section, jump| {
        format!(
            "{mask}; lea 3f(%rip), %rax; movslq (%rax,%rdi,4), %rdi; add %rax, %rdi; {jump}; 1: ret; 2: ret;\
             .section {section}; 3: .long 1b - 3b, 2b - 3b, 0, 0; .text"
        )
    };
    expect(
        &[
            "check %rsi, HIDES_ALL | TAKES(1); jmp *%rsi",
            "check %rsi, HIDES_ALL; push %rsi; call takes_private; call *(%rsp); pop %rax",
            &table("and $1, %edi", ".rodata", "jmp *%rdi"),
            &table("and $1, %edi", ".data.rel.ro", "jmp *%rdi"),
        ],
        &[
            (UncheckedTarget, "!call *%rsi"),
            (UncheckedTarget, "!jmp *(%esi)"),
            (UncheckedTarget, "!call *puts@GOTPCREL(%rip)"),
            (UncheckedTarget, "!call *__bailey_private_portal@GOTPCREL(%rip)"),
            (UncheckedTarget, "check %rsi, HIDES_ALL; !call *%rdi"),
            (UncheckedTarget, "check %rsi, HIDES_ALL; inc %rsi; !call *%rsi"),
            (UncheckedTarget, "check %rsi, HIDES_ALL; mov %rsi, (%edi); !call *(%edi)"),
            (UncheckedTarget, "test %edi, %edi; je 1f; check %rsi, HIDES_ALL; 1: !call *%rsi"),
            (PrivateArgument(Register::RDX), "check %rsi, HIDES_ALL | TAKES(3); !call *%rsi"),
            (PrivateStore, "check %rsi, HIDES_ALL; call *%rsi; !mov %rax, 8"),
            (TrustedMemory, &table("nop", ".rodata", "jmp *%rdi").replace("movslq", "!movslq")),
            (TrustedMemory, &table("and $1, %edi", ".data", "jmp *%rdi").replace("movslq", "!movslq")),
            (LeavesFunction, &table("and $3, %edi", ".rodata", "!jmp *%rdi")),
            (Instruction(Mnemonic::Ret), "!ret $8"),
            (Instruction(Mnemonic::Ret), "!.byte 0x66, 0xc3"),
            (Instruction(Mnemonic::Jmp), "!.byte 0x66, 0xe9, 0, 0, 0, 0"),
            (Instruction(Mnemonic::Retf), "!lretq"),
        ],
    );
}

#[test]
fn a_portal_holds_its_callers_to_its_prototype() {
    let through = |name| format!("lea {name}(%rip), %r11; !jmp *__bailey_private_portal@GOTPCREL(%rip)");
    expect(
        &["call trusted"],
        &[
            (PrivateArgument(Register::RDI), &format!("mov %rdx, %rdi; {}", through("decrypt_portal"))),
            (Portal, &format!("portal writable, .data, HIDES_ALL | TAKES(1); {}", through("writable"))),
            (Portal, &format!("portal careless, .data.rel.ro, HIDES_ALL; {}", through("careless"))),
            (Portal, "mov %rdi, %r11; !jmp *__bailey_private_portal@GOTPCREL(%rip)"),
        ],
    );
}

#[test]
fn the_machine_stack_is_bounded() {
    let probes = |total, step, first| {
        format!(
            "lea -{total}(%rsp), %r11; 1: {first} sub ${step}, %rsp; movq $0, (%rsp); cmp %r11, %rsp; jne 1b;\
             mov %rdi, 8(%rsp); add ${total}, %rsp"
        )
    };
    expect(
        &[
            "push %rbp; mov %rsp, %rbp; sub $32, %rsp; mov %rdi, -8(%rbp); mov %rbp, %rsp; pop %rbp",
            "mov %rdi, -128(%rsp)",
            "sub $4096, %rsp; movq $0, (%rsp); sub $4096, %rsp; add $8192, %rsp",
            &probes(40960, 4096, ""),
        ],
        &[
            (OutsideFrame, "!mov %rdi, (%rsp)"),
            (OutsideFrame, "!mov %rdi, -7(%rsp)"),
            (OutsideFrame, "!mov 8(%rsp), %rax"),
            (OutsideFrame, "!mov %rdi, -136(%rsp)"),
            (Unconfined, "!mov -64(%rsp,%rdi), %rax"),
            (StackPointer, "!sub %rdi, %rsp"),
            (StackPointer, "!and $-32, %rsp"),
            (StackPointer, "!mov %rdi, %rsp"),
            (StackPointer, "!xchg %rdi, %rsp"),
            (StackPointer, "!sub $8, %esp"),
            (StackPointer, "!pop %rax"),
            (StackPointer, "1: push %rax; !jmp 1b"),
            (StackPointer, &probes(40968, 4096, "!")),
            (StackPointer, &probes(40960, 8192, "!")),
            (SkipsStackGuard, "sub $4096, %rsp; !sub $8, %rsp"),
            (SkipsStackGuard, "sub $4096, %rsp; !call takes_private"),
            (NotRestored(Register::RSP), "push %rdi; !ret"),
        ],
    );
}

#[test]
fn setjmp_returns_to_the_frame_as_it_later_is() {
    let around = |read, body| format!("push %rsi; call set_jump; mov (%rsp), %rcx; {read}mov %rcx, 8; {body}");
    expect(
        &[&around("", "push $8; pop %rsi; call takes_private; call leave_jumps; mov %rdx, (%rsp); pop %rax")],
        &[
            (PrivateStore, &around("!", "mov %rdx, (%rsp); mov %rcx, (%rsp); call leave_jumps; pop %rax")),
            (LiveJump, &around("", "push %rax; !call leave_jumps; pop %rax; pop %rax")),
            (LiveJump, "call set_jump; !ret"),
            (LiveJump, "call set_jump; call takes_private; !jmp takes_private"),
        ],
    );
}

#[test]
fn the_system_is_out_of_reach() {
    expect(
        &["endbr64; int3; pause; mfence; ud2; syscall"],
        &[
            (SystemCall, "!syscall"),
            (SystemCall, "!sysenter"),
            (SystemCall, "!int $0x80"),
            (SystemCall, "jmp 1f; .byte 0xb8; 1: !syscall; nop; nop"),
            (SegmentChange, "!wrfsbase %rdi"),
            (SegmentChange, "!wrgsbase %rdi"),
            (SegmentChange, "!mov %di, %fs"),
            (Instruction(Mnemonic::Pop), "!pop %gs"),
            (Instruction(Mnemonic::Rdgsbase), "!rdgsbase %rax"),
            (Instruction(Mnemonic::Wrpkru), "!wrpkru"),
            (Instruction(Mnemonic::Std), "!std"),
            (Undecodable, "!.byte 6"),
        ],
    );
}

#[test]
fn a_magic_number_inside_an_instruction_is_an_entry() {
    // The word before it is then 0xb8480000.
    let bytes = library(&format!("{SAMPLE}\nmov $0, %eax\nmovabs $BAILEY_PRIVATE_MAGIC, %rax\nret"), &[]);
    assert!(verify(&bytes).unwrap().rejections.iter().any(|rejection| rejection.reason == Prefix));
}

#[test]
fn the_file_must_load_safely() {
    let reason = |source: &str, flags: &[&str]| {
        let bytes = library(&format!("{SAMPLE}\n{source}"), flags);
        verify(&bytes).unwrap().rejections.first().map(|rejection| rejection.reason)
    };
    assert_eq!(reason("", &["-s", "-Wl,-z,pack-relative-relocs"]), None);
    assert_eq!(reason("", &["-Wl,-z,execstack"]), Some(ExecutableStack));
    assert_eq!(reason("", &["-Wl,-z,norelro"]), Some(TrustedMemory));
    assert_eq!(reason(".quad variable", &["-Wl,-z,notext"]), Some(WritableCode));
    assert_eq!(reason(".section .changing, \"awx\"\nnop", &[]), Some(WritableCode));
    assert_eq!(reason(".globl __bailey_private_portal\n__bailey_private_portal: ret", &[]), Some(UncheckedTarget));

    let folder = tempfile::tempdir().unwrap();
    let fixed = support::link_in(folder.path(), "function f, HIDES_ALL\nret", &["-nostdlib", "-no-pie"]);
    assert_eq!(verify(&fixed).unwrap().rejections[0].reason, FixedAddresses);
    assert_eq!(verify(&library("ret", &[])).unwrap().rejections[0].reason, NoUntrustedCode);
}

#[test]
fn the_report_says_what_is_trusted() {
    let bytes = library(&format!("{SAMPLE}\nhelper: ret"), &[]);
    let report = verify(&bytes).unwrap();
    let trusted: Vec<_> = report.trusted.iter().map(|&(name, prototype)| (name.text, prototype)).collect();
    assert_eq!(trusted, [(&b"decrypt"[..], &b"void decrypt(int)"[..])]);
    assert_eq!(Vec::from_iter(report.imported), [b"in_a_library"]);
    assert_eq!(Vec::from_iter(report.unchecked.iter().map(|name| name.text)), [b"helper"]);
    assert_eq!(Vec::from_iter(report.branching_on_private.iter().map(|(name, _)| name.text)), [b"takes_private"]);
}

#[test]
fn a_function_that_would_take_too_long_is_rejected() {
    // Each turn of the loop moves the secret by one slot.
    let moves = (1..2000)
        .rev()
        .map(|slot| format!("mov {}(%rsp), %rax; mov %rax, {}(%rsp); je 2f; 2:", 8 * slot - 8, 8 * slot));
    let body = format!("{} 1: {} mov %rdx, (%rsp); jmp 1b", "push %rdi;".repeat(2000), moves.collect::<String>());
    let bytes = library(&format!("function f, HIDES_ALL | TAKES(1)\n{body}"), &[]);
    assert_eq!(verify(&bytes).unwrap().rejections[0].reason, TooComplex);
}
