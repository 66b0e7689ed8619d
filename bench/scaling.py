"""Whether time and memory grow in proportion to the number of slots, threads and fibers, and not at all with churn."""

from collections.abc import Sequence

from bench.pairing import Comparison, Trial, compare
from bench.tables import Row, Table, Target, row_of
from bench.trials import announce, command_trial, native
from corpus.toolchains import BAILEY, PLAIN, Toolchain

# Linear growth would be 1. The allowance is for caches, which hold more of the smaller run.
GROWTH = Target(BAILEY.name, 1.25)
FACTOR = 10
# What is counted, the program and its first arguments, and the smaller count.
LOADS = (
    ("live slots", ("live_slots",), 200_000),
    ("threads", ("stacks", "threads"), 200),
    ("fibers", ("stacks", "fibers"), 2_000),
    ("rounds of churn", ("stacks", "churn"), 1_000),
)


def growth(toolchains: Sequence[Toolchain], pairs: int) -> Table:
    def measure(label: str, command: Sequence[str], count: int) -> Comparison:
        announce(f"{count:,} {label}")

        def prepare(toolchain: Toolchain) -> Trial:
            return command_trial([native(command[0], toolchain, "-pthread"), *command[1:], str(count)], toolchain)

        return compare(prepare, toolchains, pairs, prepare(PLAIN))

    rows = []
    for label, command, count in LOADS:
        small, large = (measure(label, command, each) for each in (count, FACTOR * count))
        for what, metric, unit in (("time", "cpu_s", "{:.3f} s"), ("memory", "peak_mib", "{:.1f} MiB")):
            row = row_of(f"{FACTOR * count:,} {label}: {what}", large, metric, unit, None)
            failures = dict.fromkeys(small.failures | large.failures, "incomplete")
            series = {
                name: [
                    [
                        after / before
                        for before, after in zip(small.ratios(name, metric), large.ratios(name, metric), strict=True)
                    ]
                ]
                for name in large.pairs
                if name not in failures
            }
            rows += [row, Row(f"**Growth of {what}, {label}**", "", series, failures, GROWTH)]
    explanation = (
        f"CPU time and peak memory over plain's, in loops that do little else, {pairs} pairs. "
        "Growth is that ratio over the one at a tenth of the count: 1 means that it grows as plain's does."
    )
    return Table("Scaling", explanation, rows)
