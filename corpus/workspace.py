"""One program's build copy under one toolchain, with its log."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from corpus import sources
from corpus.errors import StepError
from corpus.hardening import require_hardened, require_no_report, require_verified
from corpus.locking import locked
from corpus.paths import ASSETS, BUILD
from corpus.processes import Command, Process, describe_exit, spawned
from corpus.recipe import Program, Replace, Run, Step, Unpack, Write, digest
from corpus.toolchains import ALLOW_BRANCHES, PLAIN, Toolchain, fingerprint

STEP_TIMEOUT = 1800
GATES = ("all", "minimal")


class Workspace:
    def __init__(self, program: Program, toolchain: Toolchain, gate: str | None = None) -> None:
        """With a gate, every command but those of the build runs under `bailey run`."""
        self.program = program
        self.launcher: Command = (BUILD / "bin" / "bailey", "run", f"--gate={gate}", "--") if gate else ()
        self.toolchain = toolchain
        self.path = BUILD / "corpus" / toolchain.name / program.name
        self.log = self.path.with_suffix(".build.log")
        self.reports = self.path.with_suffix(".reports.jsonl")

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path.with_suffix(".lock"))

    def build(self, *, tests: bool = False) -> None:
        """Bring the program up to date, and its test suite if asked. Whatever is stale starts from a clean copy."""
        source = sources.fetch(self.program.package)
        stages = {"program": self.program.build(self.toolchain)}
        if tests:
            stages["tests"] = self.program.build_tests(self.toolchain)
        digests = {name: digest(steps, source.name, fingerprint(self.toolchain)) for name, steps in stages.items()}
        stale = any(self._stamp(name).exists() and not self._is_current(name, digests[name]) for name in stages)
        if stale or not self._stamp("program").exists():
            shutil.rmtree(self.path, ignore_errors=True)
            shutil.copytree(source, self.path, symlinks=True, ignore=shutil.ignore_patterns(".pc"))
            self.log.write_text("")
        for name, steps in stages.items():
            self._perform(name, steps, digests[name])

    def build_workload(self) -> None:
        """Add our own driver or input to a finished build."""
        if self.program.workload:
            steps = self.program.workload.build(self.toolchain)
            self._perform("workload", steps, digest(steps))

    def check(self) -> str:
        """Run the program's checks. A report fails them, even from a process whose death the suite did not notice."""
        self.log = self.path.with_suffix(".check.log")
        self.log.write_text("")
        self.reports.write_text("")
        self.require_hardened(*self.program.binaries)
        try:
            return self.program.check(self)
        finally:
            # Raised here, a report replaces the failure that it caused.
            reported = self.reports.read_text(errors="replace")
            self.note(reported)
            require_no_report(self.log.read_text(errors="replace"))
            if reported:
                raise StepError(f"the runtime wrote a report to {self.reports.name}")

    def require_hardened(self, *patterns: str) -> None:
        for pattern in patterns:
            binaries = sorted(self.path.glob(pattern))
            if not binaries:
                raise StepError(f"the build made no {pattern}")
            for binary in binaries:
                if self.toolchain.private:
                    require_verified(binary, allows_branches=ALLOW_BRANCHES in self.toolchain.flags)
                elif self.toolchain.returns:
                    require_hardened(binary, self.toolchain.returns)

    @contextmanager
    def reference(self, *, tests: bool) -> Iterator["Workspace"]:
        """The plain build of the same program, to compare with."""
        if self.toolchain == PLAIN:
            yield self
            return
        plain = Workspace(self.program, PLAIN)
        with plain.locked():
            plain.build(tests=tests)
            plain.log, plain.reports = self.log, self.reports
            yield plain

    def environment(self, reports: Path | None = None) -> dict[str, str]:
        options = [os.environ.get("BAILEY_OPTIONS"), f"report={reports or self.reports}"]
        return self.toolchain.environment() | {"BAILEY_OPTIONS": ":".join(filter(None, options))}

    @contextmanager
    def start(
        self,
        command: Command,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        monitored: bool = True,
        **options: Any,
    ) -> Iterator[Process]:
        """Start a command with its output going to the log."""
        command = (*self.launcher, *command) if monitored else command
        self.note(f"$ {shlex.join(map(str, command))}\n")
        environment = self.environment() | dict(env or {})
        with (
            self.log.open("ab") as log,
            spawned(command, cwd=cwd or self.path, env=environment, stdout=log, stderr=log, **options) as process,
        ):
            yield process

    def run(self, *command: str | Path, check: bool = True, timeout: float = STEP_TIMEOUT, **options: Any) -> str:
        """Run a command to its end and return its output, which is also in the log."""
        start = self.log.stat().st_size if self.log.exists() else 0
        name = Path(command[0]).name
        with self.start(command, **options) as process:
            try:
                status = process.wait(timeout)
            except subprocess.TimeoutExpired:
                raise StepError(f"{name} did not finish in {timeout:.0f} s") from None
        if status < 0 or (check and status):
            raise StepError(f"{name} {describe_exit(status)}")
        with self.log.open("rb") as log:
            log.seek(start)
            log.readline()
            return log.read().decode(errors="replace")

    def run_suite(self, *command: str | Path, **options: Any) -> str:
        """Run tests that may try to reach the network."""
        return self.run(ASSETS / "only-loopback.sh", *command, **options)

    def program_id(self, process: Process) -> int:
        """The id of a started command that is by now running, which under `bailey run` is not the launcher's."""
        if not self.launcher:
            return process.pid
        # The launcher starts the monitor first.
        return int(
            subprocess.run(["pgrep", "--newest", f"--parent={process.pid}"], capture_output=True, check=True).stdout
        )

    def note(self, text: str) -> None:
        with self.log.open("a") as log:
            log.write(text)

    def log_tail(self, lines: int = 25) -> str:
        text = self.log.read_text(errors="replace") if self.log.exists() else ""
        return "\n".join(line[:200] for line in text.splitlines()[-lines:])

    def _stamp(self, stage: str) -> Path:
        return self.path / f".corpus-{stage}"

    def _is_current(self, stage: str, expected: str) -> bool:
        return self._stamp(stage).exists() and self._stamp(stage).read_text() == expected

    def _perform(self, stage: str, steps: Sequence[Step], stamp: str) -> None:
        if self._is_current(stage, stamp):
            return
        self._stamp(stage).write_text("unfinished")
        for step in steps:
            match step:
                case Run(command):
                    # The tools that a build compiles and then runs are hardened too.
                    require_no_report(self.run(*command, monitored=False))
                case Write(path, text):
                    (self.path / path).parent.mkdir(parents=True, exist_ok=True)
                    (self.path / path).write_text(text)
                case Unpack(package, path):
                    shutil.copytree(sources.fetch(package), self.path / path, symlinks=True, dirs_exist_ok=True)
                case Replace(path, old, new):
                    text = (self.path / path).read_text()
                    if old not in text:
                        raise StepError(f"cannot confine {path} to 127.0.0.1: it has no {old!r}")
                    (self.path / path).write_text(text.replace(old, new))
        self._stamp(stage).write_text(stamp)
