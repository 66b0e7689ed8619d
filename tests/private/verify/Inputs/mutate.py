"""Usage: mutate.py BAILEY PROGRAM MUTANT. Breaks each check in mutants.c in turn, for `bailey verify` to reject.

It reads the program with LLVM's tools, so it shares nothing with the verifier. No mutant changes the file's length.
"""

import re
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

MAGIC = struct.pack("<Q", 0xCC9D17A7E5B1F40F)
ADDRESS_SIZE_PREFIX = b"\x67"
IGNORED_PREFIX = b"\x3e"
NOP = b"\x90"
TWO_BYTE_OPCODE = 0x0F


@dataclass
class Instruction:
    address: int
    code: bytes
    text: str

    @property
    def end(self) -> int:
        return self.address + len(self.code)


@dataclass
class Mutant:
    kind: str
    function: str
    address: int
    patch: bytes


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Program:
    def __init__(self, path: str) -> None:
        self.bytes = Path(path).read_bytes()
        loads = re.findall(r"LOAD +(\S+) (\S+)", output_of("llvm-readelf", "-lW", path))
        self.segments = [(int(address, 16), int(offset, 16)) for offset, address in loads]
        sections = re.findall(r"\] (\S+) +\S+ +(\w{16})", output_of("llvm-readelf", "-SW", path))
        self.sections = {name: int(address, 16) for name, address in sections}

        listing = re.findall(r"^ +(\w+): ([0-9a-f ]+)\t([^#<\n]*)", output_of("llvm-objdump", "-d", path), re.MULTILINE)
        code = [Instruction(int(at, 16), bytes.fromhex(data), " ".join(text.split())) for at, data, text in listing]
        self.functions: dict[str, list[Instruction]] = {}
        for start, size, name in re.findall(
            r"^(\w+) (\w+) [tTW] (\S+)", output_of("llvm-nm", "-S", path), re.MULTILINE
        ):
            entry, end = int(start, 16), int(start, 16) + int(size, 16)
            is_alias = any(known[0].address == entry for known in self.functions.values())
            if end > entry and self.read(entry - len(MAGIC), len(MAGIC)) == MAGIC and not is_alias:
                self.functions[name] = [instruction for instruction in code if entry <= instruction.address < end]

    def offset_of(self, address: int) -> int:
        start, offset = max(segment for segment in self.segments if segment[0] <= address)
        return address - start + offset

    def read(self, address: int, size: int) -> bytes:
        return self.bytes[self.offset_of(address) :][:size]

    def patched(self, mutant: Mutant) -> bytes:
        offset = self.offset_of(mutant.address)
        return self.bytes[:offset] + mutant.patch + self.bytes[offset + len(mutant.patch) :]


Change = Callable[[Instruction], bytes]


def removed(instruction: Instruction) -> bytes:
    return NOP * len(instruction.code)


def replacing(old: bytes, new: bytes) -> Change:
    return lambda instruction: instruction.code.replace(old, new, 1)


def ending_with(tail: bytes) -> Change:
    return lambda instruction: instruction.code[: -len(tail)] + tail


def becoming(code: bytes) -> Change:
    return lambda instruction: code.ljust(len(instruction.code), NOP)


def inverted(jump: Instruction) -> bytes:
    opcode = int(jump.code[0] == TWO_BYTE_OPCODE)
    return jump.code[:opcode] + bytes([jump.code[opcode] ^ 1]) + jump.code[opcode + 1 :]


def with_wider_mask(instruction: Instruction) -> bytes:
    assert instruction.code[-3:-2] == b"\x83"
    return instruction.code[:-1] + b"\xff"


def with_other_size(instruction: Instruction) -> bytes:
    return instruction.code[:3] + bytes([instruction.code[3] ^ 8]) + instruction.code[4:]


