"""What became of each package. A result is stored as soon as it is known, so that a sweep can resume."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from corpus.sweep import logs
from corpus.sweep.roots import HOME


class Outcome(StrEnum):
    PASSED = "passes"
    FAILED = "FAILS"
    FAILED_WITH_CLANG = "fails with plain Clang too"


@dataclass
class Result:
    package: str
    version: str
    outcome: Outcome
    detail: str = ""
    is_cxx: bool = False
    exact_checks: int = 0
    relaxed_checks: int = 0

    @property
    def tests(self) -> str:
        return logs.tests_run(logs.read(folder_of(self.package) / "bailey.log")) or "none seen"

    @property
    def exact_share(self) -> str:
        checks = self.exact_checks + self.relaxed_checks
        return f"{100 * self.exact_checks // checks}% of {checks:,}" if checks else "no checks"

    def summary(self) -> str:
        if self.outcome != Outcome.PASSED:
            return f"{self.outcome}: {self.detail}"
        return f"{self.outcome}; tests: {self.tests}; exact: {self.exact_share}"

    def store(self) -> None:
        partial = folder_of(self.package) / "result.partial"
        partial.write_text(json.dumps(asdict(self), indent=2))
        partial.rename(partial.with_suffix(".json"))


def folder_of(package: str) -> Path:
    return HOME / "results" / package


def stored(package: str) -> Result | None:
    path = folder_of(package) / "result.json"
    return Result(**json.loads(path.read_text())) if path.is_file() else None


def table(results: list[Result]) -> str:
    rows = ["| Package | Result | Tests | Exact checks |", "|---|---|---|---|"]
    for result in results:
        name = f"{result.package}{' (C++)' if result.is_cxx else ''}"
        figures = f"{result.tests} | {result.exact_share}" if result.outcome == Outcome.PASSED else "|"
        rows.append(f"| {name} | {result.outcome} | {figures} |")
    return "\n".join(rows)
