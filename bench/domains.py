"""The cost of calling a domain and of rolling it back, beside that of surviving a fault with a process;
and that of real libraries in one.
"""

from collections.abc import Sequence
from statistics import median

from bench.self_timed import METRIC, operations
from bench.tables import Row, Table, Target, row_of
from bench.trials import announce, native
from corpus.errors import StepError
from corpus.paths import ROOT
from corpus.toolchains import BAILEY, BAILEY_GUARD
from examples.domains.mechanisms import has_keys

MECHANISMS = {"guard": BAILEY_GUARD, "pkey": BAILEY}

# In nanoseconds. Under pkey, a stray write arrives as a signal.
TARGETS = {
    "empty call": Target(BAILEY.name, 50),
    "rollback after a signal": Target(BAILEY.name, 3500),
    "rollback after a stray write": Target(BAILEY.name, 3500),
    "rollback after a guard check": Target(BAILEY.name, 500),
    "rollback that clears a heap of 4 KiB": Target(BAILEY.name, 5000),
}
PARSE = Target(BAILEY.name, 1.10)
OPENSSL = ROOT / "examples/domains/openssl"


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


def on_keys(title: str, explanation: str, program: Sequence[str], pairs: int, target: Target | None) -> Table:
    """`program` is the name of a native one, and then its flags."""
    if not has_keys():
        return Table(title, "This machine cannot run pkey.", [])
    announce(title)
    measured = operations((native(program[0], BAILEY, *program[1:]),), BAILEY, pairs)
    rows = [row_of(name, comparison, METRIC, "{:,.0f} ns", target) for name, comparison in measured.items()]
    return Table(title, f"{explanation}, on keys, {pairs} pairs.", rows, "outside", [BAILEY.name])


def libraries(pairs: int) -> Table:
    explanation = "Time to parse twelve inputs of 4 to 6 KiB in a domain, over the same program's outside"
    return on_keys("Libraries in domains", explanation, ("library_calls",), pairs, PARSE)


def cipher(pairs: int) -> Table:
    explanation = "Time of one update of AES-256-GCM in a sealed context, over an ordinary context's"
    program = ("sealed_cipher", f"{OPENSSL}/sealed_evp.c", f"-Wl,@{OPENSSL}/sealed_evp.flags", "-lcrypto")
    return on_keys("OpenSSL in a sealed domain", explanation, program, pairs, None)
