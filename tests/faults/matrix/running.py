"""Builds a family's program with one toolchain, and runs its cases."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cases import CONTROL, Case, Family
from .toolchains import BUILD, CLANG, INPUTS, Toolchain

FOLDER = BUILD / "fault-matrix"
PLAIN_SOURCES = ("harness", "foreign")
COMMAND_SECONDS = 600


class CommandError(Exception):
    """A compiler or a program of cases failed as a whole."""


@dataclass(frozen=True)
class Run:
    toolchain: Toolchain
    level: str
    program: Path
    case: Case
    target: str
    output: str
    status: int
    """The exit code, or minus the signal."""

    @property
    def diverted(self) -> bool:
        return "diverted" in self.output.splitlines()

    @property
    def command(self) -> str:
        return shlex.join([os.path.relpath(self.program), f"{self.case.name}/{self.target}"])

    @property
    def summary(self) -> str:
        ending = signal.Signals(-self.status).name if self.status < 0 else f"exit {self.status}"
        return f"{self.output.splitlines()[0] if self.output else 'no output'} ({ending})"


def _output_of(command: Sequence[str | Path]) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "BAILEY_OPTIONS"}
    try:
        result = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment, timeout=COMMAND_SECONDS
        )
    except OSError as error:
        raise CommandError(f"cannot run {command[0]}: {error.strerror}; run make first") from error
    except subprocess.TimeoutExpired as error:
        raise CommandError(f"{command[0]} took more than {COMMAND_SECONDS} seconds") from error
    output = result.stdout.decode(errors="replace")
    if result.returncode:
        raise CommandError(f"{shlex.join(map(str, command))[:600]} failed:\n{output[:3000]}")
    return output


def prepare(families: Sequence[Family]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in PLAIN_SOURCES:
        _output_of([CLANG, "-O1", "-c", INPUTS / f"{name}.c", "-o", FOLDER / f"{name}.o"])
    for family in families:
        (FOLDER / family.file_name).write_text(family.source())


def build_and_run(family: Family, toolchain: Toolchain, level: str) -> list[Run]:
    source = FOLDER / family.file_name
    program = FOLDER / f"{source.stem}-{toolchain.name}{level}"
    objects = [FOLDER / f"{name}.o" for name in PLAIN_SOURCES]
    _output_of([*toolchain.compiler(family.is_cxx), level, "-w", f"-I{INPUTS}", source, *objects, "-o", program])

    wanted = {f"{case.name}/{target}": (case, target) for case in family.cases for target in (CONTROL, *case.targets)}
    transcript = _output_of([program, "--each", *wanted])
    runs = [
        Run(toolchain, level, program, *wanted[name], output, os.waitstatus_to_exitcode(int(status)))
        for output, name, status in re.findall(r"(.*?)== (\S+) (\d+)\n", transcript, re.DOTALL)
    ]
    if len(runs) != len(wanted):
        raise CommandError(f"{program} ran {len(runs)} of {len(wanted)} cases")
    return runs
