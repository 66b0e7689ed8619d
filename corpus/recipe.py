"""How a program is described. A build is plain data, so a digest of it tells whether a build is current."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.toolchains import CFLAGS, Toolchain

if TYPE_CHECKING:
    from corpus.workspace import Workspace


@dataclass(frozen=True)
class Run:
    """Run a command in the build copy. A `Path` argument is a file of ours, whose contents count in the digest."""

    command: tuple[str | Path, ...]


@dataclass(frozen=True)
class Write:
    """Add a file to the build copy."""

    path: str
    text: str


@dataclass(frozen=True)
class Unpack:
    """Add another of Debian's source packages to the build copy."""

    package: str
    path: str


@dataclass(frozen=True)
class Replace:
    """Edit the build copy. Only for making a test's server listen on 127.0.0.1."""

    path: str
    old: str
    new: str


Step = Run | Write | Unpack | Replace
Recipe = Callable[[Toolchain], Sequence[Step]]


def no_steps(_toolchain: Toolchain) -> list[Step]:
    return []


def run(*command: str | Path) -> Run:
    return Run(command)


def patch(file: Path) -> Run:
    return run("patch", "--strip=1", "--fuzz=0", "--batch", "--input", file)


def cmake(toolchain: Toolchain, source: str, *options: str) -> Run:
    """Configure into out/. The build type is one with no flags of its own, so every program gets the same."""
    return run(
        *("cmake", "-S", source, "-B", "out", "-G", "Unix Makefiles", "-DCMAKE_BUILD_TYPE=None"),
        *(f"-DCMAKE_C_FLAGS={CFLAGS}", f"-DCMAKE_CXX_FLAGS={CFLAGS}"),
        *(f"-DCMAKE_AR:STRING={toolchain.ar}", f"-DCMAKE_RANLIB:STRING={toolchain.ranlib}"),
        *options,
    )


def digest(steps: Sequence[Step], *context: str) -> str:
    result = hashlib.sha256(repr((steps, context)).encode())
    for step in steps:
        if isinstance(step, Run):
            for file in (argument for argument in step.command if isinstance(argument, Path)):
                for part in (file, *sorted(file.parent.glob("*.h"))):
                    result.update(part.read_bytes())
    return result.hexdigest()


@dataclass(frozen=True)
class Workload:
    """A CPU-bound job of a few tenths of a second, run in the build copy."""

    command: tuple[str, ...]
    build: Recipe = no_steps
    result: str = r".+"
    """Matches the parts of the output that must be the same under every toolchain, in any order."""
    binary: str | None = None
    """What must be hardened, if the command does not start with it."""


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    build: Recipe
    check: Callable[["Workspace"], str]
    """Raises StepError, or returns a few words on what passed."""
    binaries: tuple[str, ...]
    """Globs for what `check` runs. Each must turn out hardened."""
    build_tests: Recipe = no_steps
    cxx: bool = False
    workload: Workload | None = None
    compile_sample: tuple[str, ...] = ()
    """Compiler arguments for a typical source file, to time the compiler on."""
    startup: tuple[str, ...] = ()
    """A command that starts the program and exits at once."""
