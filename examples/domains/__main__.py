"""Put memcached's requests and nginx's parsers in domains, plant bugs in them, and show that the servers carry on.

Run from the top of the repository: python3 -m examples.domains [--full] [--run GATE] [SERVER...]
"""

import argparse
import dataclasses
import os
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from corpus.errors import StepError
from corpus.processes import stop_children_on_interrupt
from corpus.toolchains import BAILEY, BAILEY_GUARD, Toolchain
from corpus.workspace import GATES, Workspace
from examples.domains import trials
from examples.domains.mechanisms import has_keys
from examples.domains.servers import SUBJECTS
from examples.domains.subject import Subject


def show(*lines: str) -> None:
    print("\n".join(f"   {line}" for line in lines), flush=True)


@contextmanager
def built(subject: Subject, toolchain: Toolchain, full: bool = False, gate: str | None = None) -> Iterator[Workspace]:
    program = dataclasses.replace(subject.program, check=subject.full_check) if full else subject.program
    workspace = Workspace(program, toolchain, gate)
    with workspace.locked():
        try:
            workspace.build(tests=True)
            yield workspace
        except (StepError, OSError) as error:
            raise StepError(f"{subject.name}: {error}; see {workspace.log}") from None


def build(subject: Subject, toolchain: Toolchain) -> None:
    with built(subject, toolchain):
        pass


def start_log(workspace: Workspace, name: str) -> None:
    workspace.log = workspace.path.with_suffix(f".{name}.log")
    workspace.log.write_text("")


def show_exposed(subject: Subject, gate: str | None) -> None:
    print(f"\n{subject.name} with planted bugs and no domain:", flush=True)
    requests = {f"an overflow in {parser}": request for parser, request in subject.overflows.items()}
    with built(subject, BAILEY_GUARD, gate=gate) as workspace:
        start_log(workspace, "exposed")
        for bug, request in (requests | {"a wild pointer": subject.false_result}).items():
            trials.try_exposed(subject, workspace, request)
            show(f"{bug} ends the process")


def show_protected(subject: Subject, mechanism: str, toolchain: Toolchain, full: bool, gate: str | None) -> None:
    lines = subject.patches.changed_lines()
    print(f"\n{subject.name} with a domain on {mechanism} ({lines} lines, built as {toolchain.name}):", flush=True)
    os.environ["BAILEY_OPTIONS"] = f"domains={mechanism}"
    try:
        with built(subject, toolchain, full, gate) as workspace:
            start_log(workspace, mechanism)
            show(*trials.endure(subject, workspace))
            if subject.odd_requests:
                requests = subject.odd_requests()
                trials.compare_replies(subject, workspace, requests)
                show(f"{len(requests):,} odd requests got the same replies as with no domain")
            show(f"without the bugs, it passes with no report: {workspace.check()}")
    finally:
        del os.environ["BAILEY_OPTIONS"]


def demonstrate(subjects: list[Subject], full: bool, gate: str | None) -> None:
    # Keys need no guarded build, but can use one, which saves building each server twice.
    mechanisms = {"guard": BAILEY_GUARD} | ({"pkey": BAILEY if full else BAILEY_GUARD} if has_keys() else {})
    print("Fetching, patching and building Debian's sources...", flush=True)
    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(build, subject, toolchain) for toolchain in {*mechanisms.values()} for subject in subjects]
        for job in jobs:
            job.result()
    for subject in subjects:
        show_exposed(subject, gate)
        for mechanism, toolchain in mechanisms.items():
            show_protected(subject, mechanism, toolchain, full, gate)
    if "pkey" not in mechanisms:
        print("\npkey was not tried: it needs protection keys and Linux 6.12.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m examples.domains", description=__doc__.splitlines()[0])
    parser.add_argument("servers", nargs="*", metavar="SERVER", help=f"{', '.join(SUBJECTS)} (default: both)")
    parser.add_argument("--full", action="store_true", help="run all the corpus's checks, and pkey without guards")
    parser.add_argument("--run", choices=GATES, help="run the servers under bailey run, with this gate")
    arguments = parser.parse_args()
    for name in arguments.servers:
        if name not in SUBJECTS:
            parser.error(f"unknown server {name!r} (choose from {', '.join(SUBJECTS)})")
    stop_children_on_interrupt()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        subjects = [SUBJECTS[name] for name in dict.fromkeys(arguments.servers or SUBJECTS)]
        demonstrate(subjects, arguments.full, arguments.run)
    except StepError as error:
        print(f"domains: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
