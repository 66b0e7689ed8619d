"""Trials of the FTP, mail and SSH servers. Each runs in a private host, so two copies can have the same port."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from bench.launching import LOAD_CORE, MEASURED_CORE, pinned
from bench.pairing import Sample, Trial
from bench.trials import command_trial
from corpus.debian import packages
from corpus.debian.host import Daemon
from corpus.debian.session import Session
from corpus.processes import Command
from corpus.toolchains import PLAIN

# After a session ends, proftpd takes no connection for half a second.
REST_SECONDS = 0.55

Launcher = Callable[[Command], Command]


class TimedSession(Session):
    def __init__(self, daemon: Daemon, launch: Launcher) -> None:
        super().__init__(daemon, is_full=False)
        self.launch = launch

    def checked(self, command: Command, _libraries: Sequence[str] = ()) -> Command:
        return pinned(MEASURED_CORE, self.launch(command))


@contextmanager
def daemon_trial(daemon: Daemon, label: str, launch: Launcher) -> Iterator[Trial]:
    """A request is all of one client's work."""
    packages.fetch(daemon.packages)
    session = TimedSession(replace(daemon, name=f"{daemon.name}-{label}"), launch)
    with session.locked():
        session.clear()
        with daemon.running(session):
            client = command_trial((*session.launcher, *pinned(LOAD_CORE, daemon.load)), PLAIN, result=None)

            def trial() -> Sample:
                time.sleep(REST_SECONDS)
                return Sample({"requests_per_s": 1000 / client().metrics["wall_ms"]})

            yield trial
