"""Show an overflow diverting a plain server and not a hardened one, then harden real Lua.

Run from the top of the repository: python3 -m examples.demo
"""

import re
import resource
import signal
import socket
import struct
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match
from corpus.loopback import HOST
from corpus.paths import BUILD, ROOT
from corpus.processes import describe_exit, spawned, stop_children_on_interrupt
from corpus.programs import lua
from corpus.toolchains import BAILEY, PLAIN, Toolchain, fingerprint
from corpus.workspace import Workspace

SOURCE = Path("examples/demo/server.c")
NAME_SIZE = 32
MARKER = "DIVERTED"


@dataclass(frozen=True)
class Outcome:
    reply: str
    log: str
    status: int


def show(text: str, depth: int = 1) -> None:
    print(textwrap.indent(text.rstrip(), "   " * depth), flush=True)


def build_server(toolchain: Toolchain) -> Path:
    fingerprint(toolchain)  # Says plainly what is missing.
    binary = BUILD / "demo" / f"server-{toolchain.name}"
    binary.parent.mkdir(parents=True, exist_ok=True)
    # Fixed addresses stand in for the leak that an outsider would need.
    command = [*toolchain.cc, "-O2", "-g", "-no-pie", str(SOURCE), "-o", str(binary.relative_to(ROOT))]
    show(f"$ {' '.join(command)}")
    if subprocess.run(command, cwd=ROOT, env=toolchain.environment(), check=False).returncode:
        raise StepError(f"{toolchain.cc[0]} could not build {SOURCE}")
    return binary


def overlong_name(binary: Path) -> bytes:
    """Fill the name, and carry on into the callback with the address of the function that prints the marker."""
    symbols = subprocess.run(["nm", binary], capture_output=True, text=True, check=True).stdout
    address = int(expect_match(r"^(\w+) t greet_operator$", symbols).group(1), 16)
    return b"x" * NAME_SIZE + struct.pack("<Q", address)


def send(binary: Path, description: str, request: bytes) -> Outcome:
    with spawned([binary], env={}, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        assert server.stdout and server.stderr
        port = server.stdout.readline().strip()
        if not port.isdigit():
            raise StepError(f"{binary.name} did not start: {server.stderr.read().decode().strip()}")
        with socket.create_connection((HOST, int(port)), timeout=30) as client, client.makefile() as replies:
            client.sendall(request)
            outcome = Outcome(replies.read().strip(), server.stderr.read().decode(errors="replace"), server.wait())
    show(f"{description:<18} -> {outcome.reply or f'no reply; the server {describe_exit(outcome.status)}'}")
    if outcome.log:
        show(f"\n{outcome.log}", depth=2)
    return outcome


def try_server(toolchain: Toolchain) -> Outcome:
    """Confirm that the server works, and return what an overflow does to it."""
    binary = build_server(toolchain)
    expect_equal("an ordinary request", send(binary, "an ordinary name", b"Ada"), Outcome("hello, Ada", "", 0))
    return send(binary, "an overlong name", overlong_name(binary))


def try_lua() -> None:
    workspace = Workspace(lua.PROGRAM, BAILEY)
    show("Fetching Debian's source and building it with bailey-cc and with clang-19...")
    with workspace.locked():
        try:
            workspace.build(tests=True)
            summary = workspace.check()
        except StepError as error:
            raise StepError(f"{error}; see {workspace.log}") from None
        show("$ build/corpus/bailey/lua/lua -v")
        show(workspace.run("./lua", "-v"))
    show(f"{summary}, C modules included, with no report.")


def main() -> int:
    stop_children_on_interrupt()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(f"1. {SOURCE} reads a name into {NAME_SIZE} bytes that a callback follows. Built with plain Clang:\n")
        if MARKER not in try_server(PLAIN).reply:
            raise StepError("the overflow did not divert the plain server")

        print("\n2. The same source, built with Bailey:\n")
        stopped = try_server(BAILEY)
        if stopped.reply or stopped.status != -signal.SIGABRT or not re.match("bailey: function-pointer:", stopped.log):
            raise StepError("the hardened server did not stop with a report")

        print("\n3. A real program, unmodified:\n")
        try_lua()
    except (StepError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    print(f"\nTo harden your own program, build it with CC={BUILD}/bin/bailey-cc.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
