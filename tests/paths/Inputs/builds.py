"""Builds one program with gcc in several ways, strips it, and runs it with and without `bailey run --paths`.

An ordinary program must print the same and succeed. With --problem, the program must print its marker when it runs
alone, and be stopped before that with a report that names the problem.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

BUILDS = {
    "pie": ["-O2", "-fPIE", "-pie"],
    "unoptimised": ["-O0", "-fPIE", "-pie"],
    "fixed": ["-O2", "-fno-pie", "-no-pie"],
    "bound": ["-Os", "-fno-plt", "-fcf-protection", "-fstack-protector-strong", "-D_FORTIFY_SOURCE=2", "-Wl,-z,now"],
    "static": ["-O2", "-static"],
}
MARKER = "diverted"
VIOLATION = 134
SECONDS_ALLOWED = 300

Run = subprocess.CompletedProcess[str]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bailey", required=True)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--problem", help="a pattern for the start of the report, after its kind")
    parser.add_argument("--skip", action="append", default=[], choices=BUILDS, help="a build that does not apply")
    parser.add_argument("--argument", action="append", default=[], help="for the program")
    return parser.parse_args()


def build(source: Path, flags: list[str], program: Path) -> None:
    compiler = "g++" if source.suffix == ".cpp" else "gcc"
    common = ["-s", "-w", "-pthread", "-D_GNU_SOURCE", f"-I{Path(__file__).parent}"]
    subprocess.run([compiler, *common, *flags, source, "-o", program], check=True)


def complaint_about_ordinary(alone: Run, checked: Run) -> str | None:
    if alone.returncode != 0:
        return "it fails without Bailey"
    if (checked.returncode, checked.stdout) != (0, alone.stdout):
        return "it behaves differently under Bailey"
    if not re.search(r"paths checked +[1-9]", checked.stderr) or not re.search(r"violations +0", checked.stderr):
        return "no path was checked, or one was rejected"
    return None


def complaint_about_fault(alone: Run, checked: Run, problem: str) -> str | None:
    if MARKER not in alone.stdout:
        return "the fault has no effect without Bailey"
    if MARKER in checked.stdout or checked.returncode != VIOLATION:
        return "it was not stopped"
    if not re.search(f"^bailey: path: {problem}", checked.stderr, re.MULTILINE):
        return "the report names another problem"
    return None


def main() -> None:
    options = parse_arguments()
    options.scratch.mkdir(parents=True, exist_ok=True)
    environment = {**os.environ, "XDG_CACHE_HOME": str(options.scratch / "cache")}
    for name, flags in BUILDS.items():
        if name in options.skip:
            continue
        program = options.scratch / name
        build(options.source, flags, program)
        alone, checked = (
            subprocess.run(
                [*launcher, program, *options.argument],
                env=environment,
                capture_output=True,
                text=True,
                timeout=SECONDS_ALLOWED,
                check=False,
            )
            for launcher in ([], [options.bailey, "run", "--paths", "--stats", "--wait", "--"])
        )
        if options.problem:
            complaint = complaint_about_fault(alone, checked, options.problem)
        else:
            complaint = complaint_about_ordinary(alone, checked)
        if complaint:
            runs = (f"status {run.returncode}\n{run.stdout}{run.stderr}" for run in (alone, checked))
            sys.exit(f"{program}: {complaint}\n" + "-- alone: {}-- under Bailey: {}".format(*runs))


if __name__ == "__main__":
    main()
