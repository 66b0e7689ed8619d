"""PostgreSQL: its regression suite, on a Unix socket."""

from corpus.expect import expect_match
from corpus.recipe import Program, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

# The server refuses to run as root. In a user namespace, the caller's files stay its own.
AS_ORDINARY_USER = ("unshare", "--map-user=65534", "--map-group=65534")


def build(_toolchain: Toolchain) -> list[Step]:
    return [run("./configure", "--without-readline", f"CFLAGS={CFLAGS}"), run("make")]


def check(workspace: Workspace) -> str:
    count = expect_match(r"All (\d+) tests passed", workspace.run_suite(*AS_ORDINARY_USER, "make", "check")).group(1)
    return f"make check: {count} tests"


PROGRAM = Program(
    name="postgresql",
    package="postgresql-15",
    build=build,
    check=check,
    binaries=("src/backend/postgres", "src/bin/psql/psql", "src/pl/plpgsql/src/plpgsql.so"),
)
