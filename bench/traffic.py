"""What each server is asked, and what it must answer."""

import random
import socket
import ssl
import struct
from collections.abc import Iterable
from dataclasses import dataclass

from corpus.errors import StepError
from corpus.loopback import HOST

KEYS = 20_000
PIPELINE = 8
"""Commands in one write. With fewer, the kernel's share of the work would hide the server's."""

Exchange = tuple[bytes, bytes]


@dataclass(frozen=True)
class Traffic:
    fill: bytes
    """A script for native/load.c that is played once, before timing starts."""
    steady: bytes
    requests_an_exchange: int
    login: bytes = b""
    """Played first on every connection."""


def script(exchanges: Iterable[Exchange]) -> bytes:
    return b"".join(struct.pack("=II", len(request), len(reply)) + request + reply for request, reply in exchanges)


def pipelined(exchanges: list[Exchange]) -> bytes:
    batches = (exchanges[start : start + PIPELINE] for start in range(0, len(exchanges), PIPELINE))
    return script((b"".join(one[0] for one in batch), b"".join(one[1] for one in batch)) for batch in batches)


def value_of(key: int) -> bytes:
    """A key always has the same value, so replies do not depend on the order in which connections are served."""
    return (b"%08d" % key) * (4 + key % 29)


def memcached_traffic() -> Traffic:
    """Nine reads to a write."""

    def write(key: int) -> Exchange:
        return b"set key:%d 0 0 %d\r\n%s\r\n" % (key, len(value_of(key)), value_of(key)), b"STORED\r\n"

    def read(key: int) -> Exchange:
        return b"get key:%d\r\n" % key, b"VALUE key:%d 0 %d\r\n%s\r\nEND\r\n" % (key, len(value_of(key)), value_of(key))

    generator = random.Random(1)
    steady = [kind(generator.randrange(KEYS)) for kind in generator.choices((read, write), (9, 1), k=4 * KEYS)]
    return Traffic(pipelined([write(key) for key in range(KEYS)]), pipelined(steady), PIPELINE)


def redis_traffic(password: str = "") -> Traffic:
    """Reads and writes of strings, hashes and sorted sets."""

    def bulk(data: bytes) -> bytes:
        return b"$%d\r\n%s\r\n" % (len(data), data)

    def command(*words: bytes) -> bytes:
        return b"*%d\r\n" % len(words) + b"".join(map(bulk, words))

    def writes(key: int, added: bytes) -> list[Exchange]:
        return [
            (command(b"SET", b"key:%d" % key, value_of(key)), b"+OK\r\n"),
            (command(b"HSET", b"hash:%d" % (key % 50), b"%d" % key, value_of(key)), added),
            (command(b"ZADD", b"ranks:%d" % (key % 50), b"%d" % key, b"player:%d" % key), added),
        ]

    def reads(key: int) -> list[Exchange]:
        return [
            *[(command(b"GET", b"key:%d" % key), bulk(value_of(key)))] * 3,
            (command(b"HGET", b"hash:%d" % (key % 50), b"%d" % key), bulk(value_of(key))),
            (command(b"ZRANK", b"ranks:%d" % (key % 50), b"player:%d" % key), b":%d\r\n" % (key // 50)),
        ]

    generator = random.Random(1)
    keys = generator.choices(range(KEYS), k=4 * KEYS)
    steady = [generator.choice(reads(key) + writes(key, b":0\r\n")) for key in keys]
    fill = [exchange for key in range(KEYS) for exchange in writes(key, b":1\r\n")]
    login = [(command(b"AUTH", password.encode()), b"+OK\r\n")] if password else []
    return Traffic(pipelined(fill), pipelined(steady), PIPELINE, script(login))


def nginx_traffic(port: int, pages: dict[str, bytes], *, has_tls: bool = False) -> Traffic:
    """Keep-alive requests for each page in turn. The replies' headers are learnt from a running server."""
    exchanges = []
    connection = socket.create_connection((HOST, port), timeout=10)
    if has_tls:
        context = ssl.create_default_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = context.wrap_socket(connection)
    with connection:
        for path, body in pages.items():
            request = f"GET {path} HTTP/1.1\r\nHost: bench\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n".encode()
            connection.sendall(request)
            reply = b""
            while not reply.endswith(body):
                received = connection.recv(65536)
                reply += received
                if not received or not reply.startswith(b"HTTP/1.1 200"):
                    raise StepError(f"nginx did not serve {path}")
            exchanges.append((request, reply))
    return Traffic(script(exchanges * 100), script(exchanges), 1)