def instruction_rules(program: Program) -> list[tuple[str, str, Change]]:
    """A kind of mutant, a pattern for a run of instructions with `;` between, and what becomes of the first."""

    def aimed_at(section: str) -> Change:
        return lambda instruction: (
            instruction.code[:-4] + struct.pack("<i", program.sections[section] - instruction.end)
        )

    def with_next_removed(instruction: Instruction) -> bytes:
        return instruction.code + NOP * (6 if program.read(instruction.end, 1)[0] == TWO_BYTE_OPCODE else 2)

    magic_check = r"addq -0x8\(%\w+\), %r11"
    word_check = r"testl \S+, -0xc\(%\w+\)"
    table_load = r"movslq \(%r\w+,%r\w+,4\)"
    return [
        (
            "public access without its prefix",
            r"(?!lea|nop)[^;]*\([^);]*%(e\w+|r\d+d)\b",
            replacing(ADDRESS_SIZE_PREFIX, IGNORED_PREFIX),
        ),
        (
            "public access through GS",
            r"(?!lea|nop)[^;]*\([^);]*%(e\w+|r\d+d)\b",
            replacing(ADDRESS_SIZE_PREFIX, b"\x65"),
        ),
        ("private address not truncated", r"movl [^;]*;btsq \$0x21", removed),
        ("private address without its bit", r"btsq \$0x21", removed),
        ("private address with another bit", r"btsq \$0x21", ending_with(b"\x2e")),
        (
            "variable's address from trusted memory",
            r"movq \S+\(%rip\), %\w+;(?![^;]*%fs|movabsq)",
            aimed_at("bailey_private_images"),
        ),
        ("data stack pointer at another offset", r"movq [^;]*%fs:0x8", ending_with(b"\x10")),
        ("data stack pointer through GS", r"movq [^;]*%fs:", replacing(b"\x64", b"\x65")),
        ("data stack pointer with no base", r"movq \S+\(%rip\)[^;]*;movq [^;]*%fs:", removed),
        ("call check with another magic number", f"movabsq [^;]*;{magic_check}", ending_with(b"\0")),
        ("call check that reads no magic number", magic_check, removed),
        ("call check that reads elsewhere", magic_check, ending_with(b"\xf0")),
        ("call check that ignores the magic number", f"jne [^;]*;{word_check}", removed),
        ("call check inverted", f"jne [^;]*;{word_check}", inverted),
        ("call check that reads no labels", word_check, removed),
        ("call check that allows any labels", word_check, ending_with(bytes(4))),
        ("call check that ignores the labels", f"{word_check};jne", with_next_removed),
        ("failed call check that calls elsewhere", r"callq \*\S+\(%rip\);ud2", aimed_at(".dynamic")),
        ("jump table without its mask", f"andl [^;]*;leaq [^;]*;{table_load}", removed),
        ("jump table with a wider mask", f"andl [^;]*;leaq [^;]*;{table_load}", with_wider_mask),
        ("jump table that is writable", f"leaq [^;]*;{table_load}", aimed_at(".data")),
        ("jump table that is not read", table_load, removed),
        ("portal that is writable", r"leaq \S+, %r11;jmpq \*", aimed_at(".data")),
        ("portal that jumps elsewhere", r"jmpq \*\S+\(%rip\)", aimed_at(".dynamic")),
        (
            "direct call past an entry",
            r"callq 0x",
            lambda call: call.code[:1] + bytes([call.code[1] ^ 1]) + call.code[2:],
        ),
        ("register not restored", r"popq %rb[xp];(retq|jmp)", lambda pop: bytes([pop.code[0] ^ 6])),
        ("frame of another size", r"addq \S+, %rsp", with_other_size),
        ("stack pointer from a register", r"subq \S+, %rsp", becoming(b"\x48\x29\xfc")),
        ("stack probe removed", r"movq \$0x0, \(%rsp\);subq", removed),
        ("system call", r"callq 0x", becoming(b"\x0f\x05")),
        ("segment base changed", r"callq 0x", becoming(b"\xf3\x48\x0f\xae\xd7")),
        ("return address overwritten", r"retq", lambda _: b"\x58\x57\xc3"),
    ]


def matches(code: list[Instruction], pattern: str) -> Iterator[Instruction]:
    for index, instruction in enumerate(code):
        if re.match(pattern, ";".join(later.text for later in code[index : index + 4])):
            yield instruction


def label_mutants(program: Program) -> Iterator[Mutant]:
    """These are safe in some functions, so they are made only where the source shows that they are not."""

    def flipped(kind: str, function: str, bit: int) -> Mutant:
        address = program.functions[function][0].address - 12
        return Mutant(
            kind, function, address, struct.pack("<I", int.from_bytes(program.read(address, 4), "little") ^ bit)
        )

    yield flipped("private argument said to be public", "keep_secret", 0x2)
    yield flipped("public argument said to be private", "keep_public", 0x1)
    yield flipped("private result said to be public", "fetch_secret", 0x10000)
    yield flipped("public result said to be private", "peek", 0x10000)
    yield flipped("portal that takes private data for public", "read_secret.portal", 0x2)
    yield Mutant("callee without its magic number", "peek", program.functions["peek"][0].address - 1, b"\0")
    for bts in matches(program.functions["keep_secret"], r"btsq [^;]*;movq %\w+, \("):
        yield Mutant("private store made public", "keep_secret", bts.address, removed(bts)[1:] + ADDRESS_SIZE_PREFIX)
    leave = next(code[0].address for name, code in program.functions.items() if "leave_jumps" in name)
    for call in matches(program.functions["choose_all"], f"callq {leave:#x}"):
        yield Mutant("jumps that outlive their frame", "choose_all", call.address, removed(call))


def all_mutants(program: Program) -> list[Mutant]:
    mutants = list(label_mutants(program))
    assert len({mutant.kind for mutant in mutants}) == 8
    for kind, pattern, change in instruction_rules(program):
        found = [
            Mutant(kind, name, instruction.address, change(instruction))
            for name, code in program.functions.items()
            for instruction in matches(code, pattern)
        ]
        assert found, f"there is nothing to make this of: {kind}"
        mutants += found
    # The test runs the last one.
    return sorted(
        mutants, key=lambda mutant: (mutant.function, mutant.kind) == ("peek", "public access without its prefix")
    )


def main() -> None:
    bailey, path, scratch = sys.argv[1:]
    output_of(bailey, "verify", path)
    program = Program(path)
    mutants = all_mutants(program)
    Path(scratch).touch(0o755)
    survivors = []
    for mutant in mutants:
        Path(scratch).write_bytes(program.patched(mutant))
        if subprocess.run([bailey, "verify", scratch], check=False, stdout=subprocess.DEVNULL).returncode != 1:
            survivors.append(f"not rejected: {mutant.kind}, in {mutant.function} at {mutant.address:#x}")
    print(f"{len(mutants)} mutants of {len({mutant.kind for mutant in mutants})} kinds")
    sys.exit("\n".join(survivors) or None)


if __name__ == "__main__":
    main()
