"""Send a server the requests that trigger its planted bugs, with and without the domain."""

import itertools
import re
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match, expect_soon
from corpus.workspace import Workspace
from examples.domains.subject import Server, Subject, connected, receive_all, receive_until

FAULTS = 10_000
WARM_UP = 1_000
FALSE_RESULTS = 100
BYSTANDERS = 7
LOAD_THREADS = 2
# A leak of malloc's smallest block at each fault would be more than twice this.
GROWTH_LIMIT_KIB = 128


@dataclass(frozen=True)
class Usage:
    memory_kib: int
    mappings: int
    descriptors: int


def lasting_mappings(folder: Path) -> int:
    """A domain that is being restarted has one more for a moment."""
    counts = []
    for _ in range(10):
        counts.append(len((folder / "maps").read_text().splitlines()))
        time.sleep(0.02)
    return min(counts)


def usage_of(server: Server) -> Usage:
    folder = Path(f"/proc/{server.parser_pid}")
    memory = expect_match(r"^RssAnon:\s*(\d+)", (folder / "status").read_text()).group(1)
    return Usage(int(memory), lasting_mappings(folder), len(list((folder / "fd").iterdir())))


def send_bad_request(subject: Subject, server: Server, bad: bytes, bystander: socket.socket, number: int) -> None:
    """Its connection must close with no reply, while a bystander is in the middle of a request that must succeed."""
    request, ending = subject.exchange(number)
    cut = 1 + number % 24
    bystander.sendall(request[:cut])
    with connected(server.port) as connection:
        connection.sendall(bad)
        expect_equal(f"the reply to {bad!r}", receive_all(connection), b"")
    bystander.sendall(request[cut:])
    receive_until(bystander, ending)


def try_exposed(subject: Subject, workspace: Workspace, bad: bytes) -> None:
    """With no domain, the request must end the process that parsed it."""
    with subject.start(workspace, subject.patches.exposed) as server, connected(server.port) as connection:
        connection.sendall(bad)

        def has_died() -> bool:
            server.process.poll()
            return not Path(f"/proc/{server.parser_pid}").exists()

        expect_soon(f"{subject.name} with no domain to die of {bad!r}", has_died)


@contextmanager
def under_load(subject: Subject, server: Server) -> Iterator[list[int]]:
    """Keep other clients busy. Yields how many requests each has had answered."""
    stop = threading.Event()
    answered = [0] * LOAD_THREADS

    def client(index: int, connection: socket.socket) -> None:
        while not stop.is_set():
            request, ending = subject.exchange(answered[index] * LOAD_THREADS + index)
            connection.sendall(request)
            receive_until(connection, ending)
            answered[index] += 1

    with ExitStack() as stack, ThreadPoolExecutor(LOAD_THREADS) as pool:
        connections = [stack.enter_context(connected(server.port)) for _ in range(LOAD_THREADS)]
        clients = [pool.submit(client, *pair) for pair in enumerate(connections)]
        try:
            yield answered
        finally:
            stop.set()
        for finished in clients:
            finished.result()


def endure(subject: Subject, workspace: Workspace) -> list[str]:
    """Returns what held, in words."""
    overflows = itertools.cycle(subject.overflows.values())
    with subject.start(workspace, subject.patches.planted) as server, ExitStack() as stack:
        if subject.fill:
            subject.fill(server)
        bystanders = [stack.enter_context(connected(server.port)) for _ in range(BYSTANDERS)]
        with under_load(subject, server) as answered:
            for number in range(FALSE_RESULTS):
                send_bad_request(subject, server, subject.false_result, bystanders[number % BYSTANDERS], number)
            for number in range(FAULTS):
                if number == WARM_UP:
                    before = usage_of(server)
                send_bad_request(subject, server, next(overflows), bystanders[number % BYSTANDERS], number)
            after = usage_of(server)
        expect_equal("open descriptors", after.descriptors, before.descriptors)
        if after.memory_kib > before.memory_kib + GROWTH_LIMIT_KIB or after.mappings > before.mappings:
            raise StepError(f"the server grew from {before} to {after}")
        kept = [subject.verify(server)] if subject.verify else []
        server.process.terminate()
        expect_soon("the server to exit", lambda: server.process.poll() is not None)
        expect_equal("the server's exit status", server.process.returncode, 0)
    counts = re.findall(r"(?m)^bailey: repeats: (\d+) times in all, domain", workspace.log.read_text(errors="replace"))
    expect_equal("rollbacks that Bailey counted", sum(map(int, counts)), FAULTS)
    return [
        f"{FAULTS:,} overflows were rolled back and {FALSE_RESULTS} wild pointers refused; each closed its connection",
        f"{FAULTS + FALSE_RESULTS + sum(answered):,} other requests were answered, and none failed",
        *kept,
        f"after the first {WARM_UP:,}, memory went from {before.memory_kib:,} to {after.memory_kib:,} KiB, "
        f"and descriptors stayed at {after.descriptors}",
    ]


def replies_to(requests: list[list[bytes]], server: Server) -> list[bytes]:
    replies = []
    for pieces in requests:
        with connected(server.port) as connection:
            with suppress(BrokenPipeError, ConnectionResetError):  # It may refuse the first piece.
                for piece in pieces:
                    connection.sendall(piece)
            replies.append(re.sub(rb"Date: .*", b"", receive_all(connection)))
    return replies


def compare_replies(subject: Subject, workspace: Workspace, requests: list[list[bytes]]) -> None:
    """The checks on what a parser returns must refuse nothing that it can rightly return."""
    with subject.start(workspace, subject.patches.exposed) as server:
        expected = replies_to(requests, server)
    with subject.start(workspace, subject.patches.binary) as server:
        found = replies_to(requests, server)
    for pieces, reply, reference in zip(requests, found, expected, strict=True):
        expect_equal(f"the reply to {pieces!r}", reply, reference)
