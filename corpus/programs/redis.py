"""Redis: most of its own suite, and the module API's."""

import re
import shutil

from corpus.errors import StepError
from corpus.expect import expect_match
from corpus.recipe import Program, Replace, Run, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

SUITE = ("tclsh", "tests/test_helper.tcl")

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

TESTS_LEFT_OUT = (
    # Fail under the plain build too.
    "corrupt payload: stream - duplicated consumer PEL entry",
    "RESTORE fail with invalid payload size",
    # Connects to the machine's outside address.
    "cannot modify protected configuration - local",
    # Name a host or a fixed port where they started no server.
    "allow-stale shebang flag",
    "exec with read commands and stale replica state change",
    "FUNCTION - allow stale",
    "MIGRATE with multiple keys must have empty key arg",
    "MULTI / EXEC with REPLICAOF",
    "rm_call EVAL - read-only replica",
    "rm_call EVAL - stale replica",
)

CONFINE_TO_LOOPBACK = (
    # As shipped, the port probe passes the address where Tcl expects a callback, and listens everywhere.
    Replace("tests/support/util.tcl", "socket -server 127.0.0.1", "socket -server unused -myaddr 127.0.0.1"),
    Replace("tests/helpers/fake_redis_node.tcl", "-server accept", "-server accept -myaddr 127.0.0.1"),
    Replace("tests/test_helper.tcl", "socket localhost", "socket 127.0.0.1"),
)
# Under bailey run, ps shows a stopped process as "t".
ACCEPT_TRACED_STOP = Replace("tests/support/util.tcl", "{*T*}", "{*[Tt]*}")


def make(toolchain: Toolchain, *arguments: str) -> Run:
    compiler = " ".join(toolchain.cc)
    # The modules' makefile sets CC and LD to gcc unless the command line says otherwise.
    return run("make", f"CC={compiler}", f"LD={compiler}", *arguments)


def build(toolchain: Toolchain) -> list[Step]:
    return [make(toolchain, "-C", "src", "MALLOC=libc", f"OPTIMIZATION={CFLAGS}", "DEBUG=", "all")]


def build_tests(toolchain: Toolchain) -> list[Step]:
    return [*CONFINE_TO_LOOPBACK, ACCEPT_TRACED_STOP, make(toolchain, "-C", "tests/modules")]


def run_units(workspace: Workspace, units: list[str]) -> int:
    """Run some units and return how many tests passed."""
    servers = workspace.path / "tests" / "tmp"
    shutil.rmtree(servers, ignore_errors=True)
    servers.mkdir()
    try:
        output = workspace.run(
            *SUITE,
            # The clients mostly wait.
            *("--clients", "6", "--no-latency", "--dont-clean", "--timeout", "300", "--tags", "-slow"),
            # The minimal configuration would otherwise listen everywhere, and all would write /var/run/redis.pid.
            *("--config", "bind", "127.0.0.1", "--config", "pidfile", "redis.pid"),
            *(word for unit in units for word in ("--single", unit)),
            *(word for test in TESTS_LEFT_OUT for word in ("--skiptest", test)),
            env={"TERM": "dumb"},
            check=False,
        )
    finally:
        for log in servers.glob("*/stderr*"):
            workspace.note(log.read_text(errors="replace"))
    if failure := re.search(r"(?m)^\[(err|exception|TIMEOUT)\].*", output):
        raise StepError(failure.group())
    expect_match(rf"^\[{len(units)}/{len(units)} done\]", output)
    expect_match("All tests passed without errors", output)
    return output.count("[ok]: ")


def check(workspace: Workspace) -> str:
    listed = workspace.run(*SUITE, "--list-tests").split()
    core = [unit for unit in listed if unit not in UNITS_LEFT_OUT]
    modules = sorted(f"unit/moduleapi/{path.stem}" for path in workspace.path.glob("tests/unit/moduleapi/*.tcl"))
    # The runner ignores a selection that is not shorter than its own list, and runs all of that list instead.
    if max(len(core), len(modules)) >= len(listed):
        raise StepError("the suite would run units that must be left out")
    passed = run_units(workspace, core) + run_units(workspace, modules)
    return f"{passed} tests in {len(core)} core units and {len(modules)} module API units"


PROGRAM = Program(
    name="redis",
    package="redis",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("src/redis-server", "src/redis-cli", "tests/modules/*.so"),
    startup=("src/redis-server", "--version"),
)
