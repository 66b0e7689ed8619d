"""The files and keys that the patched nginx runs with, and a client for it."""

import http.client
import os
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.errors import StepError
from corpus.hardening import require_no_report
from corpus.loopback import HOST, free_ports, wait_until_listening
from corpus.processes import Process
from corpus.programs.nginx import PAGE, Configuration
from corpus.workspace import Workspace
from examples.private_nginx.building import HERE

ENVIRONMENT = {"NGINX_SECRETS": "."}
LARGE = PAGE * 40
SALARIES = b"Ada earns 1843 guineas\n"
FILES = {
    "page.txt": PAGE,
    "large.txt": LARGE,
    "salaries.txt": SALARIES * 100,
    "english.txt": b"hello\n",
    "french.txt": b"bonjour\n",
    "composed.html": b'<!--# echo var="arg_name" -->, <!--# include virtual="/french.txt" -->',
}


def make_secrets(folder: Path) -> None:
    (folder / "log.key").write_bytes(os.urandom(32))
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem")
    name = ("-subj", "/CN=private", "-addext", f"subjectAltName=IP:{HOST}")
    subprocess.run(
        ["openssl", "req", "-x509", *key, *name, "-out", "cert.pem"], cwd=folder, capture_output=True, check=True
    )


class Site:
    def __init__(self, workspace: Workspace, folder: Path, workers: int) -> None:
        self.workspace, self.folder, self.workers = workspace, folder, workers
        (self.port,) = free_ports(1)
        (folder / "html" / "folder").mkdir(parents=True)
        for name, contents in FILES.items():
            (folder / "html" / name).write_bytes(contents)
        (folder / "site.types").write_text("types { text/html html; text/x-words txt; }\n")
        # Under root the workers become nobody.
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        make_secrets(folder)
        self.context = ssl.create_default_context(cafile=folder / "cert.pem")
        self.configure(generation=1)

    def configure(self, generation: int) -> None:
        text = Configuration((HERE / "nginx.conf").read_text())
        (self.folder / "nginx.conf").write_text(
            text.substitute(port=self.port, workers=self.workers, generation=generation)
        )

    def command(self, binary: str, *options: str) -> tuple[str | Path, ...]:
        return (self.workspace.path / binary, "-p", self.folder, "-c", "nginx.conf", "-e", "error.log", *options)

    def signal(self, binary: str, name: str) -> None:
        self.workspace.run(*self.command(binary, "-s", name), cwd=self.folder, env=ENVIRONMENT)

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(HOST, self.port, timeout=20, context=self.context)

    def request(
        self, path: str, headers: dict[str, str] | None = None, body: bytes | None = None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        connection = self.connect()
        try:
            connection.request("GET", path, body, headers or {})
            response = connection.getresponse()
            return response, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise StepError(f"request for {path}: {error}") from None
        finally:
            connection.close()

    def get(self, path: str, headers: dict[str, str] | None = None, body: bytes | None = None) -> tuple[int, bytes]:
        response, contents = self.request(path, headers, body)
        return response.status, contents

    def decrypted(self, log: str) -> str:
        """Fails unless every line is an entry."""
        with (self.folder / log).open("rb") as lines:
            reader = (self.workspace.path / "read_log", self.folder / "log.key")
            result = subprocess.run(reader, stdin=lines, capture_output=True, text=True, errors="replace", check=False)
        require_no_report(result.stdout)
        if result.returncode:
            raise StepError(f"{log}: {result.stderr.strip()}")
        return result.stdout


@contextmanager
def serving(workspace: Workspace, binary: str, workers: int) -> Iterator[tuple[Site, Process]]:
    with tempfile.TemporaryDirectory(prefix="private-nginx-") as folder:
        site = Site(workspace, Path(folder), workers)
        with workspace.start(site.command(binary), cwd=site.folder, env=ENVIRONMENT) as master:
            wait_until_listening(master, site.port)
            yield site, master
