"""The command line: python3 -m corpus.debian."""

import argparse
import sys
import textwrap
import time

from corpus.debian import packages
from corpus.debian.session import Session
from corpus.debian.subjects import SUBJECTS
from corpus.errors import StepError
from corpus.paths import ROOT
from corpus.processes import stop_children_on_interrupt


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m corpus.debian", description="Give Debian's own binaries real work under bailey run --paths."
    )
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"{', '.join(SUBJECTS)} (default: all)")
    parser.add_argument("--full", action="store_true", help="ten times the work, and part of Python's own suite")
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in SUBJECTS:
            parser.error(f"unknown program {name!r} (choose from {', '.join(SUBJECTS)})")
    return arguments


def attempt(session: Session) -> bool:
    started = time.monotonic()
    with session.locked():
        try:
            session.clear()
            passed, summary = True, f"{session.check()}; {session.paths_checked():,} paths"
        except StepError as error:
            tail = textwrap.indent(session.log_tail(), "  | ")
            passed, summary = False, f"{error}\n  end of {session.log.relative_to(ROOT)}:\n{tail}"
    label = f"{'PASS' if passed else 'FAIL'} {session.program.name:<9}"
    print(f"{label} {time.monotonic() - started:4.0f} s  {summary}", flush=True)
    return passed


def main() -> int:
    arguments = parse_arguments()
    stop_children_on_interrupt()
    subjects = [SUBJECTS[name] for name in dict.fromkeys(arguments.programs or SUBJECTS)]
    try:
        packages.fetch([package for subject in subjects for package in subject.packages])
    except StepError as error:
        print(f"corpus: {error}", file=sys.stderr)
        return 1
    results = [attempt(Session(subject, is_full=arguments.full)) for subject in subjects]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
