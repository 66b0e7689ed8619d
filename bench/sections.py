"""The tables of a run, and their targets."""

from collections.abc import Callable, Sequence
from statistics import median

from bench import (
    data,
    default_build,
    domain_servers,
    domains,
    isolation,
    monitor,
    paths,
    private,
    private_ldap,
    private_nginx,
    repeats,
    scaling,
)
from bench.launching import LOAD_CORE, MEASURED_CORE
from bench.pairing import Comparison, Trial, compare
from bench.servers import SERVERS, server_trial
from bench.tables import Row, Table, Target, mean_of, row_of
from bench.trials import (
    announce,
    built,
    command_trial,
    compile_trial,
    native,
    runnable_trial,
    workload_trial,
)
from corpus.errors import StepError
from corpus.programs import PROGRAMS
from corpus.recipe import Program
from corpus.toolchains import BAILEY, BAILEY_SPLIT, PLAIN, Toolchain

EACH_PROGRAM = Target(BAILEY.name, 1.28)
MEANS = (Target(BAILEY.name, 1.10), Target(BAILEY_SPLIT.name, 1.07))
THROUGHPUT = Target(BAILEY.name, 0.95, at_least=True)
PEAK_MEMORY = Target(BAILEY.name, 1.25)
COMPILE_TIME = Target(BAILEY.name, 1.30)
STARTUP_MS = Target(BAILEY.name, 1.0)
EMPTY_STARTUP_MS = Target(BAILEY.name, 0.5)


def program_trial(program: Program, toolchain: Toolchain) -> Trial:
    return workload_trial(program, toolchain) if program.workload else server_trial(built(program, toolchain))


