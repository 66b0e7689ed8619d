"""Where a measured program runs, and whether under `bailey run`."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError
from corpus.paths import BUILD
from corpus.processes import Command

# What is measured gets the last core. A load generator, or else a monitor, gets the first.
LOAD_CORE, *_, MEASURED_CORE = sorted(os.sched_getaffinity(0)) * 2


def pinned(core: int, command: Command) -> Command:
    # Under a monitor, each step of a search of PATH would be a held call.
    return (shutil.which("taskset") or "taskset", "--cpu-list", str(core), *command)


@dataclass(frozen=True)
class Launch:
    monitor_core: int | None = None
    """None runs the program by itself."""
    options: tuple[str, ...] = ()
    """For `bailey run`."""
    load_core: int = LOAD_CORE

    def command(self, program: Command) -> Command:
        """The launcher's own start-up is part of it."""
        if self.monitor_core is None:
            return pinned(MEASURED_CORE, program)
        launcher: Command = (BUILD / "bin" / "bailey", "run", "--stats", *self.options, "--")
        return pinned(self.monitor_core, (*launcher, *pinned(MEASURED_CORE, program)))

    def processes(self, started: int) -> tuple[int, int | None]:
        """The ids of the program and of its monitor, given that of a running command."""
        if self.monitor_core is None:
            return started, None
        children = [int(child) for child in Path(f"/proc/{started}/task/{started}/children").read_text().split()]
        for child in children:
            tracer = int(re.findall(r"TracerPid:\s*(\d+)", Path(f"/proc/{child}/status").read_text())[0])
            if tracer in children:
                return child, tracer
        raise StepError("the launcher has no traced child")


ALONE = Launch()
STATISTICS = re.compile(r"(?m)^bailey run: statistics\n(?:  .*\n)*")


def split_statistics(output: str) -> tuple[str, dict[str, float]]:
    """What the program printed, and the monitor's costs if there was one."""
    found = STATISTICS.search(output)
    if not found:
        return output, {}
    numbers = {name: float(value) for name, value in re.findall(r"(?m)^  (\S.*?)  +([\d.]+)", found.group())}
    costs = {"monitor_cpu_s": numbers["monitor CPU time"], "monitor_mib": numbers["monitor peak memory"] / 1024}
    return STATISTICS.sub("", output), costs | {"events": numbers.get("events", 0)}


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
