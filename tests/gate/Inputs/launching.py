"""What the scenarios share. Each waits for a state, and never for a length of time."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

BAILEY = os.environ["BAILEY"]
PATIENCE = 60

Launcher = subprocess.Popen[str]


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.002)


def status_field(process: int, name: str) -> str:
    """Empty once the process has gone."""
    with suppress(FileNotFoundError, ProcessLookupError):
        lines = Path(f"/proc/{process}/status").read_text().splitlines()
        return next(line.split()[1] for line in lines if line.startswith(f"{name}:"))
    return ""


def has_ended(process: int) -> bool:
    return status_field(process, "State") in ("", "Z", "X")


def monitor_of(process: int) -> int:
    monitor = int(status_field(process, "TracerPid"))
    assert monitor > 0, f"nothing traces process {process}"
    return monitor


def stop(process: int) -> None:
    os.kill(process, signal.SIGSTOP)
    wait_for(f"process {process} to stop", lambda: status_field(process, "State") in ("T", "t"))


def read_line(launcher: Launcher) -> str:
    assert launcher.stdout
    return launcher.stdout.readline().rstrip("\n")


@contextmanager
def launched(*arguments: str) -> Iterator[Launcher]:
    """Runs `bailey run` in a session of its own, with pipes for all three streams."""
    pipe = subprocess.PIPE
    command = [BAILEY, "run", *arguments]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as launcher:
        signal.alarm(2 * PATIENCE)
        try:
            yield launcher
        finally:
            if launcher.poll() is None:
                os.killpg(launcher.pid, signal.SIGKILL)


def _give_up(_number: int, _frame: object) -> None:
    raise TimeoutError


signal.signal(signal.SIGALRM, _give_up)
# A caller that started us in the background has these ignored, and the program would inherit that.
for _inherited in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    signal.signal(_inherited, signal.SIG_DFL)
