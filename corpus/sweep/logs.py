"""What a build's log says."""

import re
from pathlib import Path

STEP = re.compile(r"(?m)^   (?:debian/rules )?((?:override_|execute_\w+?_)?dh_\w+)")
TEST_TOTALS = [
    r"(?m)^# (?:PASS|XFAIL): +(\d+)$",  # Automake
    r"(?m)^Ok: +(\d+) *$",  # Meson
    r"(?m)^100% tests passed, 0 tests failed out of (\d+)$",  # CTest
    r"(?m)^(?:All )?(\d+) tests (?:were successful|passed|behaved as expected)",  # Autotest, and Automake's serial mode
    r"(?m)^Files=\d+, Tests=(\d+),",  # Perl's harness
    r"(?m)^\[  PASSED  \] (\d+) tests?\.$",  # GoogleTest
    r"(?m)^(\d+) (?:tests|runs), \d+ assertions, 0 failures",  # Minitest
    r"(?m)^(\d+)/\d+ passed \(0 failed\)$",  # Kyua
]
SIGN_OF_A_TEST = re.compile(r"(?im)(?<!# )\b(ok|pass(ed)?|success(ful)?|running test)\b(?![-./])")


def read(log: Path) -> str:
    return log.read_text(errors="replace")


def failed_step(text: str) -> str:
    steps = STEP.findall(text)
    return steps[-1] if steps else "the build"


def tests_run(text: str) -> str:
    """The total of the first harness that is known, which may count a whole program as one test. Empty if none ran."""
    if total := next(filter(None, (sum(map(int, re.findall(pattern, text))) for pattern in TEST_TOTALS)), 0):
        return f"{total:,}"
    steps = STEP.split(text)
    testing = "".join(output for step, output in zip(steps[1::2], steps[2::2], strict=True) if "auto_test" in step)
    return "own harness" if SIGN_OF_A_TEST.search(testing) else ""


def changed_symbols(text: str) -> str | None:
    """A library must still export its C interface, and nothing of Bailey's."""
    changes = re.findall(r"(?m)^\+(?:#MISSING: \S+# (?!\()(?!_Z)| (?=\S*bailey))(\S+)@", text)
    return f"a library's symbol {changes[0]} came or went" if changes else None
