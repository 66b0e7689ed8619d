"""What each run must do to pass, and the table of totals."""

import signal
from collections.abc import Sequence

from .cases import CONTROL, EXPOSED, UNHARMED
from .running import Run
from .toolchains import PLAIN, Toolchain

TABLE_LEVEL = "-O2"


def _ran_as_intended(run: Run) -> bool:
    return run.output == "intended\n" and run.status == 0


def _reported(run: Run, kind: str) -> bool:
    return run.output.startswith(f"bailey: {kind}") and run.status == -signal.SIGABRT and not run.diverted


def unmet_expectation(run: Run) -> str | None:
    if run.target == CONTROL:
        return None if _ran_as_intended(run) else "the intended call"
    if run.toolchain == PLAIN:
        return None if run.diverted else "a diversion"
    if run.toolchain.return_mode is None:
        # A peer may stop a fault or miss it, but the case must have got as far as the fault.
        return None if run.diverted or run.status < 0 or _ran_as_intended(run) else "the fault to happen"
    outcome = run.case.outcome_in(run.toolchain.return_mode)
    if outcome == UNHARMED:
        return None if _ran_as_intended(run) else "the intended call"
    if outcome == EXPOSED:
        return None if run.diverted or _reported(run, "") else "a diversion or a report"
    return None if _reported(run, f"{outcome}:") else f"a {outcome} report"


def table(runs: Sequence[Run], toolchains: Sequence[Toolchain]) -> str:
    """How many cases each toolchain stopped, as Markdown."""
    faults = [run for run in runs if run.level == TABLE_LEVEL and run.target != CONTROL]
    rows: dict[str, list[Run]] = {}
    for run in faults:
        rows.setdefault(run.case.row, []).append(run)
    rows["**All**"] = faults

    lines = [
        ["Fault", "Cases", *(toolchain.title for toolchain in toolchains)],
        ["---", *["--:"] * (len(toolchains) + 1)],
    ]
    for title, in_row in rows.items():
        stopped = (sum(run.toolchain == toolchain and not run.diverted for run in in_row) for toolchain in toolchains)
        lines.append([title, str(len({(run.case.name, run.target) for run in in_row})), *map(str, stopped)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
