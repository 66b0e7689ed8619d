"""The cost of private mode: running confined code, and verifying it."""

from collections.abc import Sequence
from functools import partial

from bench.pairing import compare
from bench.tables import Row, Table, Target, row_of
from bench.trials import announce, built, command_trial, workload_trial
from corpus.hardening import VERIFY
from corpus.programs import IN_PRIVATE_MODE
from corpus.recipe import Program
from corpus.toolchains import PLAIN, PRIVATE

RUN_TIME = dict.fromkeys(("lua", "sqlite"), Target(PRIVATE.name, 1.12))
VERIFY_SECONDS = {"sqlite": Target(PRIVATE.name, 2.0)}


def run_time(programs: Sequence[Program], pairs: int) -> Table:
    def row(program: Program) -> Row:
        announce(f"{program.name} in private mode")
        prepare = partial(workload_trial, program)
        comparison = compare(prepare, [PRIVATE], pairs, prepare(PLAIN))
        return row_of(program.name, comparison, "cpu_s", "{:.3f} s", RUN_TIME.get(program.name))

    rows = [row(program) for program in programs if program.name in IN_PRIVATE_MODE]
    return Table("Private mode", f"CPU time over plain's, {pairs} pairs.", rows, columns=[PRIVATE.name])


def verification(programs: Sequence[Program], runs: int) -> Table:
    def row(program: Program) -> Row:
        assert program.workload
        announce(f"verifying {program.name}")
        binary = built(program, PRIVATE).path / program.workload.command[0]
        trial = command_trial((*VERIFY, binary), PRIVATE)
        seconds = [trial().metrics["wall_ms"] / 1000 for _ in range(runs)]
        size = f"{binary.stat().st_size / 2**20:.1f} MiB"
        return Row(program.name, size, {PRIVATE.name: [seconds]}, {}, VERIFY_SECONDS.get(program.name))

    rows = [row(program) for program in programs if program.name in IN_PRIVATE_MODE]
    explanation = f"Seconds that `bailey verify` takes on one core, {runs} runs."
    return Table("Verifying", explanation, rows, "file", [PRIVATE.name])
