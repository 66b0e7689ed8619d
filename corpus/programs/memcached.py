"""memcached: its C test program and its Perl suite."""

from corpus.expect import expect_match
from corpus.recipe import Program, Replace, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

# Given to make, this replaces the flags that configure chose, and with them its -Werror.
MAKE = ("make", f"CFLAGS={CFLAGS} -pthread")

# These use host names, addresses other than 127.0.0.1, or fixed ports.
LEFT_OUT = {"00-startup.t", "issue_67.t", "proxy.t", "stats-conns.t"}


def build(_toolchain: Toolchain) -> list[Step]:
    return [run("./configure", "--disable-docs", "--disable-coverage"), run(*MAKE, "memcached")]


def build_tests(_toolchain: Toolchain) -> list[Step]:
    return [
        Replace("testapp.c", '"-A";', '"-A"; argv[arg++] = "--listen=127.0.0.1";'),
        run(*MAKE, "memcached-debug", "sizes", "testapp", "timedrun"),
    ]


def check(workspace: Workspace, left_out: set[str] = LEFT_OUT) -> str:
    workspace.run("./sizes")
    cases = expect_match(r"^1\.\.(\d+)", workspace.run("./testapp", timeout=600)).group(1)
    scripts = sorted(f"t/{path.name}" for path in workspace.path.glob("t/*.t") if path.name not in left_out)
    # The scripts mostly sleep.
    output = workspace.run("prove", "-j4", *scripts)
    files, tests = expect_match(r"^Files=(\d+), Tests=(\d+)", output).groups()
    return f"{cases} testapp cases; {tests} tests in {files} scripts"


PROGRAM = Program(
    name="memcached",
    package="memcached",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("memcached", "memcached-debug", "testapp"),
)
