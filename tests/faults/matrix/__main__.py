"""Runs the fault matrix: python3 -m tests.faults.matrix"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch

from . import objects, relaxed, returns, slots
from .cases import Family
from .running import CommandError, Run, build_and_run, prepare
from .toolchains import OWN, PEERS, PLAIN, TOOLCHAINS, Toolchain
from .verdicts import table, unmet_expectation


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m tests.faults.matrix", description="Runs the fault matrix.")
    parser.add_argument(
        "--toolchain",
        action="append",
        choices=TOOLCHAINS,
        help="may be repeated; plain always runs (default: both modes of Bailey, and with --table the peers too)",
    )
    parser.add_argument("--table", action="store_true", help="print how many cases each toolchain stops")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the cases to run, such as 'heap.array.*'")
    return parser


def _families(pattern: str) -> list[Family]:
    whole = (module.family() for module in (slots, relaxed, returns, objects))
    chosen = (replace(each, cases=tuple(case for case in each.cases if fnmatch(case.name, pattern))) for each in whole)
    return [family for family in chosen if family.cases]


def _run_all(families: list[Family], toolchains: list[Toolchain]) -> list[Run]:
    prepare(families)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [
            pool.submit(build_and_run, family, toolchain, level)
            for family in families
            for toolchain in toolchains
            for level in toolchain.levels
        ]
        return [run for job in jobs for run in job.result()]


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    names = arguments.toolchain or [toolchain.name for toolchain in (*OWN, *(PEERS if arguments.table else ()))]
    defences = [toolchain for name, toolchain in TOOLCHAINS.items() if name in names and toolchain != PLAIN]
    families = _families(arguments.only)
    if not families:
        parser.error(f"no case matches {arguments.only}")
    try:
        runs = _run_all(families, [PLAIN, *defences])
    except CommandError as error:
        print(f"fault matrix: {error}", file=sys.stderr)
        return 2

    failed = 0
    for run in runs:
        if expectation := unmet_expectation(run):
            print(f"FAIL {run.command}: expected {expectation}, got {run.summary}")
            failed += 1
    if arguments.table:
        print(table(runs, defences))
    print(f"{len(runs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
