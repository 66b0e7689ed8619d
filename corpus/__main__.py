"""The command line: python3 -m corpus."""

import argparse
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

from corpus.errors import StepError
from corpus.paths import ROOT
from corpus.processes import stop_children_on_interrupt
from corpus.programs import IN_PRIVATE_MODE, LARGE, PROGRAMS, QUICK
from corpus.toolchains import BAILEY, TOOLCHAINS
from corpus.workspace import GATES, Workspace

EVERY_PROGRAM = PROGRAMS | LARGE


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m corpus", description="Build real programs from Debian's sources and run their checks."
    )
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"default: {', '.join(PROGRAMS)}")
    parser.add_argument("--toolchain", action="append", choices=TOOLCHAINS, help="may be repeated (default: bailey)")
    group = parser.add_mutually_exclusive_group()
    for option, names in (("--quick", QUICK), ("--large", tuple(LARGE))):
        group.add_argument(option, dest="group", action="store_const", const=names, help=f"default: {', '.join(names)}")
    parser.add_argument("--run", choices=GATES, help="run the checks under bailey run, with this gate")
    parser.add_argument("--build-only", action="store_true", help="build the programs and their tests; run nothing")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="programs to work on at once (default: 2)")
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in EVERY_PROGRAM:
            parser.error(f"unknown program {name!r} (choose from {', '.join(EVERY_PROGRAM)})")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def attempt(workspace: Workspace, build_only: bool) -> tuple[bool, str]:
    """Build and check one program. Returns whether it passed, and what to print."""
    started = time.monotonic()
    with workspace.locked():
        try:
            workspace.build(tests=True)
            passed, summary = True, "built" if build_only else workspace.check()
        except StepError as error:
            passed, summary = False, str(error)
            if tail := workspace.log_tail():
                summary += f"\n  end of {workspace.log.relative_to(ROOT)}:\n{textwrap.indent(tail, '  | ')}"
    label = f"{workspace.toolchain.name:<12} {workspace.program.name:<10}"
    return passed, f"{'PASS' if passed else 'FAIL'} {label} {time.monotonic() - started:4.0f} s  {summary}"


def main() -> int:
    arguments = parse_arguments()
    stop_children_on_interrupt()
    workspaces = [
        Workspace(EVERY_PROGRAM[name], TOOLCHAINS[toolchain], arguments.run)
        for toolchain in dict.fromkeys(arguments.toolchain or [BAILEY.name])
        for name in dict.fromkeys(arguments.programs or arguments.group or PROGRAMS)
        if arguments.programs or name in IN_PRIVATE_MODE or not TOOLCHAINS[toolchain].private
    ]
    failed = 0
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        for future in as_completed(pool.submit(attempt, workspace, arguments.build_only) for workspace in workspaces):
            passed, text = future.result()
            failed += not passed
            print(text, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"{len(workspaces) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
