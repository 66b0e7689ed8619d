"""memcached and Redis."""

import signal
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from corpus.debian.packages import TREE
from corpus.debian.session import Session, Subject, as_root
from corpus.expect import expect_equal, expect_soon
from corpus.loopback import HOST, free_ports

MEMCACHED = TREE / "usr/bin/memcached"
REDIS = TREE / "usr/bin/redis-server"
CLIENTS = 4


@contextmanager
def memcached_client(port: int) -> Iterator[Callable[[bytes, bytes], bytes]]:
    """Yields a function that sends a request, and reads up to the line that ends its reply."""
    with socket.create_connection((HOST, port), timeout=60) as connection, connection.makefile("rb") as replies:

        def ask(request: bytes, last_line: bytes) -> bytes:
            connection.sendall(request + b"\r\n")
            body = b""
            while (line := replies.readline()) != last_line + b"\r\n":
                expect_equal(f"an error or the end, after {request[:30]!r}", not line or b"ERROR" in line, False)
                body += line
            return body

        yield ask


def use_memcached(port: int, scale: int, client: int) -> None:
    with memcached_client(port) as ask:
        for number in range(150 * scale):
            key, value = b"%d:%d" % (client, number), b"v" * (1 + number * 997 % 60_000)
            ask(b"set %s 7 0 %d\r\n%s" % (key, len(value), value), b"STORED")
            ask(b"append %s 0 0 1\r\n!" % key, b"STORED")
            expect_equal("a value", ask(b"get " + key, b"END").splitlines()[1], value + b"!")
            ask(b"ms n%s 2\r\n41" % key, b"HD")
            ask(b"incr n%s 1" % key, b"42")
            ask(b"touch n%s 100" % key, b"TOUCHED")
            ask(b"delete n" + key, b"DELETED")


def memcached(session: Session) -> str:
    (port,) = free_ports(1)
    command = (MEMCACHED, "-l", HOST, "-p", str(port), "-U", "0", "-t", "4", "-m", "256", *as_root("-u", "nobody"))
    with session.serve(command, port) as server:
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(partial(use_memcached, port, session.scale), range(CLIENTS)))
        with memcached_client(port) as ask:
            for kind in (b"", b" items", b" slabs", b" settings"):
                expect_equal("statistics", ask(b"stats" + kind, b"END")[:5], b"STAT ")
            ask(b"flush_all", b"OK")
            expect_equal("a flushed value", ask(b"get 0:0", b"END"), b"")
        server.send_signal(signal.SIGTERM)
    return f"{CLIENTS} clients on 4 threads"


def use_redis(ask: Callable[..., str]) -> None:
    """Scripts' errors are `longjmp`s, and saving forks."""
    expect_equal("a sorted set", ask("ZADD", "ranks", "2", "b", "1", "a") + ask("ZRANGE", "ranks", "0", "-1"), "2a\nb")
    expect_equal("a stream", ask("XADD", "events", "1-1", "kind", "start"), "1-1")
    expect_equal("an estimate", ask("PFADD", "seen", "a", "b", "c") + ask("PFCOUNT", "seen"), "13")
    expect_equal("a script", ask("EVAL", "return cjson.encode({redis.call('ZCARD', KEYS[1])})", "1", "ranks"), "[2]")
    expect_equal("a script's error", ask("EVAL", "return select(2, pcall(error, 'caught', 0))", "0"), "caught")
    expect_equal("a failing script", ask("EVAL", "return nothing()", "0")[:3], "ERR")
    ask("DEBUG", "POPULATE", "20000")
    digest = ask("DEBUG", "DIGEST")
    for command, progress in (("BGSAVE", "rdb_bgsave_in_progress:0"), ("BGREWRITEAOF", "aof_rewrite_in_progress:0")):
        ask(command)
        expect_soon(command, partial(lambda line: line in ask("INFO", "persistence"), progress), timeout=60)
    expect_equal("the children's results", ask("INFO", "persistence").count("_status:ok"), 3)
    ask("DEBUG", "RELOAD")
    expect_equal("the reloaded data", ask("DEBUG", "DIGEST"), digest)
    expect_equal("freeing on a thread", ask("FLUSHALL", "ASYNC"), "OK")


def redis(session: Session) -> str:
    (port,) = free_ports(1)
    address = ("-h", HOST, "-p", str(port))

    def ask(*words: str) -> str:
        return session.run(TREE / "usr/bin/redis-cli", *address, *words).strip()

    settings = ("--bind", HOST, "--port", str(port), "--enable-debug-command", "local", "--logfile", "redis.log")
    with session.serve((REDIS, *settings), port):
        load = (TREE / "usr/bin/redis-benchmark", *address, "-q", "-c", "8", "-P", "4", "-r", "1000")
        session.run(*load, "-n", str(400 * session.scale))
        use_redis(ask)
        ask("SHUTDOWN", "NOSAVE")
    return "its own benchmark, scripts, saving and reloading"


STORES = [
    Subject("memcached", ("memcached",), memcached),
    Subject("redis", ("redis-server", "redis-tools"), redis),
]
