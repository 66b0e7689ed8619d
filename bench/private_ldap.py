"""The throughput of examples/private_ldap's slapd, against one that is plain and unpatched."""

import os
import random
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench.launching import LOAD_CORE, MEASURED_CORE, cpu_seconds, pinned
from bench.pairing import Sample, Trial, compare
from bench.servers import LOAD_SECONDS, load_generator, script_path
from bench.tables import Row, Table, Target, row_of
from bench.traffic import Exchange, script
from bench.trials import announce, built, capture
from corpus.errors import StepError
from corpus.loopback import free_ports, wait_until_listening
from corpus.processes import spawned
from corpus.toolchains import PLAIN, PRIVATE
from corpus.workspace import Workspace
from examples.private_ldap.checks import PROGRAM
from examples.private_ldap.program import SLAPD, SUFFIX, Directory, build_unpatched, dn_of, entry_of

ENTRIES = 10_000
THROUGHPUT = Target(PRIVATE.name, 0.87, at_least=True)
UNPATCHED = replace(PROGRAM, name="slapd", build=build_unpatched)

# BER's tags, as RFC 4511 uses them.
BOOLEAN, INTEGER, STRING, ENUMERATED, SEQUENCE, SET = 0x01, 0x02, 0x04, 0x0A, 0x30, 0x31
BIND, BIND_RESULT, SEARCH, SEARCH_ENTRY, SEARCH_RESULT, PASSWORD, EQUALS = 0x60, 0x61, 0x63, 0x64, 0x65, 0x80, 0xA3
SUBTREE, VERSION = 2, 3


def element(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return bytes((tag, len(body)) if len(body) < 0x80 else (tag, 0x81, len(body))) + body


def string(text: str, tag: int = STRING) -> bytes:
    return element(tag, text.encode())


def number(value: int, tag: int = INTEGER) -> bytes:
    return element(tag, bytes([value]))


def message(tag: int, *parts: bytes) -> bytes:
    """A connection has one request at a time, so all can have the same id."""
    return element(SEQUENCE, number(1), element(tag, *parts))


def success(tag: int) -> bytes:
    return message(tag, number(0, ENUMERATED), string(""), string(""))


def password_of(user: str) -> str:
    return f"secret-{user}"


def search(user: str) -> bytes:
    limits = (number(0, ENUMERATED), number(0), number(0), number(0, BOOLEAN))
    wanted = element(EQUALS, string("uid"), string(user)), element(SEQUENCE, string("cn"))
    return message(SEARCH, string(SUFFIX), number(SUBTREE, ENUMERATED), *limits, *wanted)


def search_that_finds(user: str) -> Exchange:
    name = element(SEQUENCE, string("cn"), element(SET, string(user)))
    return search(user), message(SEARCH_ENTRY, string(dn_of(user)), element(SEQUENCE, name)) + success(SEARCH_RESULT)


def search_in_vain(user: str) -> Exchange:
    return search(f"no-{user}"), success(SEARCH_RESULT)


def bind(user: str) -> Exchange:
    return message(BIND, number(VERSION), string(dn_of(user)), string(password_of(user), PASSWORD)), success(
        BIND_RESULT
    )


WORKLOADS: dict[str, Callable[[str], Exchange]] = {
    "entries that exist": search_that_finds,
    "entries that do not": search_in_vain,
    "binds": bind,
}


def slapd_trial(workspace: Workspace, directory: Directory, requests: Path) -> Trial:
    """Every run starts a new process, so that the luck of one address-space layout is not in every pair."""
    load = load_generator()

    def trial() -> Sample:
        (port,) = free_ports(1)

        def play(seconds: float) -> list[str]:
            return capture(pinned(LOAD_CORE, (load, str(port), str(seconds), requests))).split()

        command = pinned(MEASURED_CORE, directory.server(workspace.path / SLAPD, port, "0"))
        with spawned(command, env=os.environ | directory.environment) as server:
            wait_until_listening(server, port)
            play(0)  # Starts the threads, and maps the database's pages.
            before = cpu_seconds(server.pid)
            answers, elapsed = map(float, play(LOAD_SECONDS))
            busy = (cpu_seconds(server.pid) - before) / elapsed
        return Sample({"requests_per_s": answers / elapsed, "busy": min(busy, 1)})

    return trial


def throughput(pairs: int) -> Table:
    users = [f"user{index:05}" for index in random.Random(1).sample(range(ENTRIES), ENTRIES)]
    with ExitStack() as stack:

        def filled(workspace: Workspace) -> tuple[Workspace, Directory]:
            workspace.require_hardened(SLAPD)
            directory = Directory(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-"))))
            entries = (entry_of(user, f"userPassword: {password_of(user)}") for user in sorted(users))
            directory.prepare(workspace.path, entries)
            workspace.run(*directory.loader(workspace.path / SLAPD), env=directory.environment)
            return workspace, directory

        plain, private = filled(built(UNPATCHED, PLAIN)), filled(built(PROGRAM, PRIVATE))

        def row(label: str) -> Row:
            announce(f"slapd in private mode, {label}")
            requests = script_path("slapd", "steady")
            baseline = slapd_trial(*plain, requests)
            requests.write_bytes(script(map(WORKLOADS[label], users)))
            comparison = compare(lambda _toolchain: slapd_trial(*private, requests), [PRIVATE], pairs, baseline)
            if comparison.failures:
                raise StepError(f"slapd, {label}: {comparison.failures[PRIVATE.name]}")
            result = row_of(f"slapd, {label}", comparison, "requests_per_s", "{:,.0f}/s", THROUGHPUT)
            result.plain += f", {median(comparison.baseline_values('busy')):.0%} busy"
            return result

        rows = [row(label) for label in WORKLOADS]
    explanation = (
        f"Requests a second over those of plain, unpatched slapd, {pairs} pairs; higher is better. "
        f"The directory has {ENTRIES:,} entries, and the server's 6 threads share one core."
    )
    return Table("slapd in private mode", explanation, rows, columns=[PRIVATE.name])
