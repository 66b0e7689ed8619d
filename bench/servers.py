"""Single measured runs of a server: start it on one core, load it from another, stop it."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.launching import ALONE, MEASURED_CORE, Launch, cpu_seconds, peak_mib, pinned
from bench.pairing import Sample, Trial
from bench.traffic import Traffic, memcached_traffic, nginx_traffic, redis_traffic
from bench.trials import OUTPUT, capture, native
from corpus.debian.web import LIGHTTPD_MODULES, keep_files_in_prefix
from corpus.errors import StepError
from corpus.hardening import require_no_report
from corpus.loopback import HOST, free_ports, wait_until_listening
from corpus.processes import Command, Process, describe_exit, spawned
from corpus.toolchains import PLAIN
from corpus.workspace import Workspace
from examples.private_nginx.serving import ENVIRONMENT, make_secrets

LOAD_SECONDS = 0.25
PASSWORD = "bench"
# Redis reads a client's `authenticated` flag only when a password is set.
REDIS_WITH_PASSWORD = "redis-with-password"

NGINX_PAGES = {"/small.html": b"<p>small</p>\n" * 50, "/large.html": b"<p>large</p>\n" * 400, "/hi/ada": b"hi ada\n"}
NGINX_CONFIGURATION = r"""
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    keepalive_requests 1000000000;
    server {
        listen %s:%d;
        root .;
        location ~ ^/hi/(\w+)$ { return 200 "hi $1\n"; }
    }
}
"""

TLS_PAGE_KIB = (1, 10, 40)
TLS_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log error.log;
events {}
http {
    access_log access.log;
    client_body_temp_path bodies;
    keepalive_requests 1000000000;
    server { listen %s:%d %s; root .; }
}
"""
OWN_TLS = "ssl; ssl_protocols TLSv1.3; ssl_certificate cert.pem; ssl_certificate_key key.pem"

LIGHTTPD_PAGES = {path: body for path, body in NGINX_PAGES.items() if path.endswith(".html")}
LIGHTTPD_CONFIGURATION = """
server.bind = "%s"
server.port = %d
server.document-root = "%s"
server.max-keep-alive-requests = 65535
static-file.etags = "disable"
mimetype.assign = (".html" => "text/html")
"""


@dataclass(frozen=True)
class Server:
    binary: str
    configure: Callable[[Path, int], tuple[str, ...]]
    """Given an empty folder and a port, prepares the folder and returns the server's arguments."""
    traffic: Callable[[int], Traffic]
    has_tls: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)


def configure_nginx(folder: Path, port: int) -> tuple[str, ...]:
    (folder / "nginx.conf").write_text(keep_files_in_prefix(NGINX_CONFIGURATION % (HOST, port)))
    for path, body in NGINX_PAGES.items():
        if path.endswith(".html"):
            (folder / path.lstrip("/")).write_bytes(body)
    return ("-p", str(folder), "-c", "nginx.conf", "-e", "stderr")


def configure_lighttpd(folder: Path, port: int) -> tuple[str, ...]:
    (folder / "lighttpd.conf").write_text(LIGHTTPD_CONFIGURATION % (HOST, port, folder))
    for path, body in LIGHTTPD_PAGES.items():
        (folder / path.lstrip("/")).write_bytes(body)
    return ("-D", "-f", "lighttpd.conf", "-m", str(LIGHTTPD_MODULES))


def configure_memcached(_folder: Path, port: int) -> tuple[str, ...]:
    user = ("-u", "root") if os.geteuid() == 0 else ()
    return ("-l", HOST, "-p", str(port), "-U", "0", "-t", "1", *user)


def configure_redis(folder: Path, port: int) -> tuple[str, ...]:
    return ("--bind", HOST, "--port", str(port), "--save", "", "--dir", str(folder))


def tls_setup(kib: int, *, is_patched: bool) -> str:
    return f"{'private-' if is_patched else ''}nginx-tls-{kib}"


def nginx_with_tls(kib: int, *, is_patched: bool) -> Server:
    page = b"<p>private</p>\n\n" * 64 * kib

    def configure(folder: Path, port: int) -> tuple[str, ...]:
        make_secrets(folder)
        (folder / "page.html").write_bytes(page)
        (folder / "nginx.conf").write_text(TLS_CONFIGURATION % (HOST, port, "" if is_patched else OWN_TLS))
        return ("-p", str(folder), "-c", "nginx.conf", "-e", "stderr")

    def traffic(port: int) -> Traffic:
        return nginx_traffic(port, {"/page.html": page}, has_tls=True)

    return Server("objs/nginx", configure, traffic, has_tls=True, environment=ENVIRONMENT)


