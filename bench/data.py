"""The cost of checked data. Each baseline is hardened too, so that only the annotation differs."""

from statistics import median

from bench.pairing import Comparison, Trial, compare
from bench.self_timed import METRIC, operations
from bench.servers import REDIS_WITH_PASSWORD, server_trial
from bench.tables import Table, Target, row_of
from bench.trials import announce, built, native
from corpus.programs import redis
from corpus.toolchains import BAILEY, Toolchain
from examples.checked_auth.program import CHECKED_REDIS

ACCESS_NS = dict.fromkeys(("load", "store"), Target(BAILEY.name, 3.0))
THROUGHPUT = Target(BAILEY.name, 0.97, at_least=True)


def access(pairs: int) -> Table:
    announce("checked scalars")
    rows = [
        row_of(name, comparison, METRIC, "{:.2f} ns", ACCESS_NS.get(name.split()[0]), Comparison.differences)
        for name, comparison in operations([native("checked_access", BAILEY)], BAILEY, pairs).items()
    ]
    explanation = f"Nanoseconds more than the same operation on an unannotated field, both in cache, {pairs} pairs."
    return Table("Checked scalars", explanation, rows, "unannotated", [BAILEY.name])


def server(pairs: int) -> Table:
    def annotated(toolchain: Toolchain) -> Trial:
        return server_trial(built(CHECKED_REDIS, toolchain), REDIS_WITH_PASSWORD)

    announce(CHECKED_REDIS.name)
    comparison = compare(annotated, [BAILEY], pairs, server_trial(built(redis.PROGRAM, BAILEY), REDIS_WITH_PASSWORD))
    row = row_of("redis", comparison, "requests_per_s", "{:,.0f}/s", THROUGHPUT)
    if comparison.pairs:
        row.plain += f", {median(comparison.baseline_values('busy')):.0%} busy"
    explanation = (
        f"Requests a second of examples/checked_auth over the hardened server without its patch, {pairs} pairs; "
        "higher is better. Both ask for a password."
    )
    return Table("Checked authentication state", explanation, [row], "unannotated", [BAILEY.name])


def containers(pairs: int) -> Table:
    announce("checked containers")
    rows = [
        row_of(f"`{name}`", comparison, METRIC, "{:.1f} ns", None)
        for name, comparison in operations([native("containers", BAILEY, "-std=c++17")], BAILEY, pairs).items()
    ]
    explanation = f"Time of `bailey::checked<T>` over that of `T`, in one hardened program, {pairs} pairs."
    return Table("Checked containers", explanation, rows, "standard", [BAILEY.name])
