"""What a trial pays for a violation that it has reported already."""

from statistics import median

from bench.self_timed import METRIC, operations
from bench.tables import Row, Table, Target
from bench.trials import announce, native
from corpus.toolchains import BAILEY

# In nanoseconds.
REPEAT = Target(BAILEY.name, 1000)


def violations(pairs: int) -> Table:
    announce("repeated violations")
    command = ("env", "BAILEY_OPTIONS=on_violation=log:report=/dev/null", native("repeats", BAILEY))
    rows = []
    for name, comparison in operations(command, BAILEY, pairs).items():
        sound = f"{median(comparison.baseline_values(METRIC)):,.0f} ns"
        rows.append(Row(name, sound, {BAILEY.name: [comparison.values(BAILEY.name, METRIC)]}, {}, REPEAT))
    explanation = (
        f"Nanoseconds for a violation that has been logged before, in a process with two threads, {pairs} pairs."
    )
    return Table("Repeated violations", explanation, rows, "no violation", [BAILEY.name])
