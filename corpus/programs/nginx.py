"""nginx. Debian's package has no suite, so we drive a master and two workers through their main features."""

import gzip
import http.client
import re
import signal
import ssl
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Template

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_soon
from corpus.loopback import HOST, free_ports, wait_until_listening
from corpus.paths import ASSETS
from corpus.processes import Process
from corpus.recipe import Program, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

PAGE = b"".join(b"line %d of a page that is large enough to need many buffers\n" % line for line in range(5000))


class Configuration(Template):
    delimiter = "@"  # nginx has its own use for the dollar sign.


class Site:
    """The files that one run of nginx serves from, and a client for it."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.folder = folder
        self.port, self.tls_port, self.backend_port = free_ports(3)
        (folder / "html").mkdir()
        (folder / "html" / "page.txt").write_bytes(PAGE)
        # Under root the workers become nobody, as they do in production.
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        workspace.run(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", "/CN=corpus", "-addext", f"subjectAltName=IP:{HOST}", "-keyout", "key.pem", "-out", "cert.pem"),
            cwd=folder,
        )
        self.configure(generation=1)

    def configure(self, generation: int) -> None:
        text = Configuration((ASSETS / "nginx.conf").read_text()).substitute(
            port=self.port, tls_port=self.tls_port, backend_port=self.backend_port, generation=generation
        )
        (self.folder / "nginx.conf").write_text(text)

    def request(
        self, path: str, headers: dict[str, str] | None = None, *, body: bytes | None = None, tls: bool = False
    ) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=20)
        if tls:
            context = ssl.create_default_context(cafile=self.folder / "cert.pem")
            connection = http.client.HTTPSConnection(HOST, self.tls_port, timeout=20, context=context)
        try:
            connection.request("POST" if body else "GET", path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise StepError(f"request for {path}: {error}") from None
        finally:
            connection.close()


def check_static_files(site: Site) -> None:
    expect_equal("static file", site.request("/page.txt"), (200, PAGE))
    expect_equal("byte range", site.request("/page.txt", {"Range": "bytes=100-199"}), (206, PAGE[100:200]))
    expect_equal("missing file", site.request("/absent")[0], 404)


def check_variables(site: Site) -> None:
    expect_equal("variables", site.request("/greet/ada?tone=loud"), (200, b"HELLO ada by GET\n"))
    expect_equal("rewrite", site.request("/old/grace"), (200, b"hello grace by GET\n"))
    expect_equal("if", site.request("/greet/ada?refuse=1")[0], 403)


def check_proxy(site: Site) -> None:
    expect_equal("proxied file", site.request("/proxy/page.txt"), (200, PAGE))
    expect_equal("proxied upload", site.request("/proxy/length", body=PAGE), (200, b"%d\n" % len(PAGE)))
    first = site.request("/cached/unique")
    expect_equal("cached reply", site.request("/cached/unique"), (200, first[1]))


def check_gzip(site: Site) -> None:
    for path in ("/page.txt", "/proxy/page.txt"):
        _, body = site.request(path, {"Accept-Encoding": "gzip"})
        expect_equal(f"gzip header of {path}", body[:2], b"\x1f\x8b")
        expect_equal(f"gzip body of {path}", gzip.decompress(body), PAGE)


def check_tls(site: Site) -> None:
    expect_equal("file over TLS", site.request("/page.txt", tls=True), (200, PAGE))
    expect_equal("proxy over TLS", site.request("/proxy/page.txt", tls=True), (200, PAGE))


def check_limit_req(site: Site, generation: int) -> None:
    # The zone's tree holds a callback that the master stored and the workers call.
    for client in range(10):
        statuses = [site.request(f"/limited?client={generation}-{client}")[0] for _ in range(4)]
        expect_equal("limit_req", statuses, [200, 200, 200, 429])


def check_concurrent_clients(site: Site) -> None:
    with ThreadPoolExecutor(8) as pool:
        for reply in pool.map(site.request, ["/page.txt", "/proxy/page.txt"] * 50):
            expect_equal("concurrent request", reply, (200, PAGE))


def check_features(site: Site, generation: int) -> None:
    for feature in (check_static_files, check_variables, check_proxy, check_gzip, check_tls, check_concurrent_clients):
        feature(site)
    check_limit_req(site, generation)


def check_lifetime(workspace: Workspace, site: Site, master: Process) -> None:
    def workers_exited() -> int:
        return len(re.findall(r"worker process \d+ exited with code 0", workspace.log.read_text(errors="replace")))

    wait_until_listening(master, site.port)
    check_features(site, generation=1)

    site.configure(generation=2)
    master.send_signal(signal.SIGHUP)
    expect_soon("the old workers to exit", lambda: workers_exited() == 2)
    expect_equal("the new configuration", site.request("/generation"), (200, b"2\n"))
    check_features(site, generation=2)

    master.send_signal(signal.SIGQUIT)
    try:
        expect_equal("the master's exit status", master.wait(30), 0)
    except subprocess.TimeoutExpired:
        raise StepError("nginx did not shut down") from None


def check(workspace: Workspace) -> str:
    with tempfile.TemporaryDirectory(prefix="corpus-nginx-") as folder:
        site = Site(workspace, Path(folder))
        with workspace.start(("objs/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr")) as master:
            check_lifetime(workspace, site, master)
    # The master replaces a worker that dies, and a client may never notice.
    expect_equal("workers that died", workspace.log.read_text(errors="replace").count("exited on signal"), 0)
    return "static files, variables, proxy, cache, gzip, TLS and limit_req, before and after a reload"


def build(toolchain: Toolchain) -> list[Step]:
    compiler = " ".join(toolchain.cc)
    return [
        run("./configure", f"--with-cc={compiler}", f"--with-cc-opt={CFLAGS}", "--with-http_ssl_module"),
        run("make", "-f", "objs/Makefile", "binary"),
    ]


PROGRAM = Program(
    name="nginx",
    package="nginx",
    build=build,
    check=check,
    binaries=("objs/nginx",),
    startup=("objs/nginx", "-v"),
)
