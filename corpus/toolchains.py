"""The compilers under test: Bailey's modes, plain Clang and Clang's own defences."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from corpus.errors import StepError
from corpus.paths import BUILD

PLUGIN = BUILD / "lib" / "bailey" / "plugin-19.so"

# Line tables give reports and profiles their source lines. Debian 12's valgrind cannot read Clang's DWARF 5.
OPTIMISE = ("-O2", "-gdwarf-4", "-gline-tables-only")
CFLAGS = " ".join(OPTIMISE)


@dataclass(frozen=True)
class Toolchain:
    name: str
    flags: tuple[str, ...] = ()
    returns: str | None = None
    """How Bailey protects return addresses; None in private mode, and for a toolchain that is not Bailey."""
    ar: str = "ar"
    ranlib: str = "ranlib"

    @property
    def private(self) -> bool:
        return any(flag.startswith("-fbailey-private") for flag in self.flags)

    @property
    def hardened(self) -> bool:
        return self.returns is not None or self.private

    @property
    def optimise(self) -> tuple[str, ...]:
        """OPTIMISE, unless the toolchain has a level of its own."""
        return ("-O0", *OPTIMISE[1:]) if "-O0" in self.flags else OPTIMISE

    @property
    def cc(self) -> tuple[str, ...]:
        return ("bailey-cc" if self.hardened else "clang-19", *self.flags)

    @property
    def cxx(self) -> tuple[str, ...]:
        return ("bailey-c++" if self.hardened else "clang++-19", *self.flags)

    def environment(self) -> dict[str, str]:
        """The caller's environment, less what would change a build, plus this toolchain."""
        dropped = {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES"}
        cores = len(os.sched_getaffinity(0))
        return {name: value for name, value in os.environ.items() if name not in dropped} | {
            # The compiler goes by its bare name, because build systems split $CC at spaces.
            "PATH": _search_path(),
            # Flags ride in $CC, where libtool and nested makefiles cannot drop them.
            "CC": " ".join(self.cc),
            "CXX": " ".join(self.cxx),
            "AR": self.ar,
            "RANLIB": self.ranlib,
            "MAKEFLAGS": f"-j{cores} -l{cores}",
            "LC_ALL": "C.UTF-8",
        }


PLAIN = Toolchain("plain")
BAILEY = Toolchain("bailey", returns="exact")
BAILEY_SPLIT = Toolchain("bailey-split", ("-fbailey-returns=split",), returns="split")
BAILEY_GUARD = Toolchain("bailey-guard", ("-fbailey-guard",), returns="exact")
BAILEY_GUARD_ALL = Toolchain("bailey-guard-all", ("-fbailey-guard=all",), returns="exact")
# Each has one more part switched off than the last: see compiler/passes/LeaveOut.h.
WITHOUT = tuple(
    Toolchain(
        f"without-{part}",
        ("-Xclang", "-default-function-attr", "-Xclang", f"bailey-parts-left-out={count}"),
        returns="exact",
    )
    for count, part in enumerate(("canaries", "returns", "checks", "upkeep"), 1)
)
PRIVATE = Toolchain("private", ("-fbailey-private",))
PRIVATE_O0 = Toolchain("private-O0", ("-fbailey-private", "-O0"))
ALLOW_BRANCHES = "-Wno-bailey-private-branch"
PRIVATE_ALL = Toolchain("private-all", ("-fbailey-private=all", ALLOW_BRANCHES))
CFI = Toolchain(
    "cfi",
    (
        "-fsanitize=cfi",
        "-flto=thin",
        "-fvisibility=hidden",
        "-fuse-ld=lld",
        "-Wl,--undefined-version",
        "-Qunused-arguments",
    ),
    ar="llvm-ar-19",
    ranlib="llvm-ranlib-19",
)
SAFESTACK = Toolchain("safestack", ("-fsanitize=safe-stack",))

TOOLCHAINS = {
    toolchain.name: toolchain
    for toolchain in (
        PLAIN,
        BAILEY,
        BAILEY_SPLIT,
        BAILEY_GUARD,
        BAILEY_GUARD_ALL,
        PRIVATE,
        PRIVATE_O0,
        CFI,
        SAFESTACK,
        *WITHOUT,
    )
}


@cache
def fingerprint(toolchain: Toolchain) -> str:
    """A digest of whatever decides the generated code. The runtime is loaded at run time, so it is no part of it."""
    compiler = shutil.which(toolchain.cc[0], path=_search_path())
    clang = shutil.which(PLAIN.cc[0])
    if not clang:
        raise StepError(f"{PLAIN.cc[0]} is missing; run make setup")
    if not compiler:
        raise StepError(f"{toolchain.cc[0]} is missing; run make first")
    digest = hashlib.sha256(repr(toolchain).encode())
    digest.update(subprocess.run([clang, "--version"], capture_output=True, check=True).stdout)
    if toolchain.hardened:
        if not PLUGIN.exists():
            raise StepError(f"{PLUGIN} is missing; run make first")
        digest.update(Path(compiler).read_bytes())
        digest.update(PLUGIN.read_bytes())
    return digest.hexdigest()


def _search_path() -> str:
    return os.pathsep.join([str(BUILD / "bin"), os.environ.get("PATH", os.defpath)])
