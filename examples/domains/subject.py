"""What the trials need to know of a server, and how they talk to it."""

import socket
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

from corpus.errors import StepError
from corpus.loopback import HOST
from corpus.processes import Process
from corpus.recipe import Program
from corpus.workspace import Workspace
from examples.domains.patching import Patches

TIMEOUT = 30
OVERFLOW_BYTES = 16_000_000


@dataclass(frozen=True)
class Server:
    process: Process
    port: int
    parser_pid: int


@dataclass(frozen=True)
class Subject:
    name: str
    patches: Patches
    program: Program
    full_check: Callable[[Workspace], str]
    start: Callable[[Workspace, str], AbstractContextManager[Server]]
    """Runs the named binary."""
    overflows: Mapping[str, bytes]
    """For each parser, a request that makes it overflow."""
    false_result: bytes
    """A request that makes a parser return a wild pointer, without a fault."""
    exchange: Callable[[int], tuple[bytes, bytes]]
    """The nth ordinary request, and how its reply ends."""
    fill: Callable[[Server], None] | None = None
    verify: Callable[[Server], str] | None = None
    """Confirms that the server still holds what `fill` gave it."""
    odd_requests: Callable[[], list[list[bytes]]] | None = None
    """Requests in pieces, after each of which the server closes. The domain must not change the replies."""


@contextmanager
def connected(port: int) -> Iterator[socket.socket]:
    with socket.create_connection((HOST, port), timeout=TIMEOUT) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Closing with a reset keeps tens of thousands of ports out of TIME_WAIT.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        yield connection


def receive_until(connection: socket.socket, ending: bytes) -> bytes:
    reply = b""
    try:
        while not reply.endswith(ending):
            if not (received := connection.recv(1 << 16)):
                raise StepError(f"an ordinary connection was closed after {reply[-100:]!r}")
            reply += received
    except OSError as error:
        raise StepError(f"an ordinary request failed after {reply[-100:]!r}: {error}") from None
    return reply


def receive_all(connection: socket.socket) -> bytes:
    reply = b""
    with suppress(ConnectionResetError):
        while received := connection.recv(1 << 16):
            reply += received
    return reply
