"""memcached with the handling of each request in a domain."""

import dataclasses
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.expect import expect_equal, expect_match
from corpus.loopback import HOST, free_ports, wait_until_listening
from corpus.programs import memcached
from corpus.recipe import Step, run
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace
from examples.domains.patching import Patches
from examples.domains.subject import OVERFLOW_BYTES, Server, Subject, connected, receive_until

PATCHES = Patches(Path(__file__).resolve().parent, ".", "memcached", run(*memcached.MAKE, "memcached"))
KEYS = 100_000
BATCH = 500
# Room for all the keys. By default the hash table doubles up to a second after the last, which looks like a leak.
HASH_POWER = 17

# Logins, meta commands, the binary protocol, large and external values, and good and bad command lines.
QUICK_SCRIPTS = (
    *("ascii-auth", "binary", "bogus-commands", "cas", "chunked-items", "getset", "incrdecr", "metaget"),
    *("multiversioning", "noreply", "stats", "stats-detail", "touch", "udp"),
)


def build(toolchain: Toolchain) -> list[Step]:
    return [*PATCHES.add_domain(), *memcached.build(toolchain)]


def build_tests(toolchain: Toolchain) -> list[Step]:
    return [*memcached.build_tests(toolchain), *PATCHES.build_variants()]


def quick_check(workspace: Workspace) -> str:
    output = workspace.run("prove", "-j4", *(f"t/{name}.t" for name in QUICK_SCRIPTS))
    files, tests = expect_match(r"^Files=(\d+), Tests=(\d+)", output).groups()
    return f"{tests} tests in {files} scripts"


@contextmanager
def start(workspace: Workspace, binary: str) -> Iterator[Server]:
    (port,) = free_ports(1)
    user = ("-u", "root") if os.geteuid() == 0 else ()
    options = ("-l", HOST, "-p", str(port), "-U", "0", "-t", "4", "-o", f"hashpower={HASH_POWER}", *user)
    with workspace.start((f"./{binary}", *options)) as process:
        wait_until_listening(process, port)
        yield Server(process, port, workspace.program_id(process))


def value_of(key: int) -> bytes:
    return b"%08d" % key * (1 + key % 16)


def write(key: int) -> bytes:
    return b"set key:%d 0 0 %d\r\n%s\r\n" % (key, len(value_of(key)), value_of(key))


def binary_set(key: bytes, body_length: int) -> bytes:
    return struct.pack(">BBHB3xI12x8x", 0x80, 1, len(key), 8, body_length) + key


def item(key: int) -> bytes:
    return b"VALUE key:%d 0 %d\r\n%s\r\n" % (key, len(value_of(key)), value_of(key))


def exchange(number: int) -> tuple[bytes, bytes]:
    """Writes a key's own value again, and reads it in both dialects."""
    key = number * 7919 % KEYS
    request = write(key) + b"get key:%d\r\nmg key:%d v\r\n" % (key, key)
    return request, b"STORED\r\n%sEND\r\nVA %d\r\n%s\r\n" % (item(key), len(value_of(key)), value_of(key))


def batches() -> list[range]:
    return [range(first, first + BATCH) for first in range(0, KEYS, BATCH)]


def fill(server: Server) -> None:
    with connected(server.port) as connection:
        for keys in batches():
            connection.sendall(b"".join(map(write, keys)))
            receive_until(connection, b"STORED\r\n" * BATCH)


def verify(server: Server) -> str:
    with connected(server.port) as connection:
        for keys in batches():
            connection.sendall(b"get %s\r\n" % b" ".join(b"key:%d" % key for key in keys))
            reply = receive_until(connection, b"END\r\n")
            expect_equal(f"the keys from {keys.start}", reply, b"".join(map(item, keys)) + b"END\r\n")
    return f"all {KEYS:,} keys have their values"


SUBJECT = Subject(
    name="memcached",
    patches=PATCHES,
    program=dataclasses.replace(
        memcached.PROGRAM,
        name="domain-memcached",
        build=build,
        build_tests=build_tests,
        check=quick_check,
        binaries=(*memcached.PROGRAM.binaries, PATCHES.planted),
    ),
    full_check=memcached.check,
    start=start,
    overflows={
        "the tokeniser": b"planted-overflow %d\r\n" % OVERFLOW_BYTES,
        "the binary protocol's copy of a body": binary_set(b"planted-body", body_length=0xFFFFFFFF),
    },
    false_result=b"get planted-pointer\r\n",
    exchange=exchange,
    fill=fill,
    verify=verify,
)
