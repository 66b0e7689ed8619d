"""holding.py PROGRAM FOLDER: with the monitor stopped, a covered call waits and has no effect, and the others pass."""

import mmap
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.gate.Inputs.launching import launched, monitor_of, read_line, status_field, stop, wait_for

program, folder = sys.argv[1], Path(sys.argv[2])
GO, DONE = 0, 1

NEVER = {"getpid", "private-mapping", "stat"}
UNDER_ALL = {"write", "stdio", "raw-write", "raw-mkdir", "shared-mapping", "socket"}
ALWAYS = {"exec", "code-mapping", "sigaction", "setuid", "fork", "unknown-number", "x32", "i386"}
WITH_MARKER = {"write", "stdio", "raw-write", "raw-mkdir", "exec"}


def has_marker() -> bool:
    return (folder / "file").stat().st_size > 0 or (folder / "made").exists()


def is_held(gate: str, call: str) -> bool:
    with (folder / "flags").open("w+b") as file:
        file.truncate(mmap.PAGESIZE)
        flags = mmap.mmap(file.fileno(), mmap.PAGESIZE)
    with launched(f"--gate={gate}", program, call) as launcher:
        process = int(read_line(launcher))
        wait_for("the program to spin", lambda: flags[DONE] == ord("-"))
        monitor = monitor_of(process)
        stop(monitor)
        flags[GO] = 1
        wait_for(f"{call} to pass or be held", lambda: status_field(process, "State") == "t")
        held = flags[DONE] != ord("+")
        assert has_marker() == (call in WITH_MARKER and not held), call
        os.kill(monitor, signal.SIGCONT)
        assert launcher.wait() == 0, (call, launcher.communicate())
    assert has_marker() == (call in WITH_MARKER), call
    if (folder / "made").exists():
        (folder / "made").rmdir()
    return held


os.chdir(folder)
has_i386 = subprocess.run([program, "i386", "probe"], check=False).returncode == 0
for call in sorted((NEVER | UNDER_ALL | ALWAYS) - (set() if has_i386 else {"i386"})):
    assert is_held("all", call) == (call not in NEVER), call
    assert is_held("minimal", call) == (call in ALWAYS), call
