"""An interactive shell suspends, resumes and interrupts a program under `bailey run`."""

import os
import pty
import re
import select
import shlex
import signal

from tests.gate.Inputs.launching import BAILEY, PATIENCE, status_field, wait_for


class Terminal:
    def __init__(self) -> None:
        self.shell, self.master = pty.fork()
        if self.shell == 0:
            for number in (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe("bash", ["bash", "--norc", "--noediting", "-ib"], os.environ | {"PS1": "> ", "HISTFILE": ""})
        self.unread = ""

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def expect(self, pattern: str) -> re.Match[str]:
        while not (match := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], PATIENCE)[0], f"no {pattern!r} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode()
        self.unread = self.unread[match.end() :]
        return match


def converse(terminal: Terminal) -> None:
    script = 'test -t 0 && test -t 1 && echo "id $$" > /dev/tty; while read -r line; do echo "<$line>"; done'
    terminal.type(shlex.join([BAILEY, "run", "sh", "-c", script]) + "\n")
    program = int(terminal.expect(r"id (\d+)\r").group(1))
    terminal.type("one\n")
    terminal.expect("<one>")

    for _ in range(3):
        terminal.type("\x1a")
        terminal.expect("Stopped")
        assert status_field(program, "State") in ("T", "t")
        # In the background, its next read of the terminal stops it again.
        terminal.type("bg; echo sent $?\n")
        terminal.expect(r"(?s)sent 0.*Stopped|Stopped.*sent 0")
        terminal.type("fg\n")
        wait_for("the program to continue", lambda: status_field(program, "State") == "S")
        terminal.type("two\n")
        terminal.expect("<two>")

    terminal.type("\x03")
    terminal.expect("> ")
    terminal.type("echo status $?\n")
    terminal.expect("status 130")


session = Terminal()
try:
    converse(session)
finally:
    os.close(session.master)
    os.waitpid(session.shell, 0)
