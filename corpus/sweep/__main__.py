"""The command line: python3 -m corpus.sweep."""

import argparse
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from corpus.errors import StepError
from corpus.processes import stop_children_on_interrupt
from corpus.sweep.building import sweep
from corpus.sweep.results import Outcome, Result, folder_of, stored, table
from corpus.sweep.roots import make_base

CHOSEN = Path(__file__).with_name("packages.txt")


def package_name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not the name of a Debian source package")
    return text


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m corpus.sweep",
        description="Build Debian source packages by their own rules under bailey build, and run their tests.",
    )
    parser.add_argument("packages", nargs="*", type=package_name, metavar="PACKAGE", help=f"default: {CHOSEN.name}")
    parser.add_argument("--again", action="store_true", help="also build those that have passed before")
    parser.add_argument("--require-pass", action="store_true", help="fail even if plain Clang fails too")
    parser.add_argument("--jobs", type=positive, default=2, metavar="N", help="packages at once (default: 2)")
    parser.add_argument("--minutes", type=positive, default=60, metavar="N", help="limit for a build (default: 60)")
    parser.add_argument("--keep", action="store_true", help="keep each package's scratch root, to look into")
    parser.add_argument("--table", action="store_true", help="print the stored results in Markdown; build nothing")
    return parser.parse_args()


def say(line: str) -> None:
    """In one write, so that the lines of two threads do not mix."""
    print(f"{line}\n", end="", flush=True)


def attempt(package: str, arguments: argparse.Namespace) -> tuple[Result | None, str]:
    started = time.monotonic()
    say(f"{'':9} {package:<24} started; logs are in {folder_of(package)}")
    try:
        result = sweep(package, arguments.minutes * 60, arguments.keep)
    except StepError as error:
        return None, f"{package:<24} not tried: {error}"
    result.store()
    return result, f"{package:<24} {time.monotonic() - started:4.0f} s  {result.summary()}"


def main() -> int:
    arguments = parse_arguments()
    packages = list(dict.fromkeys(arguments.packages or re.findall(r"(?m)^[^#\s]+", CHOSEN.read_text())))
    earlier = {package: result for package in packages if (result := stored(package))}
    if arguments.table:
        print(table(list(earlier.values())))
        return 0
    settled = {name: old for name, old in earlier.items() if old.outcome != Outcome.FAILED and not arguments.again}
    outcomes = Counter(str(result.outcome) for result in settled.values())
    if settled:
        print(f"resuming: {len(settled)} of {len(packages)} have a result already")
    stop_children_on_interrupt()
    make_base()
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        futures = [pool.submit(attempt, package, arguments) for package in packages if package not in settled]
        for future in as_completed(futures):
            result, text = future.result()
            outcomes[result.outcome if result else "not tried"] += 1
            say(f"{f'[{outcomes.total()}/{len(packages)}]':9} {text}")
    finally:
        pool.shutdown(cancel_futures=True)
    print("; ".join(f"{outcome}: {count}" for outcome, count in outcomes.items()))
    excused = 0 if arguments.require_pass else outcomes[Outcome.FAILED_WITH_CLANG]
    return 0 if outcomes[Outcome.PASSED] + excused == len(packages) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except StepError as error:
        sys.exit(f"sweep: {error}")
