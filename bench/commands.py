"""The exact commands behind a measurement, to run under a profiler."""

import shlex

from bench.servers import SERVERS, load_generator, script_path, server_trial
from bench.trials import OUTPUT, built
from corpus.loopback import free_ports
from corpus.processes import Command
from corpus.recipe import Program
from corpus.toolchains import PLAIN, Toolchain

PROFILE_SECONDS = 10


def commands_for(program: Program, toolchain: Toolchain) -> list[str]:
    """Build what the program's workload needs, and return it as lines for the shell."""
    workspace = built(program, toolchain)
    if program.workload:
        return [f"cd {_quote([workspace.path])} && {_quote(program.workload.command)}"]

    server_trial(built(program, PLAIN))()  # Writes the load generator's scripts.
    server = SERVERS[program.name]
    folder = OUTPUT / f"{program.name}.files"
    folder.mkdir(exist_ok=True)
    (port,) = free_ports(1)
    fill = (load_generator(), str(port), "0", script_path(program.name, "fill"))
    steady = (load_generator(), str(port), str(PROFILE_SECONDS), script_path(program.name, "steady"))
    return [
        _quote((workspace.path / server.binary, *server.configure(folder, port))),
        f"{_quote(fill)} && {_quote(steady)}  # in another shell",
    ]


def _quote(command: Command) -> str:
    return shlex.join(map(str, command))
