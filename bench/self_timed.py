"""Programs that time operations too short for a process each, in alternating pairs of their own.

Such a program takes a number of rounds. In each it prints, for each operation, a line with three fields that tabs
separate: the operation's name, its nanoseconds, and the nanoseconds of its baseline.
"""

from bench.launching import MEASURED_CORE, pinned
from bench.pairing import Comparison, Sample
from bench.trials import capture
from corpus.errors import StepError
from corpus.processes import Command
from corpus.toolchains import Toolchain

METRIC = "ns"
# Several processes, so that the luck of one address-space layout is not in every pair.
ROUNDS_A_PROCESS = 4


def operations(command: Command, toolchain: Toolchain, pairs: int) -> dict[str, Comparison]:
    """Each operation's pairs, under the toolchain's name."""
    found: dict[str, Comparison] = {}
    for done in range(0, pairs, ROUNDS_A_PROCESS):
        rounds = min(ROUNDS_A_PROCESS, pairs - done)
        for line in capture(pinned(MEASURED_CORE, (*command, str(rounds))), toolchain).splitlines():
            try:
                name, measured, baseline = line.split("\t")
                pair = Sample({METRIC: float(baseline)}), Sample({METRIC: float(measured)})
            except ValueError:
                raise StepError(f"{command[-1]} printed {line!r}, which is not a name and two times") from None
            found.setdefault(name, Comparison()).pairs.setdefault(toolchain.name, []).append(pair)
    if not found:
        raise StepError(f"{command[-1]} printed no times")
    return found
