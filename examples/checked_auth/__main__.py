"""Annotate Redis's authentication state, run its own tests, and change its flag behind its back.

Run from the top of the repository: python3 -m examples.checked_auth [--full]
"""

import argparse
import re
import signal
import socket
import sys
import tempfile
from dataclasses import dataclass

from corpus.errors import StepError
from corpus.expect import expect_equal
from corpus.loopback import HOST, free_ports, wait_until_listening
from corpus.processes import describe_exit, spawned
from corpus.toolchains import BAILEY, PLAIN
from corpus.workspace import Workspace
from examples.checked_auth.program import CHECKED_REDIS, FULLY_TESTED_REDIS, MODULE, PATCH, SERVER
from examples.running import built, show, status_of

PASSWORD = "example"
REFUSED = "-NOAUTH Authentication required."
ADMITTED = "+PONG"
REPORT = re.compile(r"bailey: data: .*\n  name +client\.authenticated\n")
TIMEOUT = 30


@dataclass(frozen=True)
class Outcome:
    """What followed the stray write."""

    reply: str
    log: str
    status: int | None


def converse(port: int, *commands: str) -> list[str]:
    """Send commands on one new connection. The reply of a server that has died is empty."""
    replies = []
    with socket.create_connection((HOST, port), timeout=TIMEOUT) as client, client.makefile() as lines:
        for command in commands:
            client.sendall(f"{command}\r\n".encode())
            replies.append(lines.readline().strip())
            show(f"{command:<14} -> {replies[-1] or 'no reply'}")
    return replies


def try_stray_write(workspace: Workspace) -> Outcome:
    """Confirm that the password is needed and works, then ask again without it after a stray write."""
    (port,) = free_ports(1)
    command = [str(workspace.path / SERVER), "--bind", HOST, "--port", str(port), "--save", ""]
    command += ["--logfile", "redis.log", "--requirepass", PASSWORD, "--loadmodule", str(workspace.path / MODULE)]
    with (
        tempfile.TemporaryDirectory(prefix="checked-auth-") as folder,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        spawned(command, cwd=folder, env={}, stderr=errors) as server,
    ):
        wait_until_listening(server, port)
        expect_equal("a client with the password", converse(port, f"AUTH {PASSWORD}", "PING"), ["+OK", ADMITTED])
        show("and from a client with no password:")
        *before, reply = converse(port, "PING", "STRAY.WRITE", "PING")
        expect_equal("a client with no password", before, [REFUSED, "+OK"])
        status = None if reply else server.wait(TIMEOUT)
        errors.seek(0)
        outcome = Outcome(reply, errors.read(), status)
    if outcome.status is not None:
        show(f"The server {describe_exit(outcome.status)}:")
        show(outcome.log, depth=2)
    return outcome


def demonstrate(full: bool) -> None:
    print("1. The lines that the patch gives Debian's Redis:\n")
    show("\n".join(re.findall(r"(?m)^\+(.*(?:BAILEY_CHECKED.*?;|<bailey/.*))", PATCH.read_text())))

    print("\n2. Built with plain Clang, a stray write lets a client in:\n", flush=True)
    with built(CHECKED_REDIS, PLAIN) as plain:
        expect_equal("the plain server after the stray write", try_stray_write(plain).reply, ADMITTED)

    print("\n3. Built with Bailey, it does not:\n", flush=True)
    with built(FULLY_TESTED_REDIS if full else CHECKED_REDIS, BAILEY) as hardened:
        stopped = try_stray_write(hardened)
        if stopped.status != -signal.SIGABRT or not REPORT.match(stopped.log):
            raise StepError("the hardened server did not stop with a report on client.authenticated")

        print("\n4. The same binary under Redis's own tests:\n", flush=True)
        show(f"{hardened.check()} passed, with no report.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m examples.checked_auth", description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="run all of Redis's tests that the corpus runs")
    arguments = parser.parse_args()
    return status_of("checked_auth", lambda: demonstrate(arguments.full))


if __name__ == "__main__":
    sys.exit(main())
