"""Runs hardened programs under smap, in the emulator, and compares them with their plain builds run natively."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match
from corpus.paths import ROOT
from corpus.processes import stop_children_on_interrupt
from corpus.programs import PROGRAMS, lua, sqlite
from corpus.toolchains import BAILEY, BAILEY_SPLIT
from corpus.workspace import Workspace

EMULATE = (sys.executable, ROOT / "tests" / "emulated" / "support" / "emulate.py", f"--owner={os.getpid()}", "--")
MECHANISMS = ("smap", "smap-ring0")


def run_under(mechanism: str, workspace: Workspace, *command: str | Path) -> str:
    return workspace.run(*EMULATE, "env", f"BAILEY_OPTIONS=records={mechanism}", *command)


def check_lua(mechanism: str, hardened: Workspace, plain: Workspace) -> str:
    scripts = ("language.lua", "libraries.lua", "modules.lua")
    search = f"LUA_CPATH_5_4={hardened.path}/?.so"
    for script in scripts:
        found = run_under(mechanism, hardened, search, "./lua", lua.SCRIPTS / script)
        expect_equal(script, found.splitlines(), lua.output_of(script, plain, plain))
    return f"{len(scripts)} scripts match the plain build"


def check_sqlite(mechanism: str, hardened: Workspace, plain: Workspace) -> str:
    command = ("./speedtest1", "--verify", "--size", "1")
    # What the guest writes in /tmp stays in the guest.
    found = expect_match(sqlite.VERIFICATION, run_under(mechanism, hardened, *command, "/tmp/speedtest.db"))
    wanted = expect_match(sqlite.VERIFICATION, plain.run(*command, "speedtest.db"))
    expect_equal("speedtest1", found.group(), wanted.group())
    return "speedtest1's hash matches the plain build"


CHECKS: dict[str, Callable[[str, Workspace, Workspace], str]] = {"lua": check_lua, "sqlite": check_sqlite}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m corpus.smap", description=__doc__)
    parser.add_argument("--full", action="store_true", help="SQLite as well as Lua, with exact returns")
    full = parser.parse_args().full
    stop_children_on_interrupt()
    failed = 0
    for name in CHECKS if full else ["lua"]:
        hardened = Workspace(PROGRAMS[name], BAILEY if full else BAILEY_SPLIT)
        has_modules = name == "lua"
        try:
            with hardened.locked(), hardened.reference(tests=has_modules) as plain:
                hardened.build(tests=has_modules)
                hardened.require_hardened(hardened.program.binaries[0])
                for mechanism in MECHANISMS:
                    print(f"PASS {mechanism:<12} {name:<9} {CHECKS[name](mechanism, hardened, plain)}", flush=True)
        except StepError as error:
            print(f"FAIL {name}: {error}\n{hardened.log_tail()}", flush=True)
            failed += 1
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
