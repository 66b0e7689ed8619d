"""expat: its own suite."""

import re

from corpus.expect import expect_equal, expect_match
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, cmake, run
from corpus.toolchains import OPTIMISE, Toolchain
from corpus.workspace import Workspace


def build(toolchain: Toolchain) -> list[Step]:
    options = [f"-DEXPAT_{option}=OFF" for option in ("SHARED_LIBS", "BUILD_DOCS", "BUILD_EXAMPLES", "BUILD_TOOLS")]
    return [
        cmake(toolchain, "expat", *options),
        # Debian's security patches need these two to be 1, which only its own build rules see to.
        run("sed", "-i", r"s/^#define XML_DTD$/& 1\n#define XML_GE 1/", "out/expat_config.h"),
        run("make", "-C", "out", "expat"),
    ]


def build_tests(_toolchain: Toolchain) -> list[Step]:
    return [run("make", "-C", "out", "runtests")]


def build_workload(toolchain: Toolchain) -> list[Step]:
    driver = ASSETS / "workloads" / "expat.c"
    return [run(*toolchain.cc, *OPTIMISE, "-Iexpat/lib", driver, "out/libexpat.a", "-lm", "-o", "workload")]


def run_tests(workspace: Workspace) -> tuple[str, str]:
    """The number of tests, and the names of those that failed."""
    output = workspace.run("out/tests/runtests", timeout=300, check=False)
    totals = expect_match(r"Checks: (\d+), Failed: (\d+)$", output)
    failed = re.findall(r"^FAIL: (\w+)", output, re.MULTILINE)
    expect_equal("the number of failures", str(len(failed)), totals.group(2))
    return totals.group(1), ", ".join(failed)


def check(workspace: Workspace) -> str:
    count, failed = run_tests(workspace)
    if not failed:
        return f"{count} tests"
    # Debian's security patches have broken tests under every compiler.
    with workspace.reference(tests=True) as plain:
        expect_equal("the tests that fail", failed, run_tests(plain)[1])
    return f"{count} tests; failing in the plain build too: {failed}"


PROGRAM = Program(
    name="expat",
    package="expat",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("out/tests/runtests",),
    workload=Workload(("./workload",), build_workload),
    compile_sample=("-Iout", "expat/lib/xmlparse.c"),
)