SERVERS = {
    "nginx": Server("objs/nginx", configure_nginx, lambda port: nginx_traffic(port, NGINX_PAGES)),
    "lighttpd": Server("lighttpd", configure_lighttpd, lambda port: nginx_traffic(port, LIGHTTPD_PAGES)),
    "memcached": Server("memcached", configure_memcached, lambda _port: memcached_traffic()),
    "redis": Server("src/redis-server", configure_redis, lambda _port: redis_traffic()),
    REDIS_WITH_PASSWORD: Server(
        "src/redis-server",
        lambda folder, port: (*configure_redis(folder, port), "--requirepass", PASSWORD),
        lambda _port: redis_traffic(PASSWORD),
    ),
    **{
        tls_setup(kib, is_patched=is_patched): nginx_with_tls(kib, is_patched=is_patched)
        for kib in TLS_PAGE_KIB
        for is_patched in (False, True)
    },
}

_traffic: dict[str, Traffic] = {}


def load_generator() -> Path:
    return native("load", PLAIN, "-lssl", "-lcrypto")


def script_path(name: str, phase: str) -> Path:
    return OUTPUT / f"{name}.{phase}"


@contextmanager
def serving(binary: Path, name: str, launch: Launch) -> Iterator[tuple[Process, int]]:
    """Start a server. Yields the command's process and the port."""
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, tempfile.TemporaryFile("w+") as log:
        command = launch.command((binary, *SERVERS[name].configure(Path(folder), port)))
        environment = {**os.environ, **SERVERS[name].environment}
        with spawned(command, cwd=folder, env=environment, stdout=log, stderr=log) as process:
            try:
                wait_until_listening(process, port)
                yield process, port
            except (StepError, OSError) as error:
                status = process.poll()
                raise StepError(f"the server {describe_exit(status)}" if status else str(error)) from None
            finally:
                log.seek(0)
                require_no_report(log.read())


def binary_trial(binary: Path, name: str, launch: Launch) -> Trial:
    """Every run starts a new process, so that the luck of one address-space layout is not in every pair."""
    load_generator()

    def trial() -> Sample:
        with serving(binary, name, launch) as (process, port):
            return load(name, process, port, launch)

    return trial


def server_trial(workspace: Workspace, setup: str | None = None, launch: Launch = ALONE) -> Trial:
    name = setup or workspace.program.name
    workspace.require_hardened(SERVERS[name].binary)
    return binary_trial(workspace.path / SERVERS[name].binary, name, launch)


def load(name: str, process: Process, port: int, launch: Launch) -> Sample:
    if name not in _traffic:
        _traffic[name] = SERVERS[name].traffic(port)
        script_path(name, "fill").write_bytes(_traffic[name].fill)
        script_path(name, "steady").write_bytes(_traffic[name].steady)
        script_path(name, "login").write_bytes(_traffic[name].login)
    login = [script_path(name, "login")] if _traffic[name].login else []

    manner = ["--sleep"] if launch.load_core == MEASURED_CORE else []
    manner += ["--tls"] if SERVERS[name].has_tls else []

    def play(phase: str, duration: float) -> list[str]:
        command: Command = (load_generator(), *manner, str(port), str(duration), script_path(name, phase), *login)
        return capture(pinned(launch.load_core, command)).split()

    play("fill", 0)
    server, monitor = launch.processes(process.pid)
    before = {pid: cpu_seconds(pid) for pid in (server, monitor) if pid}
    exchanges, elapsed = map(float, play("steady", LOAD_SECONDS))
    busy = {pid: cpu_seconds(pid) - seconds for pid, seconds in before.items()}
    requests = exchanges * _traffic[name].requests_an_exchange
    metrics = {
        "requests_per_s": requests / elapsed,
        "request_cpu_us": busy[server] / requests * 1e6,
        "busy": min(busy[server] / elapsed, 1),
        "peak_mib": peak_mib(server),
    }
    if monitor:
        metrics |= {"monitor_busy": busy[monitor] / elapsed, "monitor_mib": peak_mib(monitor)}
    return Sample(metrics)
