"""signals.py LISTENER: each signal reaches the program once, from its real sender, however it was addressed."""

import os
import signal
import sys

from tests.gate.Inputs.launching import Launcher, launched, monitor_of, read_line, stop

# It comes after all the others, so nothing that was sent before it is still on its way.
FENCE = signal.SIGRTMAX


def expect_once(launcher: Launcher, number: int) -> None:
    assert (line := read_line(launcher)) == f"{number} from {os.getpid()}", (number, line)
    launcher.send_signal(FENCE)
    assert (line := read_line(launcher)).startswith(f"{FENCE} from"), f"signal {number} came again: {line}"


def try_each_address(listener: str) -> None:
    with launched(listener) as launcher:
        program = int(read_line(launcher))
        monitor = monitor_of(program)
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGWINCH, signal.SIGRTMIN):
            for target in (launcher.pid, -launcher.pid):
                os.kill(target, number)
                expect_once(launcher, number)
            # As `kill $(pidof bailey)` does.
            os.kill(monitor, number)
            os.kill(launcher.pid, number)
            expect_once(launcher, number)


def try_waiting_program(listener: str) -> None:
    with launched(listener, "sigwait") as launcher:
        read_line(launcher)
        for target in (launcher.pid, -launcher.pid):
            os.kill(target, signal.SIGRTMIN)
            assert read_line(launcher).startswith(f"{signal.SIGRTMIN} from")
            launcher.send_signal(FENCE)
            assert read_line(launcher).startswith(f"{FENCE} from")


def try_fatal_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGSEGV, signal.SIGPIPE):
        with launched("sh", "-c", "echo ready; read line") as launcher:
            read_line(launcher)
            launcher.send_signal(number)
            assert launcher.wait() == 128 + number, (number, launcher.returncode)


def try_stopping() -> None:
    with launched("sh", "-c", "kill -STOP $$; echo continued; read line; exit 4") as launcher:
        assert os.WSTOPSIG(os.waitpid(launcher.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
        launcher.send_signal(signal.SIGCONT)
        assert read_line(launcher) == "continued"
        stop(launcher.pid)
        launcher.send_signal(signal.SIGCONT)
        launcher.communicate("\n")
        assert launcher.returncode == 4


try_each_address(sys.argv[1])
try_waiting_program(sys.argv[1])
try_fatal_signals()
try_stopping()
