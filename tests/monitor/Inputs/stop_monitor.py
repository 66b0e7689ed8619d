"""stop_monitor.py FILE COMMAND...: stops the command's monitor, lets its program go on until it waits, and resumes."""

import mmap
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

PATIENCE_SECONDS = 60


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.002)


def status_field(task, name):
    return re.search(rf"{name}:\s*(\S+)", (task / "status").read_text()).group(1)


def main(path, *command):
    Path(path).write_bytes(bytes(8))
    with open(path, "r+b") as file:
        shared = memoryview(mmap.mmap(file.fileno(), 8)).cast("i")
    # In our own process group, the kernel would continue the monitor if the shell that started the tests ended.
    with subprocess.Popen(command, start_new_session=True) as launcher:
        try:
            wait_for("the program to start", lambda: shared[0])
            program = Path(f"/proc/{shared[0]}")
            monitor = int(status_field(program, "TracerPid"))
            os.kill(monitor, signal.SIGSTOP)
            try:
                threads = Path(f"/proc/{monitor}/task")
                wait_for("the monitor to stop", lambda: all(status_field(t, "State") == "T" for t in threads.iterdir()))
                shared[1] = 1
                wait_for("the program to be held", lambda: status_field(program, "State") == "t")
                print("the program waits for the stopped monitor", flush=True)
            finally:
                os.kill(monitor, signal.SIGCONT)
        except BaseException:
            launcher.kill()
            raise
    print("status", launcher.returncode)


main(*sys.argv[1:])
