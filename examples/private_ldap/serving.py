"""A running slapd, and Debian's clients for it."""

import base64
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_equal
from corpus.loopback import HOST, free_ports, wait_until_listening
from corpus.processes import Process
from corpus.workspace import Workspace
from examples.private_ldap.program import ROOT_DN, ROOT_PASSWORD, SUFFIX, Directory

Login = tuple[str, str]
AS_ROOT = (ROOT_DN, ROOT_PASSWORD)
INVALID_CREDENTIALS = 49
PUBLIC_REGION_END = 1 << 32
ACCESS_RULES = f"""
access to attrs=userPassword by self write by anonymous auth
access to dn.regex="^uid=([^,]+),{SUFFIX}$" by dn.exact,expand="uid=$1,{SUFFIX}" write by * read
access to * by * read
"""


@dataclass(frozen=True)
class Server:
    process: Process
    port: int
    directory: Directory
    environment: dict[str, str]

    def ask(self, client: str, login: Login | None, *arguments: str, text: str = "", status: int = 0) -> str:
        """Run a client, which must end with the status, and return what it prints."""
        identity = ("-D", login[0], "-w", login[1]) if login else ()
        command = (client, "-x", "-H", f"ldap://{HOST}:{self.port}", "-o", "ldif_wrap=no", *identity, *arguments)
        try:
            result = subprocess.run(
                command, input=text, env=self.environment, capture_output=True, text=True, timeout=60, check=False
            )
        except subprocess.TimeoutExpired:
            raise StepError(f"{client} got no answer") from None
        expect_equal(f"the status of {client} as {login} ({result.stderr.strip()})", result.returncode, status)
        return result.stdout

    def expect_login(self, login: Login) -> None:
        expect_equal("who is bound", self.ask("ldapwhoami", login), f"dn:{login[0]}\n")

    def expect_no_login(self, login: Login) -> None:
        self.ask("ldapwhoami", login, status=INVALID_CREDENTIALS)

    def public_memory(self) -> bytes:
        """Every page of the public region that is in use, which is all that an over-read could reach."""
        pages = []
        with Path(f"/proc/{self.process.pid}/mem").open("rb", buffering=0) as memory:
            mappings = Path(f"/proc/{self.process.pid}/maps").read_text()
            for start, end in re.findall(r"(?m)^(\w+)-(\w+) r", mappings):
                if int(end, 16) <= PUBLIC_REGION_END:
                    memory.seek(int(start, 16))
                    pages.append(memory.read(int(end, 16) - int(start, 16)))
        return b"".join(pages)


def values_of(attribute: str, ldif: str) -> list[bytes]:
    found = re.findall(rf"(?m)^{attribute}(::?) (.*)$", ldif)
    return [base64.b64decode(value) if colons == "::" else value.encode() for colons, value in found]


@contextmanager
def loaded(workspace: Workspace, binary: str, entries: Iterable[str]) -> Iterator[Directory]:
    with tempfile.TemporaryDirectory(prefix="private-ldap-") as folder:
        directory = Directory(Path(folder))
        directory.prepare(workspace.path, entries, ACCESS_RULES)
        workspace.run(*directory.loader(workspace.path / binary), env=directory.environment)
        yield directory


@contextmanager
def serving(workspace: Workspace, binary: str, directory: Directory, **settings: str) -> Iterator[Server]:
    (port,) = free_ports(1)
    command = directory.server(workspace.path / binary, port, "stats")
    with workspace.start(command, env=directory.environment | settings) as process:
        wait_until_listening(process, port)
        yield Server(process, port, directory, workspace.environment() | directory.environment)
        process.terminate()
        try:
            expect_equal("slapd's exit status", process.wait(60), 0)
        except subprocess.TimeoutExpired:
            raise StepError("slapd does not stop") from None
