"""Child processes that never outlive the step that started them."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from corpus.errors import StepError

Command = Sequence[str | Path]
Process = subprocess.Popen[bytes]

_groups: set[int] = set()
_interrupted = threading.Event()


@contextmanager
def spawned(command: Command, **options: Any) -> Iterator[Process]:
    """Run a command in a process group of its own, and kill that group on the way out."""
    if _interrupted.is_set():
        raise StepError("interrupted")
    try:
        process = subprocess.Popen(command, start_new_session=True, **{"stdin": subprocess.DEVNULL, **options})
    except OSError as error:
        raise StepError(f"cannot run {command[0]}: {error.strerror}") from None
    with process:
        _groups.add(process.pid)
        try:
            yield process
        finally:
            _kill_group(process.pid)
            _groups.discard(process.pid)


def stop_children_on_interrupt() -> None:
    """Children have their own sessions, so the terminal's signals reach them only through us."""

    def stop(number: int, _frame: object) -> None:
        _interrupted.set()
        for group in list(_groups):
            _kill_group(group)
        sys.exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)


def describe_exit(status: int) -> str:
    """Put a `Popen.returncode` into words."""
    return f"died by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
