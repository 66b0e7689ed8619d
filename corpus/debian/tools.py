"""The programs that run to an end. Each must print the same alone and checked."""

from corpus.debian import packages
from corpus.debian.packages import TREE
from corpus.debian.session import SCRIPTS, Session, Subject
from corpus.expect import expect_match
from corpus.paths import ASSETS
from corpus.processes import Command

PYTHON = "python3.11"
# None of these uses the network.
PYTHON_SUITES = """
    array asyncgen bisect bytes collections contextlib coroutines csv ctypes dataclasses decimal descr dict enum
    exceptions fork1 functools gc generators hashlib heapq itertools json list long math mmap pickle queue re set
    sort struct threadsignals unicode weakref zlib
"""


def lua_command(script: str = "workload.lua") -> Command:
    return (TREE / "usr/bin/lua5.4", ASSETS / "lua" / script)


def sqlite_command(scale: int, database: str = ":memory:") -> Command:
    return (TREE / "usr/bin/sqlite3", database, f".parameter set $scale {scale}", f".read '{SCRIPTS / 'shop.sql'}'")


def python_command(script: str, scale: int) -> Command:
    return (TREE / "usr/bin" / PYTHON, "-S", SCRIPTS / script, str(scale))


def bash_command(script: str, *arguments: object) -> Command:
    return (TREE / "bin/bash", SCRIPTS / script, *map(str, arguments))


def lua(session: Session) -> str:
    for script in ("language.lua", "libraries.lua", "workload.lua"):
        session.compare(lua_command(script))
    return "the language, its libraries and a workload"


def sqlite(session: Session) -> str:
    for libraries in ([], ["libsqlite3"]):
        session.compare(sqlite_command(session.scale, "shop.db"), libraries)
    return "joins, triggers, windows, JSON and full-text search, with and without its library recorded"


def bash(session: Session) -> str:
    session.compare(bash_command("compute.bash", session.scale))
    session.compare(bash_command("processes.bash", session.scale))
    return "expansions, functions, pipelines, jobs and traps"


def python(session: Session) -> str:
    session.compare(python_command("compute.py", session.scale))
    session.compare(python_command("system.py", session.scale), ["_ctypes"])
    summary = "computation, threads, processes, signals and callbacks"
    if not session.is_full:
        return summary
    packages.fetch([f"lib{PYTHON}-testsuite"])
    suites = [f"test_{name}" for name in PYTHON_SUITES.split()]
    output = session.run(*session.checked((TREE / "usr/bin" / PYTHON, "-m", "test", *suites)))
    expect_match(rf"^All {len(suites)} tests OK", output)
    return f"{summary}; {len(suites)} modules of its own suite"


def git(session: Session) -> str:
    session.compare(bash_command("repository.bash", TREE, session.scale))
    return "commits, merges, a rebase, packing, a clone and a threaded search"


def ninja(session: Session) -> str:
    session.compare(bash_command("project.bash", TREE, session.scale))
    return "full, null, partial and failing builds, and its tools"


TOOLS = [
    Subject("sqlite3", ("sqlite3", "libsqlite3-0"), sqlite),
    Subject("lua5.4", ("lua5.4",), lua),
    Subject("bash", ("bash",), bash),
    Subject("python3", (f"{PYTHON}-minimal", f"lib{PYTHON}-minimal", f"lib{PYTHON}-stdlib"), python),
    Subject("git", ("git", "bash"), git),
    Subject("ninja", ("ninja-build", "bash"), ninja),
]
