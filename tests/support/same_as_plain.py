"""Checks that a correct program behaves the same with Bailey as without it.

The test file is built plain, then hardened at -O0 and -O2 in each return mode. The plain build must succeed and print
something. Every hardened build must print the same, on both streams, and end the same way.

    // RUN: %same-as-plain -lz                        other arguments go to the compiler
    // RUN: %same-as-plain --object=OTHER             adds a hardened object
    // RUN: %same-as-plain --foreign-library=CODEC    links a shared library built without Bailey
    // RUN: %same-as-plain --plugin=MODULE            builds libmodule.so for dlopen, and does not link it
    // RUN: %same-as-plain --guard=all                builds with -fbailey-guard=all, in place of the two modes
    // RUN: %same-as-plain --test=%S/other.c          builds that file in place of this one

A part is a source file, or else a macro's name: the test file is compiled again with that macro defined, so that a
small test keeps its parts together. The program runs in its build folder, where a plugin is "./libNAME.so".
"""

import argparse
import contextlib
import difflib
import functools
import os
import shlex
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bailey_note import has_bailey_note

SUPPORT = Path(__file__).parent
RUN_SECONDS = 120
PART_KINDS = ("object", "library", "plugin")
LEVELS = ("-O0", "-O2")
# The default mode goes without a flag, as it would in a user's build.
MODE_FLAGS = {
    "exact": [],
    "split": ["-fbailey-returns=split"],
    "guard-stores": ["-fbailey-guard"],
    "guard-all": ["-fbailey-guard=all"],
}


@dataclass(frozen=True)
class Build:
    """One way to compile the test. `mode` is None for plain Clang."""

    level: str
    mode: str | None

    @property
    def name(self) -> str:
        return f"{self.mode or 'plain'}{self.level}"


PLAIN = Build("-O2", None)


@dataclass(frozen=True)
class Request:
    """A part as the command line names it."""

    kind: str
    side: str
    text: str


@dataclass(frozen=True)
class Part:
    """A translation unit. `side` is "hardened", "foreign" (always plain) or "other-mode" (the other return mode)."""

    kind: str
    side: str
    name: str
    source: Path
    defines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    def describe(self) -> str:
        return f"status: {self.status}\nstdout:\n{self.stdout}\nstderr:\n{self.stderr}\n"


class Scenario:
    """The parts and flags of one test, and how to build them."""

    def __init__(self, options: argparse.Namespace, flags: list[str]) -> None:
        self.options = options
        self.link_flags = flags
        self.compile_flags = [flag for flag in flags if not flag.startswith(("-l", "-Wl,", "-static", "-rdynamic"))]
        self.main = Part("program", "foreign" if options.foreign_main else "hardened", "program", options.test)
        self.parts = [self.parse_part(request) for request in options.parts]

    def parse_part(self, request: Request) -> Part:
        if request.text.isidentifier():
            return Part(request.kind, request.side, request.text.lower(), self.options.test, (f"-D{request.text}",))
        return Part(request.kind, request.side, Path(request.text).stem, Path(request.text))

    def compiler(self, part: Part, build: Build) -> list[str | Path]:
        is_cxx = part.source.suffix == ".cpp"
        if build.mode is None or part.side == "foreign":
            return [self.options.plain_cxx if is_cxx else self.options.plain_cc, build.level]
        other_mode = "exact" if build.mode == "split" else "split"
        flags = MODE_FLAGS[other_mode if part.side == "other-mode" else build.mode]
        return [self.options.tools / ("bailey-c++" if is_cxx else "bailey-cc"), build.level, *flags]

    def compile(self, part: Part, build: Build, output: Path, flags: list[str | Path]) -> None:
        words = [*self.compiler(part, build), f"-I{SUPPORT}", *part.defines, part.source, "-o", output, *flags]
        if subprocess.run(words, check=False).returncode != 0:
            sys.exit(f"{build.name}: this command failed:\n{shlex.join(map(str, words))}")
        if build.mode and part.side != "foreign" and not has_bailey_note(output):
            sys.exit(f"{build.name}: {output} is not hardened")

    def build(self, build: Build) -> Path:
        folder: Path = self.options.scratch / build.name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        inputs: list[str | Path] = []
        for part in self.parts:
            if part.kind == "object":
                output = folder / f"{part.name}.o"
                self.compile(part, build, output, ["-c", *self.compile_flags])
            else:
                output = folder / f"lib{part.name}.so"
                self.compile(part, build, output, ["-shared", *self.compile_flags, "-fPIC"])
            if part.kind != "plugin":
                inputs.append(output)
        program = folder / "program"
        self.compile(self.main, build, program, [*inputs, *self.link_flags])
        return program


def run(program: Path) -> Outcome:
    """Runs the program until it and its children have closed their output."""
    with subprocess.Popen(
        [program],
        cwd=program.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="backslashreplace",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=RUN_SECONDS)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            stdout, stderr = process.communicate()
            sys.exit(f"{program} did not finish in {RUN_SECONDS} s\nstdout:\n{stdout}\nstderr:\n{stderr}")
        return Outcome(process.returncode, stdout, stderr)


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    for name in ("--tools", "--plain-cc", "--plain-cxx", "--test", "--scratch"):
        parser.add_argument(name, type=Path, required=True, help="set by lit.cfg.py")
    parser.add_argument("--status", type=int, default=0, help="expected exit status, or minus the fatal signal")
    parser.add_argument("--foreign-main", action="store_true", help="build the program itself without Bailey")
    parser.add_argument("--sees-stack", action="store_true", help="it scans or copies its stack, so leave out split")
    parser.add_argument("--guard", action="append", default=[], choices=("stores", "all"), help="may be repeated")
    for kind in PART_KINDS:
        for prefix, side in (("", "hardened"), ("foreign-", "foreign"), ("other-mode-", "other-mode")):
            parser.add_argument(
                f"--{prefix}{kind}",
                dest="parts",
                action="append",
                default=[],
                metavar="PART",
                type=functools.partial(Request, kind, side),
            )
    return parser.parse_known_args()


def main() -> None:
    options, flags = parse_arguments()
    scenario = Scenario(options, flags)
    expected = run(scenario.build(PLAIN))
    if expected.status != options.status or not expected.stdout:
        sys.exit(f"the plain build must print something and end with status {options.status}\n{expected.describe()}")

    failures = []
    modes = [f"guard-{guard}" for guard in dict.fromkeys(options.guard)] or (
        ["exact"] if options.sees_stack else ["exact", "split"]
    )
    for build in (Build(level, mode) for mode in modes for level in LEVELS):
        program = scenario.build(build)
        found = run(program)
        if found != expected:
            old, new = (outcome.describe().splitlines(keepends=True) for outcome in (expected, found))
            failures.append("".join(difflib.unified_diff(old, new, fromfile=PLAIN.name, tofile=str(program))))
        elif "bailey:" in found.stdout + found.stderr:
            failures.append(f"{program} printed a report\n{found.describe()}")
    if failures:
        sys.exit("\n".join(failures))
    print(expected.stdout, end="")


if __name__ == "__main__":
    main()
