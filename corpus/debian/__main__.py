"""The command line: python3 -m corpus.debian."""

import argparse
import os
import sys
import textwrap
import time

from corpus.debian import packages
from corpus.debian.session import Session
from corpus.debian.subjects import DAEMONS, SUBJECTS
from corpus.errors import StepError
from corpus.paths import ROOT
from corpus.processes import stop_children_on_interrupt

KNOWN = SUBJECTS | DAEMONS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m corpus.debian", description="Give Debian's own binaries real work under bailey run --paths."
    )
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=", ".join(KNOWN))
    parser.add_argument(
        "--full", action="store_true", help="ten times the work, the daemons, and part of Python's suite"
    )
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in KNOWN:
            parser.error(f"unknown program {name!r} (choose from {', '.join(KNOWN)})")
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
    names = list(dict.fromkeys(arguments.programs or (KNOWN if arguments.full else SUBJECTS)))
    if os.geteuid() != 0 and (daemons := [name for name in names if name in DAEMONS]):
        print(f"SKIP {', '.join(daemons)}: only root can run them")
        names = [name for name in names if name not in DAEMONS]
    subjects = [KNOWN[name] for name in names]
    try:
        # One by one, since the FTP servers' packages conflict.
        for subject in subjects:
            packages.fetch(subject.packages)
    except StepError as error:
        print(f"corpus: {error}", file=sys.stderr)
        return 1
    results = [attempt(Session(subject, is_full=arguments.full)) for subject in subjects]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