class Sections:
    def __init__(self, programs: Sequence[Program], toolchains: Sequence[Toolchain], pairs: int) -> None:
        self.programs = programs
        self.toolchains = toolchains
        self.pairs = pairs
        self.few_pairs = min(pairs, max(3, pairs // 5))
        self._runs: dict[str, Comparison] = {}

    def run_time(self) -> Table:
        rows = {}
        for program in self.programs:
            if program.workload:
                rows[program.name] = row_of(
                    program.name, self._run(program, self.pairs), "cpu_s", "{:.3f} s", EACH_PROGRAM
                )
        cpu_bound = [program for program in PROGRAMS.values() if program.workload]
        means = [
            mean_of(f"Geometric mean, {label}", [rows[member.name] for member in members], *targets)
            for label, members, targets in (
                ("C", [program for program in cpu_bound if not program.cxx], ()),
                ("C++", [program for program in cpu_bound if program.cxx], ()),
                ("all", cpu_bound, MEANS),
            )
            if all(member.name in rows for member in members)
        ]
        return Table("Run time", f"CPU time over plain's, {self.pairs} pairs.", [*rows.values(), *means])

    def servers(self) -> Table:
        rows = []
        for program in self.programs:
            if program.name in SERVERS:
                comparison = self._run(program, self.pairs)
                row = row_of(program.name, comparison, "requests_per_s", "{:,.0f}/s", THROUGHPUT)
                if comparison.pairs:
                    row.plain += f", {median(comparison.baseline_values('busy')):.0%} busy"
                rows.append(row)
        explanation = (
            f"Requests a second over plain's, {self.pairs} pairs; higher is better. "
            f"The server has core {MEASURED_CORE} and the load core {LOAD_CORE}. "
            "A server that is not close to 100% busy was not the bottleneck."
        )
        return Table("Server throughput", explanation, rows)

    def memory(self) -> Table:
        rows = [
            row_of(program.name, self._run(program, self.few_pairs), "peak_mib", "{:.1f} MiB", PEAK_MEMORY)
            for program in self.programs
        ]
        return Table("Peak memory", "Peak resident size over plain's, in the same workloads.", rows)

    def compile_time(self) -> Table:
        def row(program: Program) -> Row:
            label = f"{program.name} ({program.compile_sample[-1].rpartition('/')[2]})"
            comparison = self._compare(label, lambda toolchain: compile_trial(program, toolchain), self.few_pairs)
            return row_of(label, comparison, "cpu_s", "{:.2f} s", COMPILE_TIME)

        explanation = f"CPU time to turn one file into machine code at -O2, over plain's, {self.few_pairs} pairs."
        return Table("Compile time", explanation, [row(program) for program in self.programs if program.compile_sample])

    def startup(self) -> Table:
        pairs = self.pairs * 5

        def row(label: str, prepare: Callable[[Toolchain], Trial], target: Target = STARTUP_MS) -> Row:
            comparison = self._compare(f"start-up of {label}", prepare, pairs)
            return row_of(label, comparison, "wall_ms", "{:.2f} ms", target, Comparison.differences)

        def program_row(program: Program) -> Row:
            return row(program.name, lambda chosen: runnable_trial(built(program, chosen), program.startup, None))

        rows = [
            row(
                "empty program",
                lambda chosen: command_trial([native("startup", chosen)], chosen, result=None),
                EMPTY_STARTUP_MS,
            )
        ]
        rows += [program_row(program) for program in self.programs if program.startup]
        return Table("Start-up", f"Milliseconds more than plain to start and exit, {pairs} pairs.", rows)

    def _run(self, program: Program, pairs: int) -> Comparison:
        """The memory table reuses the runs that were timed."""
        if program.name not in self._runs:
            self._runs[program.name] = self._compare(program.name, lambda one: program_trial(program, one), pairs)
        return self._runs[program.name]

    def _compare(self, label: str, prepare: Callable[[Toolchain], Trial], pairs: int) -> Comparison:
        announce(label)
        try:
            return compare(prepare, self.toolchains, pairs, prepare(PLAIN))
        except StepError as error:
            raise StepError(f"{label} fails under plain: {error}") from None


SECTIONS: dict[str, Callable[[Sections], Table]] = {
    "runtime": Sections.run_time,
    "servers": Sections.servers,
    "memory": Sections.memory,
    "compile": Sections.compile_time,
    "startup": Sections.startup,
    "scaling": lambda run: scaling.growth(run.toolchains, max(run.few_pairs, run.pairs // 2)),
    "large": lambda run: default_build.large_programs(run.programs, run.pairs),
    "breakdown": lambda run: default_build.breakdown(run.programs, run.pairs),
    "moves": lambda run: default_build.moves(run.pairs),
    "repeats": lambda run: repeats.violations(run.pairs),
    "keyed-records": lambda run: isolation.keyed_records(run.programs, run.pairs),
    "keyed-breakdown": lambda run: isolation.keyed_breakdown(run.programs, run.pairs),
    "data-access": lambda run: data.access(run.pairs),
    "data-server": lambda run: data.server(run.pairs),
    "data-containers": lambda run: data.containers(run.pairs),
    "guard": lambda run: isolation.guard(run.programs, run.pairs),
    "vaults": lambda run: isolation.vaults(run.pairs),
    "smap": lambda run: isolation.smap(run.pairs),
    "domain-servers": lambda run: domain_servers.throughput(run.programs, run.pairs),
    "domains": lambda run: domains.calls(run.pairs),
    "domain-libraries": lambda run: domains.libraries(run.pairs),
    "domain-cipher": lambda run: domains.cipher(run.pairs),
    "monitor-runtime": lambda run: monitor.run_time(run.programs, run.pairs),
    "monitor-servers": lambda run: monitor.servers(run.programs, run.pairs),
    "monitor-log": lambda run: monitor.log(run.few_pairs),
    "monitor-held": lambda run: monitor.held_calls(run.pairs),
    "paths-servers": lambda run: paths.servers(run.pairs),
    "paths-runtime": lambda run: paths.run_time(run.pairs),
    "paths-starts": lambda run: paths.starts(run.few_pairs),
    "private-runtime": lambda run: private.run_time(run.programs, run.pairs),
    "private-nginx": lambda run: private_nginx.throughput(run.pairs),
    "private-slapd": lambda run: private_ldap.throughput(run.pairs),
    "private-verify": lambda run: private.verification(run.programs, run.few_pairs),
}
