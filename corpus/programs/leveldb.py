"""LevelDB: its own suite. It links Debian's prebuilt GoogleTest, so hardened and plain C++ call each other."""

import tempfile

from corpus.expect import expect_match
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, cmake, run
from corpus.toolchains import OPTIMISE, Toolchain
from corpus.workspace import Workspace

# On a busy machine this fails under the plain build too.
RACES_WITH_COMPACTION = "DBTest.HiddenValuesAreRemoved"


def build(toolchain: Toolchain) -> list[Step]:
    # Whether these happen to be installed must not change what is built.
    without = [f"-DHAVE_{library}=OFF" for library in ("SNAPPY", "CRC32C", "TCMALLOC")]
    return [cmake(toolchain, ".", "-DLEVELDB_BUILD_BENCHMARKS=OFF", *without), run("make", "-C", "out", "leveldb")]


def build_tests(_toolchain: Toolchain) -> list[Step]:
    return [run("make", "-C", "out")]


def build_workload(toolchain: Toolchain) -> list[Step]:
    sources = (ASSETS / "workloads" / "leveldb.cpp", "out/libleveldb.a")
    return [run(*toolchain.cxx, *OPTIMISE, "-I.", "-Iinclude", *sources, "-pthread", "-o", "workload")]


def run_suite(workspace: Workspace, *selection: str) -> str:
    with tempfile.TemporaryDirectory(prefix="corpus-leveldb-") as scratch:
        environment = {"TEST_TMPDIR": scratch, "GTEST_FILTER": f"-{RACES_WITH_COMPACTION}"}
        return workspace.run("ctest", "--test-dir", "out", "--verbose", "-j2", *selection, env=environment)


def check(workspace: Workspace) -> str:
    # c_test makes the scratch folder itself its database, and removes it from under any test that runs beside it.
    outputs = [run_suite(workspace, option, "^c_test$") for option in ("--tests-regex", "--exclude-regex")]
    summary = r"^100% tests passed, 0 tests failed out of (\d+)"
    programs = sum(int(expect_match(summary, output).group(1)) for output in outputs)
    return f"{''.join(outputs).count('[       OK ]')} tests in {programs} programs"


PROGRAM = Program(
    name="leveldb",
    package="leveldb",
    cxx=True,
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("out/*_test",),
    workload=Workload(("./workload",), build_workload),
    compile_sample=("-I.", "-Iinclude", "-Iout/include", "-DLEVELDB_PLATFORM_POSIX", "table/table.cc"),
)
