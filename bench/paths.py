"""The costs of `bailey run --paths`, on Debian's own binaries."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.daemons import daemon_trial
from bench.launching import ALONE, MEASURED_CORE, Launch
from bench.pairing import Comparison, Sample, Trial, compare
from bench.servers import binary_trial
from bench.tables import Row, Table, Target, mean_of, row_of
from bench.trials import announce, command_trial
from corpus.debian import packages, stores, tools, web
from corpus.debian.subjects import DAEMONS, SUBJECTS
from corpus.errors import StepError
from corpus.paths import BUILD
from corpus.processes import Command
from corpus.toolchains import PLAIN

CHECKED = "paths"
CACHE = packages.HOME / "bench-cache"
# A held call is quickest when the monitor need not wake another core.
LAUNCH = Launch(MEASURED_CORE, ("--paths",))

THROUGHPUT = Target(CHECKED, 0.916, at_least=True)
RUN_TIME = Target(CHECKED, 1.35)
FIRST_START_MS = Target(CHECKED, 2000)
CACHED_START_MS = Target(CHECKED, 50)
COMPILE_MS = Target(CHECKED, 200)
MONITOR_MIB = Target(CHECKED, 74e6 / 2**20)

SERVERS = {"nginx": web.NGINX, "lighttpd": web.LIGHTTPD, "memcached": stores.MEMCACHED, "redis": stores.REDIS}
PAPERS_SERVERS = ("nginx", "lighttpd", *DAEMONS)
WORKLOADS = {
    "lua5.4": tools.lua_command(),
    "sqlite3": tools.sqlite_command(2),
    "python3": tools.python_command("compute.py", 20),
    "bash": tools.bash_command("compute.bash", 8),
}


@contextmanager
def debian_binaries() -> Iterator[None]:
    packages.fetch([package for subject in SUBJECTS.values() for package in subject.packages])
    before = dict(os.environ)
    os.environ.update(packages.environment(), XDG_CACHE_HOME=str(CACHE))
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def checked(command: Command, *options: str) -> Command:
    """Without `--stats`, whose counting of targets would be timed too."""
    return (BUILD / "bin" / "bailey", "run", "--paths", *options, "--", *command)


def compare_with(label: str, alone: Trial, trial: Trial, pairs: int) -> Comparison:
    announce(f"{label} under bailey run --paths")
    comparison = compare(lambda _column: trial, [replace(PLAIN, name=CHECKED)], pairs, alone)
    if comparison.failures:
        raise StepError(f"{label}: {comparison.failures[CHECKED]}")
    return comparison


def compare_server(name: str, pairs: int) -> Comparison:
    alone, trial = (binary_trial(SERVERS[name], name, launch) for launch in (ALONE, LAUNCH))
    return compare_with(name, alone, trial, pairs)


def compare_daemon(name: str, pairs: int) -> Comparison:
    with daemon_trial(DAEMONS[name], "alone", tuple) as alone, daemon_trial(DAEMONS[name], CHECKED, checked) as trial:
        return compare_with(name, alone, trial, pairs)


def table(title: str, explanation: str, rows: list[Row]) -> Table:
    return Table(title, explanation, rows, baseline="alone", columns=[CHECKED])


@debian_binaries()
def servers(pairs: int) -> Table:
    comparisons = {name: compare_server(name, pairs) for name in SERVERS}
    rows = [row_of(name, found, "requests_per_s", "{:,.0f}/s", None) for name, found in comparisons.items()]
    if os.geteuid() == 0:
        rows += [row_of(name, compare_daemon(name, pairs), "requests_per_s", "{:.1f}/s", None) for name in DAEMONS]
        papers = [row for row in rows if row.label in PAPERS_SERVERS]
        rows.append(mean_of("Geometric mean of the paper's seven", papers, THROUGHPUT))
    else:
        announce(f"nothing for {', '.join(DAEMONS)}, since only root can run them")
    for name, found in comparisons.items():
        rows.append(row_of(f"{name}, its CPU time a request", found, "request_cpu_us", "{:.1f} µs", None))
    explanation = f"Requests a second over the server's alone, {pairs} pairs. The monitor shares the server's core."
    return table("Servers with path checks", explanation, rows)


@debian_binaries()
def run_time(pairs: int) -> Table:
    def row(label: str, command: Command, *options: str) -> Row:
        alone, trial = (command_trial(words, PLAIN) for words in (command, checked(command, *options)))
        return row_of(label, compare_with(label, alone, trial, pairs), "wall_ms", "{:.0f} ms", None)

    rows = [row(name, command) for name, command in WORKLOADS.items()]
    rows.append(mean_of("Geometric mean", rows, RUN_TIME))
    rows.append(row("sqlite3, with libsqlite3 recorded", WORKLOADS["sqlite3"], "--paths-library=libsqlite3"))
    explanation = f"Wall time over the program's alone, on one core and with a cached start, {pairs} pairs."
    return table("Run time with path checks", explanation, rows)


def with_empty_cache(trial: Trial) -> Sample:
    shutil.rmtree(CACHE, ignore_errors=True)
    return trial()


@debian_binaries()
def starts(pairs: int) -> Table:
    def start_row(label: str, command: Command, target: Target, *, is_first: bool = False) -> Row:
        with tempfile.TemporaryDirectory(prefix="bench-") as name:
            folder = Path(name)
            (folder / "nginx.conf").write_text("pid nginx.pid; events {}")
            (folder / "small.c").write_text("int main(void) { return 0; }")
            alone, trial = (command_trial(words, PLAIN, folder, result=None) for words in (command, checked(command)))
            comparison = compare_with(label, alone, partial(with_empty_cache, trial) if is_first else trial, pairs)
        return row_of(f"{label}, ms more", comparison, "wall_ms", "{:.1f} ms", target, Comparison.differences)

    serve = binary_trial(web.NGINX, "nginx", LAUNCH)
    peaks = [with_empty_cache(serve).metrics["monitor_mib"] for _ in range(pairs)]
    nginx = (web.NGINX, "-t", "-p", ".", "-c", "nginx.conf", "-e", "stderr")
    rows = [
        start_row("First `nginx -t`", nginx, FIRST_START_MS, is_first=True),
        start_row("Cached `nginx -t`", nginx, CACHED_START_MS),
        start_row("Cached `gcc -c`", ("gcc", "-c", "small.c"), COMPILE_MS),
        Row("Monitor's peak memory, MiB", "", {CHECKED: [peaks]}, {}, MONITOR_MIB),
    ]
    explanation = f"Medians of {pairs}, on one core. The peak is that of nginx's first start and then a load."
    return table("Starting with path checks", explanation, rows)
