"""nginx with its HTTP/1 parsers in a domain."""

import dataclasses
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.expect import expect_match
from corpus.loopback import free_ports, wait_until_listening
from corpus.programs import nginx
from corpus.recipe import Step, run
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace
from examples.domains.patching import Patches
from examples.domains.subject import OVERFLOW_BYTES, Server, Subject, connected, receive_all

HERE = Path(__file__).resolve().parent
PATCHES = Patches(HERE, "src/http", "objs/nginx", run("make", "-f", "objs/Makefile", "binary"))

ODD_REQUESTS = 1500
METHODS = (b"GET", b"GET", b"GET", b"HEAD", b"POST", b"\r\nGET", b"get")
ORIGINS = (b"/", b"/", b"/", b"/", b"http://Host/", b"http://host:80", b"http://[::1]/", b"")
PATH_PARTS = (b"a", b"b.ex", b"/", b"/", b".", b"..", b"%2e", b"%2F", b"%41", b"%", b"?", b"#", b"+", b"long" * 25)
VERSIONS = (*[b" HTTP/1.1"] * 6, b" HTTP/1.0", b"  HTTP/1.1 ", b" HTTP/2.0", b"")
HEADERS = (b"X-Note: a", b"x-note:  b c ", b"X-Note:", b"X-Note", b"X_Note: d", b"X Note: e", b"X-Note: " + b"f" * 450)
LONG_HEADER = b"X-A-Rather-Long-Name-That-Wraps-Around: g"
CHUNKS = (b"1\r\nx\r\n", b"3;note\r\nxyz\r\n", b"A\n0123456789\n", b"c8\r\n" + b"x" * 200 + b"\r\n", b"z\r\n")


def build(toolchain: Toolchain) -> list[Step]:
    return [*PATCHES.add_domain(), *nginx.build(toolchain)]


@contextmanager
def start(workspace: Workspace, binary: str) -> Iterator[Server]:
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory(prefix="domains-nginx-") as folder:
        Path(folder).chmod(0o755)  # Under root the worker becomes nobody.
        Path(folder, "nginx.conf").write_text(
            nginx.Configuration((HERE / "nginx.conf").read_text()).substitute(port=port)
        )
        with workspace.start((binary, "-p", folder, "-c", "nginx.conf", "-e", "stderr")) as master:
            wait_until_listening(master, port)
            with connected(port) as connection:
                connection.sendall(b"GET /pid HTTP/1.0\r\n\r\n")
                worker = expect_match(r"^pid (\d+)$", receive_all(connection).decode()).group(1)
            yield Server(master, port, int(worker))


def exchange(number: int) -> tuple[bytes, bytes]:
    """Passes through all four parsers."""
    request = b"POST /%%70age/%d?n HTTP/1.1\r\nHost: h\r\nX-Note: %d\r\n" % (number, number)
    request += b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
    return request, b"POST h /page/%d ?n HTTP/1.1 %d \n" % (number, number)


def odd_requests() -> list[list[bytes]]:
    generator = random.Random(1)

    def request() -> list[bytes]:
        target = generator.choice(ORIGINS) + b"".join(generator.choices(PATH_PARTS, k=generator.randrange(7)))
        line = generator.choice(METHODS) + b" " + target + generator.choice(VERSIONS)
        headers = [b"Host: h", b"Connection: close"]
        headers += generator.choices((*HEADERS, LONG_HEADER), k=generator.randrange(4))
        body = b""
        if generator.random() < 0.1:
            line = b"POST /upload HTTP/1.1"
            headers.append(b"Transfer-Encoding: chunked")
            body = b"".join(generator.choices(CHUNKS, k=generator.randrange(4))) + b"0\r\n\r\n"
        text = generator.choice((b"\r\n", b"\n")).join((line, *headers, b"", body))
        cut = generator.randrange(1, len(text))
        return [text[:cut], text[cut:]]

    return [request() for _ in range(ODD_REQUESTS)]


SUBJECT = Subject(
    name="nginx",
    patches=PATCHES,
    program=dataclasses.replace(
        nginx.PROGRAM,
        name="domain-nginx",
        build=build,
        build_tests=lambda _toolchain: PATCHES.build_variants(),
        binaries=(PATCHES.binary, PATCHES.planted),
    ),
    full_check=nginx.check,
    start=start,
    overflows={
        "a URI": b"GET //planted-overflow/%d HTTP/1.0\r\n\r\n" % OVERFLOW_BYTES,
        "a header": b"GET / HTTP/1.0\r\nPlanted-Overflow: %d\r\n\r\n" % OVERFLOW_BYTES,
        "a chunk": b"POST /upload HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\nplanted-overflow %d \r\n"
        % OVERFLOW_BYTES,
    },
    false_result=b"GET /planted-pointer HTTP/1.0\r\n\r\n",
    exchange=exchange,
    odd_requests=odd_requests,
)
