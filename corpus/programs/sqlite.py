"""SQLite: speedtest1's verification hashes, and the veryquick suite."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match
from corpus.paths import BUILD
from corpus.recipe import Program, Step, Unpack, Workload, run
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace

VERIFICATION = r"Verification Hash: \d+ \w+"
TEST_SETS = ("main", "cte", "orm", "fp", "rtree")

TCL_SCRIPTS = "/usr/share/tcltk/tcl8.6"

FAILS_WHEN_PLAIN = {"io-5.5"}


def build(toolchain: Toolchain) -> list[Step]:
    sources = ("-DSQLITE_ENABLE_RTREE", "-I.", "sqlite3.c", "test/speedtest1.c")
    return [
        run("./configure", "--disable-shared", f"CFLAGS={' '.join(toolchain.optimise)}"),
        run("make", "sqlite3.c"),
        run(*toolchain.cc, *toolchain.optimise, *sources, "-lm", "-o", "speedtest1"),
    ]


def build_tests(toolchain: Toolchain) -> list[Step]:
    if not toolchain.private:
        return [run("make", "testfixture")]
    # The suite's interpreter shares its memory with SQLite, so it must be untrusted code too.
    # It builds its own zlib when it finds none, and takes its scripts from the system's Tcl.
    settings = ("ac_cv_header_zlib_h=no", f"CFLAGS={' '.join(toolchain.optimise)}", f"TCL_LIBRARY={TCL_SCRIPTS}")
    return [
        Unpack("tcl8.6", "tcl"),
        run("env", "--chdir=tcl/unix", *settings, "./configure", "--disable-shared"),
        run("make", "-C", "tcl/unix", "CFLAGS_OPTIMIZE=", "libtcl8.6.a"),
        run("make", "testfixture", "LIBTCL=tcl/unix/libtcl8.6.a -lm"),
    ]


def verification_hash(workspace: Workspace, test_set: str) -> str:
    output = workspace.run("./speedtest1", "--verify", "--size", "10", "--testset", test_set, "speedtest.db")
    return expect_match(VERIFICATION, output).group()


def run_veryquick(workspace: Workspace) -> str:
    """Some tests need permissions to be enforced, so root runs a copy as nobody, who may not reach the work tree."""
    with tempfile.TemporaryDirectory(prefix="corpus-sqlite-") as name:
        scratch = Path(name)
        for folder in ("test", "ext", "src"):
            shutil.copytree(workspace.path / folder, scratch / folder)
        for file in (workspace.path / "testfixture", *BUILD.glob("lib/libbailey*.so.*")):
            shutil.copy(file, scratch)
        reports = scratch / "reports.jsonl"
        environment = workspace.environment(reports) | {"LD_LIBRARY_PATH": name, "HOME": name}
        identity: dict[str, object] = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(scratch, nobody.pw_uid, nobody.pw_gid)
            identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            if workspace.launcher:
                identity["executable"] = shutil.copy(workspace.launcher[0], scratch)
        command = (scratch / "testfixture", scratch / "test" / "veryquick.test", "--verbose=0")
        try:
            return workspace.run(*command, cwd=scratch, env=environment, check=False, timeout=1800, **identity)
        finally:
            if reports.exists():
                with workspace.reports.open("ab") as collected:
                    collected.write(reports.read_bytes())


def check(workspace: Workspace) -> str:
    with workspace.reference(tests=False) as plain:
        for name in TEST_SETS:
            expect_equal(f"speedtest1 {name}", verification_hash(workspace, name), verification_hash(plain, name))
    output = run_veryquick(workspace)
    errors, total = expect_match(r"^(\d+) errors out of (\d+) tests", output).groups()
    if int(errors):
        failures = set(expect_match(r"^!Failures on these tests: (.*)", output).group(1).split()) - FAILS_WHEN_PLAIN
        if failures:
            raise StepError(f"veryquick failed: {' '.join(sorted(failures)):.200}")
    return f"{len(TEST_SETS)} speedtest1 hashes match the plain build; {int(total) - int(errors)} veryquick tests"


PROGRAM = Program(
    name="sqlite",
    package="sqlite3",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("speedtest1", "testfixture"),
    workload=Workload(("./speedtest1", "--verify", "--memdb", "--size", "10"), result=VERIFICATION),
    compile_sample=("-I.", "-Itsrc", "tsrc/where.c"),
)
