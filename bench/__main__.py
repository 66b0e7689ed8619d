"""The command line: python3 -m bench."""

import argparse
import json
import os
import platform
import re
import sys
from pathlib import Path

from bench import chart
from bench.commands import commands_for
from bench.sections import SECTIONS, Sections
from corpus.errors import StepError
from corpus.paths import BUILD
from corpus.processes import stop_children_on_interrupt
from corpus.programs import PROGRAMS
from corpus.recipe import Program
from corpus.toolchains import BAILEY, BAILEY_SPLIT, CFI, SAFESTACK, TOOLCHAINS, fingerprint

RESULTS = BUILD / "bench.json"
CHART = BUILD / "performance.svg"
DEFAULT_TOOLCHAINS = [toolchain.name for toolchain in (BAILEY, BAILEY_SPLIT, CFI, SAFESTACK)]


def names_of(section: str) -> tuple[str, str]:
    """`data` selects each section whose name starts with `data-`."""
    return section.partition("-")[0], section


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench", description="Time Bailey, Clang CFI and SafeStack against plain Clang."
    )
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"{', '.join(PROGRAMS)} (default: all)")
    parser.add_argument("--pairs", type=int, default=20, metavar="N", help="pairs of runs for a ratio (default: 20)")
    parser.add_argument(
        "--toolchain",
        action="append",
        choices=TOOLCHAINS,
        help=f"what to compare with plain; may be repeated (default: {', '.join(DEFAULT_TOOLCHAINS)}). "
        "plain itself shows the noise",
    )
    sections = dict.fromkeys(name for section in SECTIONS for name in names_of(section))
    parser.add_argument("--only", action="append", choices=sections, help="a section to run; may be repeated")
    parser.add_argument(
        "--command", action="store_true", help="time nothing: build each workload and print its command, to profile"
    )
    arguments = parser.parse_args()
    for name in arguments.programs:
        if name not in PROGRAMS:
            parser.error(f"unknown program {name!r} (choose from {', '.join(PROGRAMS)})")
    if arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model.group(1) if model else platform.machine()
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, Linux {platform.release()}"


def measure(arguments: argparse.Namespace, programs: list[Program]) -> int:
    """Print the tables. A missed target is a result; a program that Bailey breaks is a failure."""
    names = list(dict.fromkeys(arguments.toolchain or DEFAULT_TOOLCHAINS))
    for name in names:
        fingerprint(TOOLCHAINS[name])  # A missing compiler should not take minutes to notice.
    sections = Sections(programs, [TOOLCHAINS[name] for name in names], arguments.pairs)
    machine = describe_machine()
    print(f"{machine}. Each cell is a median of pairs, with its 95% bootstrap interval.\n", flush=True)

    tables = {}
    for name, section in SECTIONS.items():
        wanted = not arguments.only or any(alias in arguments.only for alias in names_of(name))
        if wanted and (table := section(sections)).rows:
            tables[name] = table
            print(table.markdown(names), flush=True)

    results = {name: table.as_json() for name, table in tables.items()}
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps({"machine": machine, "pairs": arguments.pairs, "sections": results}, indent=1) + "\n")
    rows = [row for table in tables.values() for row in table.rows]
    verdicts = [verdict for row in rows for verdict in row.verdicts().values()]
    held = sum(verdict.startswith("holds") for verdict in verdicts)
    print(f"{held} of {len(verdicts)} targets hold. Every pair's value is in build/{RESULTS.name}.")
    if "runtime" in tables and any(row.estimates for row in tables["runtime"].rows):
        chart.draw(tables["runtime"], names, CHART)
        print(f"The chart of run times is build/{CHART.name}.")
    return 1 if any(TOOLCHAINS[name].hardened for row in rows for name in row.failures) else 0


def main() -> int:
    arguments = parse_arguments()
    stop_children_on_interrupt()
    programs = [PROGRAMS[name] for name in dict.fromkeys(arguments.programs or PROGRAMS)]
    try:
        if not arguments.command:
            return measure(arguments, programs)
        for name in arguments.toolchain or [BAILEY.name]:
            for program in programs:
                print("\n".join(commands_for(program, TOOLCHAINS[name])))
    except StepError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
