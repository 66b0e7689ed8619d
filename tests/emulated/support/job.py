"""Runs one command in a guest, with this process's streams and circumstances.

A job is a folder, which agent/job.c reads. Deleting it ends the command.
    arguments, environment   NUL-terminated strings
    settings                 the same: folder, umask, user, group, then each limit as resource, soft and hard
    stdin, stdin-ended       the first grows until the second appears
    stdout, stderr           grow; with no stderr both go to stdout, in the order in which they were written
    status                   gets one line, the number from waitpid
"""

import os
import resource
import shutil
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from errors import EmulatorError
from guest import Guest

POLL_SECONDS = 0.01
CHUNK = 1 << 16
LIMITS = (resource.RLIMIT_CORE, resource.RLIMIT_STACK, resource.RLIMIT_MEMLOCK)


def run(guest: Guest, arguments: Sequence[str], seconds: float) -> int:
    """Return the command's wait status."""
    folder = guest.jobs / os.urandom(6).hex()
    folder.mkdir()
    try:
        _describe(folder, arguments)
        outputs = {1: "stdout"} if os.path.sameopenfile(1, 2) else {1: "stdout", 2: "stderr"}
        for name in ("stdin", "status", *outputs.values()):
            (folder / name).touch()
        threading.Thread(target=_forward_input, args=[folder], daemon=True).start()
        guest.announce(folder)
        status = _follow(guest, folder, outputs, time.monotonic() + seconds)
        if status is None:
            raise EmulatorError(f"{arguments[0]} did not finish in {seconds:g} seconds")
        return status
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _describe(folder: Path, arguments: Sequence[str]) -> None:
    def strings(values: Iterable[object]) -> bytes:
        return b"".join(os.fsencode(str(value)) + b"\0" for value in values)

    umask = os.umask(0)
    os.umask(umask)
    limits = [number for kind in LIMITS for number in (kind, *resource.getrlimit(kind))]
    (folder / "arguments").write_bytes(strings(arguments))
    # Python adds to os.environ as it starts.
    (folder / "environment").write_bytes(Path("/proc/self/environ").read_bytes())
    (folder / "settings").write_bytes(strings([os.getcwd(), umask, os.geteuid(), os.getegid(), *limits]))


def _forward_input(folder: Path) -> None:
    # The folder vanishes if the command ends first.
    with suppress(OSError), (folder / "stdin").open("ab", buffering=0) as file:
        while chunk := os.read(0, CHUNK):
            file.write(chunk)
    with suppress(OSError):
        (folder / "stdin-ended").touch()


def _follow(guest: Guest, folder: Path, outputs: dict[int, str], deadline: float) -> int | None:
    with ExitStack() as files:
        sources = {stream: files.enter_context((folder / name).open("rb", 0)) for stream, name in outputs.items()}
        while time.monotonic() < deadline:
            # Read first: once there is a status, the output is complete.
            status = (folder / "status").read_text()
            for stream, source in sources.items():
                pending = source.read()
                while pending:
                    pending = pending[os.write(stream, pending) :]
            if status.endswith("\n"):
                return int(status)
            guest.check_running()
            time.sleep(POLL_SECONDS)
    return None
