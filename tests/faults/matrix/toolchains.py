"""The compilers that build the cases."""

import os
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"
BUILD = Path(__file__).resolve().parents[3] / "build"

# Bailey's driver honours this variable too, so the plain and hardened builds use the same Clang.
CLANG = os.environ.get("BAILEY_CLANG", "clang-19")
BAILEY_CC = str(BUILD / "bin" / "bailey-cc")
BAILEY_CXX = str(BUILD / "bin" / "bailey-c++")


@dataclass(frozen=True)
class Toolchain:
    name: str
    title: str
    flags: tuple[str, ...] = ()
    levels: tuple[str, ...] = ("-O2",)
    return_mode: str | None = None
    """None for a toolchain that is not Bailey."""

    def compiler(self, cxx: bool) -> list[str]:
        if self.return_mode:
            return [BAILEY_CXX if cxx else BAILEY_CC, *self.flags]
        return [CLANG, *(["--driver-mode=g++"] if cxx else []), *self.flags]


_BOTH_LEVELS = ("-O0", "-O2")
_IGNORE = (f"-fbailey-ignore={INPUTS / 'ignore.txt'}",)

PLAIN = Toolchain("plain", "Plain", levels=_BOTH_LEVELS)
OWN = (
    Toolchain("bailey", "Bailey", _IGNORE, _BOTH_LEVELS, "exact"),
    Toolchain("bailey-split", "Bailey, split stack", (*_IGNORE, "-fbailey-returns=split"), _BOTH_LEVELS, "split"),
)
PEERS = (
    Toolchain("cfi", "Clang CFI", ("-fsanitize=cfi", "-flto", "-fvisibility=hidden", "-fuse-ld=lld")),
    Toolchain("kcfi", "KCFI", ("-fsanitize=kcfi",)),
    Toolchain("safestack", "SafeStack", ("-fsanitize=safe-stack",)),
)
TOOLCHAINS = {toolchain.name: toolchain for toolchain in (PLAIN, *OWN, *PEERS)}
