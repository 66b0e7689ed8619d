"""One program's runs under the path checks, with their log."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from corpus.debian import packages
from corpus.errors import StepError
from corpus.expect import expect_equal
from corpus.loopback import wait_until_listening
from corpus.paths import ASSETS, BUILD
from corpus.processes import Command, Process
from corpus.recipe import Program, no_steps
from corpus.toolchains import PLAIN
from corpus.workspace import Workspace

SCRIPTS = ASSETS / "debian"
# Busy programs make few sensitive calls. With these too, paths from all through the work are checked.
MORE_CALLS = "read,write,writev,pwrite64,sendto,sendmsg,sendfile,openat,close,brk,munmap,futex"
STATISTICS = re.compile(r"(?m)^bailey run: statistics\n(?:  .*\n)*")
FULL_SCALE = 10


@dataclass(frozen=True)
class Subject:
    name: str
    packages: tuple[str, ...]
    work: Callable[["Session"], str]
    """Raises StepError, or returns a few words on what passed."""


class Session(Workspace):
    def __init__(self, subject: Subject, *, is_full: bool) -> None:
        program = Program(subject.name, subject.packages[0], no_steps, lambda _: subject.work(self), binaries=())
        super().__init__(program, PLAIN)
        self.is_full = is_full
        self.scale = FULL_SCALE if is_full else 1
        self.path = packages.HOME / "work" / subject.name
        self.log = self.path.with_suffix(".check.log")
        self.reports = self.path.with_suffix(".reports.jsonl")

    def environment(self, reports: Path | None = None) -> dict[str, str]:
        own = {"PATH": "/usr/bin:/bin", "HOME": str(self.path), "LC_ALL": "C.UTF-8", "TZ": "UTC"}
        return own | {"XDG_CACHE_HOME": str(packages.HOME / "cache")} | packages.environment()

    def clear(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True)

    def checked(self, command: Command, libraries: Sequence[str] = ()) -> Command:
        options = [f"--paths-call={MORE_CALLS}", *(f"--paths-library={name}" for name in libraries)]
        launcher = BUILD / "bin" / "bailey"
        return (launcher, "run", "--paths", "--stats", "--wait", f"--report={self.reports}", *options, "--", *command)

    def compare(self, command: Command, libraries: Sequence[str] = ()) -> None:
        """The command must print the same alone and checked, each time in an empty folder."""
        outputs = []
        for words in (command, self.checked(command, libraries)):
            self.clear()
            outputs.append(STATISTICS.sub("", self.run(*words)).splitlines())
        if not outputs[0]:
            raise StepError("it printed nothing")
        for expected, found in zip_longest(*outputs):
            expect_equal("a line of output", found, expected)

    @contextmanager
    def serve(self, command: Command, port: int, libraries: Sequence[str] = (), status: int = 0) -> Iterator[Process]:
        """The body must tell the server to stop."""
        with self.start(self.checked(command, libraries)) as server:
            wait_until_listening(server, port)
            try:
                yield server
                code = server.wait(60)
                expect_equal("the server's exit status, as a shell gives it", 128 - code if code < 0 else code, status)
            except (OSError, subprocess.TimeoutExpired) as error:
                raise StepError(f"the server failed: {error}") from None

    def paths_checked(self) -> int:
        counts = re.findall(r"(?m)^  paths checked +(\d+)", self.log.read_text(errors="replace"))
        if not counts or "0" in counts:
            raise StepError("a run had no path checked")
        return sum(map(int, counts))


def as_root(*options: str) -> tuple[str, ...]:
    return options if os.geteuid() == 0 else ()
