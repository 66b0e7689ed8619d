"""No process of the tree outlives the monitor, or a launcher that is killed."""

import os
import signal

from tests.gate.Inputs.launching import Launcher, has_ended, launched, monitor_of, read_line, wait_for

# A child, one in a session of its own that ignores signals, and one that makes no call at all.
CHILDREN = """
sleep 300 & echo $!
(trap '' TERM HUP INT; exec setsid sleep 300) & echo $!
sh -c 'echo $$; while :; do :; done' &
"""


def read_ids(launcher: Launcher) -> list[int]:
    return [int(read_line(launcher)) for _ in range(3)]


def expect_end_of(tree: list[int]) -> None:
    wait_for("the tree to die", lambda: all(map(has_ended, tree)))


for gate in ("--gate=all", "--gate=minimal"):
    with launched(gate, "sh", "-c", CHILDREN + "wait") as launcher:
        tree = read_ids(launcher)
        os.kill(monitor_of(tree[0]), signal.SIGKILL)
        expect_end_of(tree)
        assert "bailey: the monitor was killed by signal 9" in launcher.communicate()[1]
        assert launcher.returncode == 125

with launched("sh", "-c", CHILDREN + "wait") as launcher:
    tree = read_ids(launcher)
    monitor = monitor_of(tree[0])
    launcher.kill()
    expect_end_of([*tree, monitor])

# The launcher returns with the program, and the monitor stays with what that left behind.
with launched("sh", "-c", CHILDREN + "exit 6") as launcher:
    tree = read_ids(launcher)
    assert launcher.wait() == 6
    (monitor,) = set(map(monitor_of, tree))
    os.kill(monitor, signal.SIGKILL)
    expect_end_of(tree)
