"""The throughput of the servers of examples/domains, whose parsers run in a domain."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from bench.pairing import Trial, compare
from bench.servers import server_trial
from bench.tables import Row, Table, Target, row_of
from bench.trials import announce, built
from corpus.errors import StepError
from corpus.programs import PROGRAMS
from corpus.recipe import Program
from corpus.toolchains import BAILEY, BAILEY_GUARD, PLAIN, Toolchain
from examples.domains.mechanisms import has_keys
from examples.domains.servers import SUBJECTS

PATCHED, UNPATCHED = "with a domain", "unpatched"
THROUGHPUT = Target(PATCHED, 0.93, at_least=True)

# A domain takes guard where the program was built with it, and otherwise keys.
MECHANISMS = {"guard": BAILEY_GUARD, "pkey": BAILEY}


def row(server: str, mechanism: str, pairs: int) -> Row:
    label = f"{server} on {mechanism}"
    announce(label)
    toolchain = MECHANISMS[mechanism]
    programs = {PATCHED: SUBJECTS[server].program, UNPATCHED: PROGRAMS[server]}

    def prepare(column: Toolchain) -> Trial:
        return server_trial(built(programs[column.name], toolchain), server)

    columns = [replace(toolchain, name=name) for name in programs]
    comparison = compare(prepare, columns, pairs, server_trial(built(PROGRAMS[server], PLAIN)))
    if comparison.failures:
        raise StepError("; ".join(f"{label}, {name}: {reason}" for name, reason in comparison.failures.items()))
    result = row_of(label, comparison, "requests_per_s", "{:,.0f}/s", THROUGHPUT)
    result.plain += f", {median(comparison.baseline_values('busy')):.0%} busy"
    return result


def throughput(programs: Sequence[Program], pairs: int) -> Table:
    mechanisms = list(MECHANISMS) if has_keys() else ["guard"]
    servers = [program.name for program in programs if program.name in SUBJECTS]
    explanation = (
        f"Requests a second over plain's, {pairs} pairs; higher is better. "
        f"Both columns are built as {BAILEY_GUARD.name} for guard, and as {BAILEY.name} for pkey."
    )
    if not has_keys():
        explanation += " This machine cannot run pkey."
    rows = [row(server, mechanism, pairs) for server in servers for mechanism in mechanisms]
    return Table("Servers with domains", explanation, rows, columns=[PATCHED, UNPATCHED])
