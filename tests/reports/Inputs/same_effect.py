"""same_effect.py SCRATCH SOURCE COMPILER [FLAG...] [-- LAUNCHER...]

Gives each list of the source's `// LIST:` lines to the compiler, and to a build with no list through ignore=. Every
scenario must end alike both ways, under every fault. The line also names the scenarios that the list lets through
after a swap; it must let no other through, and none at all after a fault that the entry check stops.
"""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

FAULTS = ("none", "swap", "middle")
scratch, source, *rest = sys.argv[1:]
compiler, launcher = (rest[: rest.index("--")], rest[rest.index("--") + 1 :]) if "--" in rest else (rest, [])
text = Path(source).read_text()
scenarios = re.findall(r"^SCENARIO\((\w+)\)", text, re.MULTILINE)
Outcomes = dict[tuple[str, str], tuple[int, str]]


def build(suffix: str, *flags: str) -> str:
    subprocess.run([*compiler, *flags, source, "-o", scratch + suffix], check=True)
    return scratch + suffix


def outcomes(program: str, options: str = "") -> Outcomes:
    """Each scenario runs in a child of its own, after which the program prints a line with its status."""
    environment = os.environ | {"BAILEY_OPTIONS": options}
    output = subprocess.run([*launcher, program], env=environment, capture_output=True, text=True, timeout=300).stdout
    found = re.findall(r"(.*?)^ended (\w+) (\w+) (\d+)\n", output, re.MULTILINE | re.DOTALL)
    assert len(found) == len(scenarios) * len(FAULTS), output
    return {(scenario, fault): (int(status), printed) for printed, scenario, fault, status in found}


def check(entries: str, expected: set[str]) -> None:
    path = Path(scratch + ".list")
    path.write_text(entries.replace(" ", "\n"))
    compiled = outcomes(build(".listed", f"-fbailey-ignore={path}")) if entries else outcomes(unlisted)
    at_run_time = outcomes(unlisted, f"ignore={path}")
    differences = {case: (compiled[case], found) for case, found in at_run_time.items() if found != compiled[case]}
    assert not differences, f"{entries}: compiled and at run time: {differences}"
    for (scenario, fault), (status, printed) in at_run_time.items():
        passes = fault == "none" or (fault == "swap" and scenario in expected)
        assert status == (0 if passes else signal.SIGABRT), f"{entries}: {scenario} {fault}: status {status}"
        assert ("diverted" in printed) == (passes and fault == "swap"), f"{entries}: {scenario} {fault}: {printed}"


unlisted = build(".unlisted")
check("", set())
lists = re.findall(r"^// LIST: (.*?) =>(.*(?:\n//   .*)*)", text, re.MULTILINE)
assert lists
for entries, names in lists:
    check(entries, set(re.findall(r"\w+", names)))
