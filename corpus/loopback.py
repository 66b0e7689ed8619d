"""Servers of our own on 127.0.0.1."""

import socket
from contextlib import ExitStack
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_soon
from corpus.processes import Process, describe_exit

HOST = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def wait_until_listening(server: Process, port: int) -> None:
    """Watch the kernel's table. Trial connections could reach a stranger, or by chance connect to themselves."""
    listener = f" 0100007F:{port:04X} 00000000:0000 0A "

    def is_listening() -> bool:
        if (status := server.poll()) is not None:
            raise StepError(f"the server {describe_exit(status)} at start")
        with Path(f"/proc/{server.pid}/net/tcp").open() as table:
            return any(listener in line for line in table)

    expect_soon(f"the server to listen on port {port}", is_listening)
