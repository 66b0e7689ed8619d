"""A private host for daemons that want users, PAM and files in /etc. It has loopback and no other network."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpus.debian.packages import TREE
from corpus.debian.session import SCRIPTS, Session, Subject
from corpus.expect import expect_soon
from corpus.processes import Command

# As host.sh has them.
PROGRAMS = Path("/run/debian/usr")
HOME = Path("/run/home")
USER = PASSWORD = "visitor"
# In the user's home, for timed clients to fetch. The size and the count are those of the paper's FTP load.
SMALL_FILE, SMALL_BYTES, FETCHES = "small", 1024, 100
TIMED_CLIENT = ("/usr/bin/python3", "-IS", SCRIPTS / "clients.py")


@dataclass(frozen=True)
class Host:
    root: Path

    def file(self, path: str | Path) -> Path:
        """Our way to one of its files."""
        return self.root / Path(path).relative_to("/")

    def write(self, path: str | Path, text: str) -> None:
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        self.file(path).write_text(text)


@dataclass(frozen=True)
class Daemon(Subject):
    running: Callable[[Session], AbstractContextManager[Host]]
    load: Command
    """A client's work, to time while it runs."""


@contextmanager
def private_host(session: Session) -> Iterator[Host]:
    """Meanwhile, all of the session's commands run there."""
    with session.start(("unshare", "--mount", "--net", SCRIPTS / "host.sh", TREE)) as keeper:
        host = Host(Path(f"/proc/{keeper.pid}/root"))
        name = Path(f"/proc/{keeper.pid}/comm")
        expect_soon("the private host", lambda: name.read_text() == "sleep\n", timeout=60)
        host.write(HOME / SMALL_FILE, "x" * SMALL_BYTES)
        session.launcher = ("nsenter", f"--target={keeper.pid}", "--mount", "--net", f"--wd={session.path}")
        try:
            yield host
        finally:
            session.launcher = ()
