"""The throughput of examples/private_nginx, against nginx as Debian's source has it, with its own TLS and log."""

from statistics import median

from bench.pairing import Trial, compare
from bench.servers import TLS_PAGE_KIB, server_trial, tls_setup
from bench.tables import Row, Table, Target, row_of
from bench.trials import announce, built
from corpus.errors import StepError
from corpus.programs import PROGRAMS
from corpus.toolchains import PLAIN, PRIVATE_ALL, Toolchain
from examples.private_nginx.checks import PROGRAM

THROUGHPUT = Target(PRIVATE_ALL.name, 0.80, at_least=True)


def row(kib: int, pairs: int) -> Row:
    label = f"nginx, {kib} KiB"
    announce(f"{label} in private mode")

    def prepare(toolchain: Toolchain) -> Trial:
        return server_trial(built(PROGRAM, toolchain), tls_setup(kib, is_patched=True))

    baseline = server_trial(built(PROGRAMS["nginx"], PLAIN), tls_setup(kib, is_patched=False))
    comparison = compare(prepare, [PRIVATE_ALL], pairs, baseline)
    if comparison.failures:
        raise StepError(f"{label}: {comparison.failures[PRIVATE_ALL.name]}")
    result = row_of(label, comparison, "requests_per_s", "{:,.0f}/s", THROUGHPUT)
    result.plain += f", {median(comparison.baseline_values('busy')):.0%} busy"
    return result


def throughput(pairs: int) -> Table:
    explanation = (
        f"Requests a second for one file over TLS, with an access log, over those of plain, unpatched nginx, {pairs} "
        "pairs; higher is better."
    )
    rows = [row(kib, pairs) for kib in TLS_PAGE_KIB]
    return Table("nginx in private mode", explanation, rows, columns=[PRIVATE_ALL.name])
