"""daemons.py FIFO: a daemon stays supervised, holds up no pipe, and takes the monitor with it when it ends."""

import os
import signal
import sys
from pathlib import Path

from tests.gate.Inputs.launching import has_ended, launched, monitor_of, read_line, wait_for

fifo = Path(sys.argv[1])
fifo.unlink(missing_ok=True)
os.mkfifo(fifo)
DAEMON = """setsid sh -c 'echo $$; exec <&- >/dev/null 2>&1; /bin/echo alive > "$0"' "$0" & exit 5"""

with launched("sh", "-c", DAEMON, str(fifo)) as launcher:
    daemon = int(launcher.communicate()[0])
    assert launcher.returncode == 5
    monitor = monitor_of(daemon)
    assert os.getsid(monitor) != launcher.pid
    assert fifo.read_text() == "alive\n"
    wait_for("the monitor to end", lambda: has_ended(monitor))

with launched("--wait", "sh", "-c", DAEMON, str(fifo)) as launcher:
    read_line(launcher)
    assert launcher.stdout
    assert launcher.stdout.read() == ""
    assert launcher.poll() is None
    assert fifo.read_text() == "alive\n"
    assert launcher.wait() == 5

# With the program gone, a signal to the launcher goes to the daemon.
with launched("--wait", "sh", "-c", "setsid sleep 300 & echo $$") as launcher:
    program = int(read_line(launcher))
    wait_for("the program to be reaped", lambda: not Path(f"/proc/{program}").exists())
    launcher.send_signal(signal.SIGTERM)
    assert launcher.wait() == 0
