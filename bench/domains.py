"""The cost of calling a domain and of rolling it back, beside that of surviving a fault with a process."""

from statistics import median

from bench.self_timed import METRIC, operations
from bench.tables import Row, Table, Target
from bench.trials import announce, native
from corpus.errors import StepError
from corpus.toolchains import BAILEY, BAILEY_GUARD

MECHANISMS = {"guard": BAILEY_GUARD, "pkey": BAILEY}

# In nanoseconds. Under pkey, a stray write arrives as a signal.
TARGETS = {
    "empty call": Target(BAILEY.name, 50),
    "rollback after a signal": Target(BAILEY.name, 3500),
    "rollback after a stray write": Target(BAILEY.name, 3500),
    "rollback after a guard check": Target(BAILEY.name, 500),
}


def calls(pairs: int) -> Table:
    rows, absent = [], []
    for mechanism, toolchain in MECHANISMS.items():
        announce(f"domains on {mechanism}")
        command = ("env", f"BAILEY_OPTIONS=domains={mechanism}", native("domains", toolchain), native("startup"))
        try:
            measured = operations(command, toolchain, pairs)
        except StepError as error:
            if not str(error).startswith(f"bailey: domains={mechanism} needs"):
                raise
            absent.append(mechanism)
            continue
        for name, comparison in measured.items():
            fork = f"{median(comparison.baseline_values(METRIC)):,.0f} ns"
            times = comparison.values(toolchain.name, METRIC)
            rows.append(Row(f"{mechanism}: {name}", fork, {BAILEY.name: [times]}, {}, TARGETS.get(name)))
    explanation = (
        f"Nanoseconds for each operation, beside those of `fork` and `waitpid`, {pairs} pairs. "
        "A restart also runs an empty program that was built without Bailey."
    )
    if absent:
        explanation += f" This machine cannot run {' or '.join(absent)}."
    return Table("Domains", explanation, rows, "fork and wait", [BAILEY.name])
