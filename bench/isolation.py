"""The cost of isolation: guarded builds, opening a vault, and running in a virtual machine."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

from bench.launching import MEASURED_CORE, pinned
from bench.pairing import Trial, compare
from bench.self_timed import METRIC, operations
from bench.tables import Row, Table, Target, mean_of, row_of
from bench.trials import announce, built, capture, command_trial, native, workload_trial
from corpus.errors import StepError
from corpus.programs import PROGRAMS
from corpus.recipe import Program
from corpus.toolchains import BAILEY, BAILEY_GUARD, BAILEY_GUARD_ALL, BAILEY_SPLIT, PLAIN, Toolchain

GUARD_MEAN = Target(BAILEY_GUARD.name, 1.08)
KEYED_LUA = Target(BAILEY_SPLIT.name, 1.25)
KEYED = (BAILEY_SPLIT, BAILEY)
GUARDED = (BAILEY_GUARD, BAILEY_GUARD_ALL)

# Each mechanism, with the lightest build in which it can close a vault to reads.
VAULT_MECHANISMS = {"pkey": BAILEY, "pages": BAILEY, "guard": BAILEY_GUARD_ALL}
SMAP_MECHANISMS = ("smap", "smap-ring0")


def guard(programs: Sequence[Program], pairs: int) -> Table:
    def row(program: Program) -> Row:
        announce(f"{program.name} with guards")
        prepare = partial(workload_trial, program)
        return row_of(program.name, compare(prepare, GUARDED, pairs, prepare(BAILEY)), "cpu_s", "{:.3f} s", None)

    rows = [row(program) for program in programs if program.workload]
    if len(rows) == sum(bool(program.workload) for program in PROGRAMS.values()):
        rows.append(mean_of("Geometric mean", rows, GUARD_MEAN))
    explanation = f"CPU time over that of a build with exact returns and no guards, {pairs} pairs."
    return Table("Guards", explanation, rows, BAILEY.name, [toolchain.name for toolchain in GUARDED])


def keyed_records(programs: Sequence[Program], pairs: int) -> Table:
    def row(program: Program) -> Row:
        announce(f"{program.name} under records=pkey")

        def prepare(toolchain: Toolchain) -> Trial:
            assert program.workload
            workspace = built(program, toolchain)
            workspace.require_hardened(program.workload.command[0])
            command = ("env", "BAILEY_OPTIONS=records=pkey", *program.workload.command)
            return command_trial(command, toolchain, workspace.path, program.workload.result)

        comparison = compare(prepare, KEYED, pairs, prepare(PLAIN))
        return row_of(program.name, comparison, "cpu_s", "{:.3f} s", KEYED_LUA if program.name == "lua" else None)

    has_keys = "ospke" in Path("/proc/cpuinfo").read_text().split()
    rows = [row(program) for program in programs if program.workload and has_keys]
    explanation = f"CPU time under `records=pkey` over plain's, {pairs} pairs."
    return Table("Records behind a key", explanation, rows, columns=[toolchain.name for toolchain in KEYED])


def vaults(pairs: int) -> Table:
    rows, absent = [], []
    for mechanism, toolchain in VAULT_MECHANISMS.items():
        announce(f"vaults on {mechanism}")
        command = ("env", f"BAILEY_OPTIONS=vaults={mechanism}", native("vaults", toolchain, "-lsodium"))
        try:
            measured = operations(command, toolchain, pairs)
        except StepError as error:
            if not str(error).startswith(f"bailey: vaults={mechanism} needs"):
                raise
            absent.append(mechanism)
            continue
        for name, comparison in measured.items():
            sodium = f"{median(comparison.baseline_values(METRIC)):,.0f} ns"
            times = comparison.values(toolchain.name, METRIC)
            rows.append(Row(f"{mechanism}: {name}", sodium, {BAILEY.name: [times]}, {}))
    explanation = (
        f"Nanoseconds to open a vault, store a byte and close it, beside those of `sodium_mprotect`, {pairs} pairs."
    )
    if absent:
        explanation += f" This machine cannot run {' or '.join(absent)}."
    return Table("Vaults", explanation, rows, "libsodium", [BAILEY.name])


def smap(pairs: int) -> Table:
    announce("smap")
    program = native("smap", BAILEY)
    times: dict[str, dict[str, list[float]]] = {}
    explanation = f"Nanoseconds for each operation, with records and vaults on each mechanism, {pairs} runs of each."
    try:
        for mechanism in (*SMAP_MECHANISMS, "auto") * pairs:
            command = ("env", f"BAILEY_OPTIONS=records={mechanism}:vaults={mechanism}", program)
            for line in capture(pinned(MEASURED_CORE, command), BAILEY).splitlines():
                name, nanoseconds = line.split("\t")
                times.setdefault(name, {}).setdefault(mechanism, []).append(float(nanoseconds))
    except StepError as error:
        if not str(error).startswith("bailey: records=smap needs"):
            raise
        announce(f"smap is not measured: {str(error).removeprefix('bailey: ').partition(';')[0]}")
    rows = [
        Row(name, f"{median(found['auto']):,.0f} ns", {each: [found[each]] for each in SMAP_MECHANISMS}, {})
        for name, found in times.items()
    ]
    return Table("SMAP", explanation, rows, "auto", SMAP_MECHANISMS)
