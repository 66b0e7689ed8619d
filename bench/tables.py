"""Results as Markdown and JSON, judged against their targets."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

from bench.estimates import Estimate, estimate
from bench.pairing import Comparison


@dataclass(frozen=True)
class Target:
    toolchain: str
    limit: float
    at_least: bool = False

    def verdict(self, found: Estimate) -> str:
        def meets(value: float) -> bool:
            return value >= self.limit if self.at_least else value <= self.limit

        verdict = "holds" if meets(found.value) else "MISSED"
        return verdict if meets(found.low) == meets(found.high) else f"{verdict}, within noise"

    def __str__(self) -> str:
        return f"{self.toolchain} {'≥' if self.at_least else '≤'} {self.limit:.2f}"


@dataclass
class Row:
    label: str
    plain: str
    """The baseline's own figure."""
    series: dict[str, list[list[float]]]
    """For each toolchain, one series of per-pair values; in a mean, one for each program."""
    failures: dict[str, str]
    target: Target | None = None
    second_target: Target | None = None
    estimates: dict[str, Estimate] = field(init=False)

    def __post_init__(self) -> None:
        self.estimates = {name: estimate(*series) for name, series in self.series.items()}

    def verdicts(self) -> dict[str, str]:
        """By target, for those whose toolchain was tried."""
        return {
            str(target): target.verdict(self.estimates[target.toolchain])
            if target.toolchain in self.estimates
            else "MISSED"
            for target in (self.target, self.second_target)
            if target and target.toolchain in self.estimates | self.failures
        }

    def cell(self, name: str) -> str:
        if found := self.estimates.get(name):
            return f"{found.value:.3f} ({found.low:.2f} to {found.high:.2f})"
        return self.failures[name].partition(":")[0]


def row_of(
    label: str,
    comparison: Comparison,
    metric: str,
    unit: str,
    target: Target | None,
    relate: Callable[[Comparison, str, str], list[float]] = Comparison.ratios,
) -> Row:
    baseline = comparison.baseline_values(metric)
    plain = unit.format(estimate(baseline).value) if baseline else ""
    series = {name: [relate(comparison, name, metric)] for name in comparison.pairs}
    return Row(label, plain, series, comparison.failures, target)


def mean_of(label: str, rows: Sequence[Row], *targets: Target | None) -> Row:
    """A toolchain that lacks a program gets no mean: one over the rest would not compare with the others'."""
    failures = {name: "incomplete" for row in rows for name in row.failures}
    series = {name: [row.series[name][0] for row in rows] for name in rows[0].series if name not in failures}
    return Row(f"**{label}**", "", series, failures, *targets)


@dataclass
class Table:
    title: str
    explanation: str
    rows: list[Row]
    baseline: str = "plain"
    columns: Sequence[str] = ()
    """Set by a table that compares its own toolchains, whichever were asked for."""
    causes: dict[str, float] = field(default_factory=dict)
    """For a breakdown, what each cause adds to the last row's ratio. Together they are all that it has over 1."""

    def markdown(self, asked_for: Sequence[str]) -> str:
        toolchains = self.columns or asked_for
        grid = [["", self.baseline, *toolchains, "Target"], ["---"] * (len(toolchains) + 3)]
        for row in self.rows:
            verdict = "; ".join(f"{target}: {verdict}" for target, verdict in row.verdicts().items())
            grid.append([row.label, row.plain, *map(row.cell, toolchains), verdict])
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["| " + " | ".join(map(str.ljust, cells, widths)) + " |" for cells in grid]
        notes = [
            f"- {row.label}, {name} {reason}"
            for row in self.rows
            for name, reason in row.failures.items()
            if ":" in reason
        ]
        blocks = [f"## {self.title}", self.explanation, "\n".join(lines), "\n".join(notes), self._points()]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def _points(self) -> str:
        if not self.causes:
            return ""
        causes = self.causes | {"**All**": sum(self.causes.values())}
        lines = [f"| {cause} | {100 * share:.1f} |" for cause, share in causes.items()]
        return "\n".join(["| Cause | Points |", "| --- | --- |", *lines])

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"rows": [asdict(row) | {"verdicts": row.verdicts()} for row in self.rows]}
