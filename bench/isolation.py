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
from corpus.toolchains import BAILEY, BAILEY_GUARD, BAILEY_GUARD_ALL, BAILEY_SPLIT, PLAIN, WITHOUT, Toolchain

GUARD_MEAN = Target(BAILEY_GUARD.name, 1.08)
KEYED_LUA = Target(BAILEY_SPLIT.name, 1.25)
KEYED = (BAILEY_SPLIT, BAILEY)
KEYED_OPTION = "BAILEY_OPTIONS=records=pkey"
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


def has_keys() -> bool:
    found = "ospke" in Path("/proc/cpuinfo").read_text().split()
    if not found:
        announce("records=pkey is not measured: this processor has no protection keys")
    return found


def keyed_trial(program: Program, toolchain: Toolchain) -> Trial:
    assert program.workload
    workspace = built(program, toolchain)
    workspace.require_hardened(program.workload.command[0])
    command = ("env", KEYED_OPTION, *program.workload.command)
    return command_trial(command, toolchain, workspace.path, program.workload.result)


def keyed_records(programs: Sequence[Program], pairs: int) -> Table:
    def row(program: Program) -> Row:
        announce(f"{program.name} under records=pkey")
        comparison = compare(partial(keyed_trial, program), KEYED, pairs, keyed_trial(program, PLAIN))
        return row_of(program.name, comparison, "cpu_s", "{:.3f} s", KEYED_LUA if program.name == "lua" else None)

    rows = [row(program) for program in programs if program.workload] if has_keys() else []
    explanation = f"CPU time under `records=pkey` over plain's, {pairs} pairs."
    return Table("Records behind a key", explanation, rows, columns=[toolchain.name for toolchain in KEYED])


def keyed_breakdown(programs: Sequence[Program], pairs: int) -> Table:
    """Without its returns, a build is the same in both modes, so those of the default's breakdown serve here too."""
    _, no_returns, no_checks, no_upkeep = WITHOUT
    lua = PROGRAMS["lua"]
    trials = {
        **{each.name: partial(keyed_trial, lua, each) for each in (BAILEY_SPLIT, no_returns, no_checks, no_upkeep)},
        **{f"{each.name}, no key": partial(workload_trial, lua, each) for each in (no_checks, no_upkeep)},
    }
    explanation = (
        f"CPU time under `records=pkey` over plain's, {pairs} pairs. Each of the first four builds lacks one more part "
        "than the one to its left, and the last two run without the option."
    )
    table = Table("Breakdown of records behind a key", explanation, [], columns=list(trials))
    if lua not in programs or not has_keys():
        return table
    announce("lua under records=pkey, with parts switched off")
    columns = [Toolchain(name) for name in trials]
    comparison = compare(lambda column: trials[column.name](), columns, pairs, keyed_trial(lua, PLAIN))
    row = row_of(lua.name, comparison, "cpu_s", "{:.3f} s", KEYED_LUA)
    table.rows.append(row)
    if not row.failures:
        whole, checked, kept, floor, kept_unkeyed, floor_unkeyed = (row.estimates[name].value for name in trials)
        table.causes = {
            "The split stack": whole - checked,
            "Checks of slots": checked - kept,
            "Upkeep, as it costs with no key": kept_unkeyed - floor_unkeyed,
            "The key in upkeep: a call and two switches a write": kept - floor - (kept_unkeyed - floor_unkeyed),
            "The key in start-up, `free`, `realloc` and `memcpy`": floor - floor_unkeyed,
            "The floor, as it costs with no key": floor_unkeyed - 1,
        }
    return table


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
            target = Target(BAILEY.name, 60) if mechanism == "pkey" else None
            rows.append(Row(f"{mechanism}: {name}", sodium, {BAILEY.name: [times]}, {}, target))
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
