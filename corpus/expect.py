"""Assertions that fail a check with one readable line."""

import re
import time
from collections.abc import Callable

from corpus.errors import StepError


def expect_equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise StepError(f"{what}: expected {expected!r:.100}, found {found!r:.100}")


def expect_match(pattern: str, output: str) -> re.Match[str]:
    """Find a suite's closing line, so that one which stops early with status 0 does not pass."""
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise StepError(f"the output has no line that matches {pattern!r}")
    return match


def expect_soon(what: str, condition: Callable[[], bool], timeout: float = 20) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise StepError(f"waited {timeout:.0f} s for {what}")
        time.sleep(0.005)
