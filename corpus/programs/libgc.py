"""The Boehm collector: its own suite."""

from corpus.expect import expect_equal, expect_match
from corpus.recipe import Program, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace


def build(_toolchain: Toolchain) -> list[Step]:
    return [
        run("autoreconf", "--force", "--install"),
        run("./configure", "--enable-cplusplus", f"CFLAGS={CFLAGS}", f"CXXFLAGS={CFLAGS}"),
        run("make"),
    ]


def build_tests(_toolchain: Toolchain) -> list[Step]:
    return [run("make", "check", "TESTS=")]


def check(workspace: Workspace) -> str:
    output = workspace.run_suite("make", "check")
    total, passed = (expect_match(rf"^# {word}: +(\d+)", output).group(1) for word in ("TOTAL", "PASS"))
    expect_equal("tests passed", passed, total)
    return f"make check: {total} tests"


PROGRAM = Program(
    name="libgc",
    package="libgc",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=(".libs/libgc.so.1", ".libs/gctest"),
)
