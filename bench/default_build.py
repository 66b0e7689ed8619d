"""More of the default build: two large programs, what each part of it costs, and moving an array of callbacks."""

from collections.abc import Sequence
from functools import partial

from bench.pairing import Trial, compare
from bench.tables import Row, Table, mean_of, row_of
from bench.trials import announce, command_trial, native, workload_trial
from corpus.programs import LARGE, PROGRAMS
from corpus.recipe import Program
from corpus.toolchains import BAILEY, PLAIN, WITHOUT, Toolchain

CALLBACK_COUNTS = (16, 1_000, 100_000)


def large_programs(programs: Sequence[Program], pairs: int) -> Table:
    """Left out when only some of the other programs are asked for, since these take long to build."""
    rows = []
    for program in LARGE.values():
        if program.workload and len(programs) == len(PROGRAMS):
            announce(program.name)
            prepare = partial(workload_trial, program)
            comparison = compare(prepare, [BAILEY], pairs, prepare(PLAIN))
            rows.append(row_of(f"{program.name}: time", comparison, "cpu_s", "{:.3f} s", None))
            rows.append(row_of(f"{program.name}: memory", comparison, "peak_mib", "{:.1f} MiB", None))
    return Table(
        "Large programs", f"CPU time and peak memory over plain's, {pairs} pairs.", rows, columns=[BAILEY.name]
    )


def breakdown(programs: Sequence[Program], pairs: int) -> Table:
    toolchains = (BAILEY, *WITHOUT)

    def row(program: Program) -> Row:
        announce(f"{program.name} with parts switched off")
        prepare = partial(workload_trial, program)
        return row_of(program.name, compare(prepare, toolchains, pairs, prepare(PLAIN)), "cpu_s", "{:.3f} s", None)

    rows = [row(program) for program in programs if program.workload]
    if len(rows) == sum(bool(program.workload) for program in PROGRAMS.values()):
        rows.append(mean_of("Geometric mean", rows))
    explanation = f"CPU time over plain's, {pairs} pairs. Each build lacks one more part than the one to its left."
    return Table("Breakdown", explanation, rows, columns=[toolchain.name for toolchain in toolchains])


def moves(pairs: int) -> Table:
    def row(count: int) -> Row:
        def prepare(toolchain: Toolchain) -> Trial:
            return command_trial([native("moves", toolchain), str(count)], toolchain)

        announce(f"memmove of {count:,} callbacks")
        return row_of(
            f"{count:,} callbacks", compare(prepare, [BAILEY], pairs, prepare(PLAIN)), "cpu_s", "{:.3f} s", None
        )

    explanation = f"CPU time over plain's to shift an array of callbacks up and down with memmove, {pairs} pairs."
    return Table("Moving callbacks", explanation, [row(count) for count in CALLBACK_COUNTS], columns=[BAILEY.name])
