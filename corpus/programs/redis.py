"""Redis: most of its own suite, and the module API's."""

import re
import shutil

from corpus.expect import expect_match
from corpus.recipe import Program, Replace, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

UNITS_LEFT_OUT = {
    # Listens on other addresses.
    "unit/networking",
    # Connect to a fixed port where they started no server.
    "integration/psync2-pingoff",
    "unit/oom-score-adj",
    # Random, so a failure could not be repeated.
    "integration/corrupt-dump-fuzzer",
    # Minutes of load each; the other replication units stay.
    "integration/replication",
    "integration/replication-psync",
}

# These name a host or a fixed port where they started no server.
TESTS_LEFT_OUT = (
    "allow-stale shebang flag",
    "exec with read commands and stale replica state change",
    "FUNCTION - allow stale",
    "MIGRATE with multiple keys must have empty key arg",
    "MULTI / EXEC with REPLICAOF",
    "rm_call EVAL - read-only replica",
    "rm_call EVAL - stale replica",
)


def make(toolchain: Toolchain, *arguments: str) -> Step:
    compiler = " ".join(toolchain.cc)
    # The modules' makefile sets CC and LD to gcc unless the command line says otherwise.
    return run("make", f"CC={compiler}", f"LD={compiler}", *arguments)


def build(toolchain: Toolchain) -> list[Step]:
    return [make(toolchain, "-C", "src", "MALLOC=libc", f"OPTIMIZATION={CFLAGS}", "DEBUG=", "all")]


def build_tests(toolchain: Toolchain) -> list[Step]:
    return [
        # As shipped, the port probe passes the address where Tcl expects a callback, and listens everywhere.
        Replace("tests/support/util.tcl", "socket -server 127.0.0.1", "socket -server unused -myaddr 127.0.0.1"),
        Replace("tests/helpers/fake_redis_node.tcl", "-server accept", "-server accept -myaddr 127.0.0.1"),
        Replace("tests/test_helper.tcl", "socket localhost", "socket 127.0.0.1"),
        make(toolchain, "-C", "tests/modules"),
    ]


def check(workspace: Workspace) -> str:
    modules = sorted(f"unit/moduleapi/{path.stem}" for path in workspace.path.glob("tests/unit/moduleapi/*.tcl"))
    suite = ("tclsh", "tests/test_helper.tcl")
    listed = workspace.run(*suite, "--list-tests").split()
    units = [unit for unit in (*listed, *modules) if unit not in UNITS_LEFT_OUT]
    shutil.rmtree(workspace.path / "tests" / "tmp", ignore_errors=True)
    (workspace.path / "tests" / "tmp").mkdir()
    try:
        output = workspace.run(
            *suite,
            *("--clients", "4", "--no-latency", "--dont-clean", "--timeout", "300", "--tags", "-slow"),
            # The minimal configuration would otherwise listen everywhere, and all would write /var/run/redis.pid.
            *("--config", "bind", "127.0.0.1", "--config", "pidfile", "redis.pid"),
            *(word for unit in units for word in ("--single", unit)),
            *(word for test in TESTS_LEFT_OUT for word in ("--skiptest", test)),
            env={"TERM": "dumb"},
        )
    finally:
        for log in workspace.path.glob("tests/tmp/*/stderr*"):
            workspace.note(log.read_text(errors="replace"))
    expect_match("All tests passed without errors", output)
    return f"{len(re.findall(r'(?m)^.ok.: ', output))} tests in {len(units)} units"


PROGRAM = Program(
    name="redis",
    package="redis",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("src/redis-server", "src/redis-cli", "tests/modules/*.so"),
    startup=("src/redis-server", "--version"),
)
