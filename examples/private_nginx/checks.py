"""Drive a master and two workers with real clients, before and after a reload."""

import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match, expect_soon
from corpus.loopback import HOST
from corpus.programs.nginx import PAGE
from corpus.recipe import Program
from corpus.workspace import Workspace
from examples.private_nginx import building
from examples.private_nginx.serving import LARGE, Site, serving

PIPELINED = 200


def check_files(site: Site) -> None:
    response, contents = site.request("/page.txt")
    expect_equal("a file and its type", (contents, response.getheader("Content-Type")), (PAGE, "text/x-words"))
    expect_equal("a range", site.get("/page.txt", {"Range": "bytes=100-199"}), (206, PAGE[100:200]))
    expect_equal("an unchanged file", site.get("/page.txt", {"If-None-Match": response.headers["ETag"]}), (304, b""))
    expect_equal("an escaped path", site.get("/x/../%65nglish.txt"), (200, b"hello\n"))
    redirect = site.request("/folder")[0].getheader("Location")
    expect_equal("a redirection", redirect, f"https://{HOST}:{site.port}/folder/")
    expect_equal("a missing file", site.get("/absent")[0], 404)
    expect_match(r'<a href="french.txt">french.txt</a> .* 8\r$', site.get("/")[1].decode())
    curl = (
        "curl",
        "--silent",
        "--show-error",
        "--noproxy",
        "*",
        "--cacert",
        site.folder / "cert.pem",
        "--tls-max",
        "1.2",
    )
    expect_equal("curl with TLS 1.2", site.workspace.run(*curl, f"https://{HOST}:{site.port}/english.txt"), "hello\n")


def check_requests(site: Site) -> None:
    expect_equal("a cookie", site.get("/greeting", {"Cookie": "a=b; language=fr"}), (200, b"bonjour\n"))
    expect_equal("a subrequest", site.get("/composed.html?name=ada"), (200, b"ada, bonjour\n"))
    expect_equal("a long header", site.get("/greeting", {"X-Note": "n" * 7000}), (200, b"hello\n"))
    expect_equal("too long a header", site.get("/greeting", {"X-Note": "n" * 9000})[0], 400)
    expect_equal("a body", site.get("/greeting", body=PAGE), (200, b"hello\n"))


def check_connections(site: Site) -> None:
    connection = site.connect()
    connection.request("GET", "/large.txt")
    time.sleep(0.2)  # The socket fills, and TLS has to wait.
    expect_equal("a slow reader's file", connection.getresponse().read() == LARGE, True)
    request = b"GET /english.txt HTTP/1.1\r\nHost: h\r\n%s\r\n"
    connection.sock.sendall(request % b"" * (PIPELINED - 1) + request % b"Connection: close\r\n")
    with connection.sock.makefile("rb") as replies:
        expect_equal("pipelined replies", replies.read().count(b"\r\n\r\nhello\n"), PIPELINED)
    connection.close()

    with socket.create_connection((HOST, site.port), timeout=20) as clear:
        clear.sendall(request % b"")
        try:
            reply = clear.recv(4096)
        except ConnectionResetError:
            reply = b""
        expect_equal("whether a request without TLS is served", b"HTTP" in reply, False)

    with ThreadPoolExecutor(8) as pool:
        for answer in pool.map(site.get, ["/page.txt"] * 100):
            expect_equal("a concurrent request", answer, (200, PAGE))


def check_features(site: Site, generation: int) -> None:
    expect_equal("the configuration", site.request("/")[0].getheader("X-Generation"), str(generation))
    for feature in (check_files, check_requests, check_connections):
        feature(site)
    # The workers share this count, in private memory.
    statuses = [site.get(f"/limited?client={generation}")[0] for _ in range(4)]
    expect_equal("limit_req", statuses, [200, 200, 200, 429])


def check_logs(site: Site) -> None:
    expect_match(r'^127\.0\.0\.1 .* "GET /absent HTTP/1\.1" 404 ', site.decrypted("access.log"))
    errors = site.decrypted("error.log")
    expect_match(r'open\(\) ".*/absent" failed \(2: No such file', errors)
    expect_equal("alerts", re.findall(r".*\[(?:alert|crit|emerg)\].*", errors), [])
    for log in ("access.log", "error.log"):
        lines = (site.folder / log).read_text().splitlines()
        nonces = {expect_match(r"^\d+ ([\w+/]{16})[\w+/]+=*$", line).group(1) for line in lines}
        expect_equal(f"the different nonces in {log}", len(nonces), len(lines))


def check(workspace: Workspace) -> str:
    with serving(workspace, building.SERVER, workers=2) as (site, master):
        check_features(site, generation=1)
        site.configure(generation=2)
        site.signal(building.SERVER, "reload")
        expect_soon("the old workers to exit", lambda: site.decrypted("error.log").count("exited with code 0") == 2)
        check_features(site, generation=2)
        site.signal(building.SERVER, "quit")
        try:
            expect_equal("the master's exit status", master.wait(30), 0)
        except subprocess.TimeoutExpired:
            raise StepError("nginx did not shut down") from None
        check_logs(site)
    return "files, variables, subrequests, pipelining, limit_req and encrypted logs, before and after a reload"


PROGRAM = Program(
    name="private-nginx",
    package="nginx",
    build=building.server,
    build_tests=building.planted,
    check=check,
    binaries=(building.SERVER, building.PLANTED),
)
