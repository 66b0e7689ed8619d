"""The web servers."""

import gzip
import http.client
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Template

from corpus.debian.packages import TREE
from corpus.debian.session import SCRIPTS, Session, Subject
from corpus.expect import expect_equal
from corpus.loopback import HOST, free_ports
from corpus.programs.nginx import PAGE, Site, check_lifetime

NGINX = TREE / "usr/sbin/nginx"
LIGHTTPD = TREE / "usr/sbin/lighttpd"
LIGHTTPD_MODULES = TREE / "usr/lib/lighttpd"
NGINX_TEMPORARY_FILES = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def keep_files_in_prefix(configuration: str) -> str:
    """Debian's nginx would otherwise write to /var/lib."""
    paths = "".join(f"\n    {kind}_temp_path {kind};" for kind in NGINX_TEMPORARY_FILES)
    return configuration.replace("http {", "http {" + paths)


class DebianSite(Site):
    def configure(self, generation: int) -> None:
        super().configure(generation)
        file = self.folder / "nginx.conf"
        file.write_text(keep_files_in_prefix(file.read_text()))


def nginx(session: Session) -> str:
    # The second run records the libraries that nginx calls most, too.
    for libraries in [[], ["libssl", "libz", "libpcre2-8"]][: 1 + session.is_full]:
        with tempfile.TemporaryDirectory(prefix="corpus-nginx-") as folder:
            site = DebianSite(session, Path(folder))
            command = session.checked((NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"), libraries)
            with session.start(command) as master:
                check_lifetime(session, site, master)
        log = session.log.read_text(errors="replace")
        expect_equal("workers that died", log.count("exited on signal"), 0)
        # The next run counts the workers that exit afresh.
        session.log.write_text(log.replace("exited with code 0", "exited"))
    return "static files, variables, proxy, cache, gzip, TLS and limit_req, before and after a reload"


def request(port: int, path: str, headers: dict[str, str] | None = None, body: bytes = b"") -> tuple[int, bytes]:
    connection = http.client.HTTPConnection(HOST, port, timeout=60)
    try:
        connection.request("POST" if body else "GET", path, body or None, headers or {})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def use_lighttpd(port: int, scale: int) -> None:
    expect_equal("static file", request(port, "/page.txt"), (200, PAGE))
    expect_equal("byte range", request(port, "/page.txt", {"Range": "bytes=100-199"}), (206, PAGE[100:200]))
    expect_equal("missing file", request(port, "/absent")[0], 404)
    expect_equal("denied file", request(port, "/page.secret")[0], 403)
    expect_equal("rewrite", request(port, "/old/page"), (200, PAGE))
    expect_equal("redirect", request(port, "/moved")[0], 301)
    expect_equal("listing", b"page.txt" in request(port, "/")[1], True)
    expect_equal("status", b"Total Accesses" in request(port, "/status?auto")[1], True)
    expect_equal("gzip", gzip.decompress(request(port, "/page.txt", {"Accept-Encoding": "gzip"})[1]), PAGE)
    for _ in range(3 * scale):
        expect_equal("CGI", request(port, "/length.sh", body=PAGE), (200, b"%d\n" % len(PAGE)))
    with ThreadPoolExecutor(8) as pool:
        for reply in pool.map(lambda path: request(port, path), ["/page.txt", "/proxy/page.txt"] * 50 * scale):
            expect_equal("concurrent request", reply, (200, PAGE))


def lighttpd(session: Session) -> str:
    (session.path / "page.txt").write_bytes(PAGE)
    (session.path / "page.secret").write_bytes(PAGE)
    (session.path / "length.sh").write_text(r"printf 'Content-Type: text/plain\r\n\r\n'; wc -c")
    for libraries in ([], ["mod_cgi", "mod_proxy", "mod_deflate", "mod_dirlisting"]):
        (port,) = free_ports(1)
        text = Template((SCRIPTS / "lighttpd.conf").read_text()).safe_substitute(port=port, folder=session.path)
        (session.path / "lighttpd.conf").write_text(text)
        with session.serve((LIGHTTPD, "-D", "-f", "lighttpd.conf", "-m", LIGHTTPD_MODULES), port, libraries) as server:
            use_lighttpd(port, session.scale)
            server.send_signal(signal.SIGHUP)
            use_lighttpd(port, 1)
            server.send_signal(signal.SIGINT)
    return "static files, rewrites, gzip, CGI and proxy, with and without its modules recorded"


WEB_SERVERS = [
    Subject("nginx", ("nginx",), nginx),
    Subject("lighttpd", ("lighttpd", "lighttpd-mod-deflate"), lighttpd),
]
