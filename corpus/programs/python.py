"""CPython: part of its own suite, with its own extension modules and then with Debian's; and Debian's greenlet."""

import os

from corpus.debian import packages
from corpus.errors import StepError
from corpus.expect import expect_match
from corpus.hardening import exact_share
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

TESTS = ("types", "descr", "ctypes", "gc", "json", "threading", "signal", "subprocess")
# Debian builds each of these as a file of its own.
DEBIAN_MODULES = ("_json", "_ctypes", "_queue", "_contextvars", "_lsprof", "_multibytecodec", "mmap")
DEBIAN_TESTS = ("json", "ctypes", "queue", "context", "cprofile", "multibytecodec", "mmap")
LEAST_EXACT_SHARE = 0.8
# These change to another user and group, and an ordinary user's namespace has only one of each.
SKIPPED_CASES = () if os.geteuid() == 0 else ("test_user", "test_group")


def build(_toolchain: Toolchain) -> list[Step]:
    return [run("./configure", "--without-ensurepip", f"OPT=-DNDEBUG -fwrapv {CFLAGS}"), run("make")]


def run_tests(workspace: Workspace, names: tuple[str, ...], environment: dict[str, str]) -> None:
    # The suite counts descriptors and changes user, so reports go to its output and not to a file.
    environment = environment | {"BAILEY_OPTIONS": ""}
    options = ("-j2", "--verbose3", *(f"--ignore={case}" for case in SKIPPED_CASES))
    output = workspace.run_suite(
        "./python", "-m", "test", *options, *(f"test_{name}" for name in names), env=environment
    )
    expect_match(rf"^All {len(names)} tests OK", output)


def check(workspace: Workspace) -> str:
    run_tests(workspace, TESTS, {})

    packages.fetch(("libpython3.11-stdlib", "python3-greenlet"))
    modules = packages.TREE / "usr/lib/python3.11/lib-dynload"
    search_path = f"{modules}:{packages.TREE / 'usr/lib/python3/dist-packages'}"
    debian = packages.environment() | {"PYTHONPATH": search_path}
    for module in DEBIAN_MODULES:
        expect_match(
            f"^{modules}/", workspace.run("./python", "-c", f"import {module} as m; print(m.__file__)", env=debian)
        )
    run_tests(workspace, DEBIAN_TESTS, debian)
    expect_match("^greenlets agree", workspace.run("./python", ASSETS / "greenlets.py", env=debian))

    summary = f"{len(TESTS)} test files; {len(DEBIAN_TESTS)} on Debian's extension modules; Debian's greenlet"
    summary += "".join(f"; skipped {case}" for case in SKIPPED_CASES)
    if not workspace.toolchain.hardened:
        return summary
    share = exact_share(workspace.path / "python")
    if share < LEAST_EXACT_SHARE:
        raise StepError(f"only {share:.0%} of the checks are exact")
    return f"{summary}; {share:.0%} of checks exact"


PROGRAM = Program(
    name="python",
    package="python3.11",
    build=build,
    check=check,
    binaries=("python", "build/lib.*/*.so"),
    workload=Workload(("./python", "-B", str(ASSETS / "python_workload.py"))),
)
