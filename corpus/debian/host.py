"""A private host for daemons that want users, PAM and files in /etc. It has loopback and no other network."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpus.debian.packages import TREE
from corpus.debian.session import SCRIPTS, Session
from corpus.expect import expect_soon

# As host.sh has them.
PROGRAMS = Path("/run/debian/usr")
HOME = Path("/run/home")
USER = PASSWORD = "visitor"


@dataclass(frozen=True)
class Host:
    root: Path

    def file(self, path: str | Path) -> Path:
        """Our way to one of its files."""
        return self.root / Path(path).relative_to("/")

    def write(self, path: str | Path, text: str) -> None:
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        self.file(path).write_text(text)


@contextmanager
def private_host(session: Session) -> Iterator[Host]:
    """Meanwhile, all of the session's commands run there."""
    with session.start(("unshare", "--mount", "--net", SCRIPTS / "host.sh", TREE)) as keeper:
        host = Host(Path(f"/proc/{keeper.pid}/root"))
        name = Path(f"/proc/{keeper.pid}/comm")
        expect_soon("the private host", lambda: name.read_text() == "sleep\n", timeout=60)
        session.launcher = ("nsenter", f"--target={keeper.pid}", "--mount", "--net", f"--wd={session.path}")
        try:
            yield host
        finally:
            session.launcher = ()
