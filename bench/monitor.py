"""The costs of `bailey run`, with the monitor on a core of its own and on the program's."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from bench.launching import LOAD_CORE, MEASURED_CORE, Launch, cpu_seconds, split_statistics
from bench.pairing import Comparison, Trial, compare
from bench.servers import SERVERS, load, server_trial, serving
from bench.tables import Row, Table, Target, mean_of, row_of
from bench.trials import announce, built, capture, command_trial, native, workload_trial
from corpus.errors import StepError
from corpus.programs import PROGRAMS
from corpus.recipe import Program
from corpus.toolchains import BAILEY, PLAIN, Toolchain

UNMONITORED, TWO_CORES, ONE_CORE = "no monitor", "two cores", "one core"
# A load generator shares the program's core, in the baseline too.
LAUNCHES = {
    UNMONITORED: Launch(load_core=MEASURED_CORE),
    TWO_CORES: Launch(LOAD_CORE, load_core=MEASURED_CORE),
    ONE_CORE: Launch(MEASURED_CORE, load_core=MEASURED_CORE),
}

RUN_TIME = Target(TWO_CORES, 1.25)
NGINX_THROUGHPUT = Target(TWO_CORES, 0.79, at_least=True)
MILLIONS_OF_EVENTS = Target(TWO_CORES, 200, at_least=True)
IDLE_PERCENT = Target(TWO_CORES, 1)
HELD_CALL_GROWTH = Target(TWO_CORES, 2)

IDLE_SECONDS = 1
IDLE_THREADS = 5000


def compare_launches(label: str, prepare: Callable[[Toolchain, Launch], Trial], pairs: int) -> Comparison:
    announce(f"{label} under bailey run")
    columns = [replace(BAILEY, name=name) for name in LAUNCHES]
    baseline = prepare(PLAIN, LAUNCHES[UNMONITORED])
    comparison = compare(lambda column: prepare(BAILEY, LAUNCHES[column.name]), columns, pairs, baseline)
    if comparison.failures:
        raise StepError("; ".join(f"{label}, {name}: {reason}" for name, reason in comparison.failures.items()))
    return comparison


def run_time(programs: Sequence[Program], pairs: int) -> Table:
    def row(program: Program) -> Row:
        comparison = compare_launches(program.name, lambda *how: workload_trial(program, *how), pairs)
        events, seconds = (median(comparison.values(TWO_CORES, metric)) for metric in ("events", "monitor_cpu_s"))
        label = f"{program.name} ({events / 1e6:.1f} M events, monitor {seconds * 1000:.0f} ms)"
        return row_of(label, comparison, "wall_ms", "{:.0f} ms", None)

    rows = [row(program) for program in programs if program.workload]
    if len(rows) == sum(bool(program.workload) for program in PROGRAMS.values()):
        rows.append(mean_of("Geometric mean", rows, RUN_TIME))
    explanation = (
        f"Wall time over plain's, with the launcher's start-up, {pairs} pairs. "
        "The monitor's CPU time is that on two cores, and includes its spinning."
    )
    return Table("Run time under the monitor", explanation, rows, columns=list(LAUNCHES))


def servers(programs: Sequence[Program], pairs: int) -> Table:
    def rows(program: Program) -> list[Row]:
        def prepare(toolchain: Toolchain, launch: Launch) -> Trial:
            return server_trial(built(program, toolchain), launch=launch)

        comparison = compare_launches(program.name, prepare, pairs)
        busy = median(comparison.values(TWO_CORES, "monitor_busy"))
        target = NGINX_THROUGHPUT if program.name == "nginx" else None
        return [
            row_of(
                f"{program.name}, requests (monitor {busy:.0%} busy)", comparison, "requests_per_s", "{:,.0f}/s", target
            ),
            row_of(f"{program.name}, its CPU time a request", comparison, "request_cpu_us", "{:.1f} µs", None),
        ]

    explanation = f"Over plain's, {pairs} pairs. The server and the load share core {MEASURED_CORE} in every column."
    found = [row for program in programs if program.name in SERVERS for row in rows(program)]
    return Table("Servers under the monitor", explanation, found, columns=list(LAUNCHES))


def event_rate(launch: Launch) -> float:
    metrics = command_trial([native("events", BAILEY)], BAILEY, launch=launch)().metrics
    return metrics["events"] / metrics["wall_ms"] / 1000


def idle_share(launch: Launch) -> float:
    """Straight after a load, so that the time in which the monitor falls asleep counts."""
    with serving(built(PROGRAMS["nginx"], BAILEY).path / SERVERS["nginx"].binary, "nginx", launch) as (process, port):
        load("nginx", process, port, launch)
        monitor = launch.processes(process.pid)[1]
        assert monitor
        before = cpu_seconds(monitor)
        time.sleep(IDLE_SECONDS)
        return (cpu_seconds(monitor) - before) / IDLE_SECONDS * 100


def log(runs: int) -> Table:
    def row(label: str, measure: Callable[[Launch], float], target: Target) -> Row:
        announce(label)
        series = {name: [[measure(LAUNCHES[name]) for _ in range(runs)]] for name in (TWO_CORES, ONE_CORE)}
        return Row(label, "", series, {}, target)

    rows = [
        row("Millions of events a second, logged and judged", event_rate, MILLIONS_OF_EVENTS),
        row("Percent of a core, beside an idle nginx", idle_share, IDLE_PERCENT),
    ]
    return Table("The monitor itself", f"Medians of {runs} runs.", rows, baseline="", columns=[TWO_CORES, ONE_CORE])


def held_calls(pairs: int) -> Table:
    def microseconds(launch: Launch, idle_threads: int) -> float:
        output = capture(launch.command((native("held_calls"), str(idle_threads))))
        return float(split_statistics(output)[0])

    announce("held calls")
    times = {
        name: [(microseconds(LAUNCHES[name], 0), microseconds(LAUNCHES[name], IDLE_THREADS)) for _ in range(pairs)]
        for name in (TWO_CORES, ONE_CORE)
    }
    costs = {name: [[alone for alone, _ in found]] for name, found in times.items()}
    growth = {name: [[beside / alone for alone, beside in found]] for name, found in times.items()}
    rows = [
        Row("Microseconds, with one thread", "", costs, {}),
        Row(f"Beside {IDLE_THREADS:,} sleeping threads, over that", "", growth, {}, HELD_CALL_GROWTH),
    ]
    return Table("A held call", f"Mean wall time of a call, {pairs} pairs.", rows, baseline="", columns=list(times))
