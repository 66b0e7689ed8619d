"""zlib: its own tests, against the static and the shared library."""

from corpus.expect import expect_match
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, run
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace


def build(toolchain: Toolchain) -> list[Step]:
    return [run("env", f"CFLAGS={' '.join(toolchain.optimise)}", "./configure"), run("make", "libz.a")]


def build_tests(_toolchain: Toolchain) -> list[Step]:
    return [run("make", "all")]


def build_workload(toolchain: Toolchain) -> list[Step]:
    return [run(*toolchain.cc, *toolchain.optimise, "-I.", ASSETS / "workloads" / "zlib.c", "libz.a", "-o", "workload")]


def check(workspace: Workspace) -> str:
    output = workspace.run("make", "-j1", "test", timeout=120)
    for variant in ("test", "shared test", "64-bit test"):
        expect_match(rf"^\s*\*\*\* zlib {variant} OK", output)
    return "make test: static, shared and 64-bit"


PROGRAM = Program(
    name="zlib",
    package="zlib",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("example", "examplesh", "minigzip", "minigzipsh", "libz.so.1"),
    workload=Workload(("./workload",), build_workload),
    compile_sample=("deflate.c",),
)
