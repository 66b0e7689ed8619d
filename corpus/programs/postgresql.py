"""PostgreSQL: its regression suite, on a Unix socket."""

from corpus.expect import expect_match
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

# The server refuses to run as root. In a user namespace, the caller's files stay its own.
AS_ORDINARY_USER = ("unshare", "--map-user=65534", "--map-group=65534")
INSTALLED = "installed/usr/local/pgsql"


def build(_toolchain: Toolchain) -> list[Step]:
    return [run("./configure", "--without-readline", f"CFLAGS={CFLAGS}"), run("make")]


def build_workload(_toolchain: Toolchain) -> list[Step]:
    return [
        run("sh", "-c", 'rm -rf installed cluster && make install DESTDIR="$PWD/installed"'),
        run(
            *AS_ORDINARY_USER,
            "env",
            f"LD_LIBRARY_PATH={INSTALLED}/lib",
            f"{INSTALLED}/bin/initdb",
            "--no-sync",
            "cluster",
        ),
    ]


def check(workspace: Workspace) -> str:
    count = expect_match(r"All (\d+) tests passed", workspace.run_suite(*AS_ORDINARY_USER, "make", "check")).group(1)
    return f"make check: {count} tests"


PROGRAM = Program(
    name="postgresql",
    package="postgresql-15",
    build=build,
    check=check,
    binaries=("src/backend/postgres", "src/bin/psql/psql", "src/pl/plpgsql/src/plpgsql.so"),
    # One backend with no client, so that its own CPU time is all that is measured.
    workload=Workload(
        (
            *AS_ORDINARY_USER,
            "sh",
            "-c",
            f'exec {INSTALLED}/bin/postgres --single -F -D cluster postgres <"$0"',
            str(ASSETS / "postgresql_workload.sql"),
        ),
        build_workload,
        result=r'result = "\d+"',
        binary=f"{INSTALLED}/bin/postgres",
    ),
)
