"""OpenSSH's server, which has its own sandbox: a chroot, another user and a seccomp filter."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from corpus.debian.host import FETCHES, HOME, PROGRAMS, SMALL_FILE, USER, Daemon, Host, private_host
from corpus.debian.session import Session
from corpus.expect import expect_equal, expect_match
from corpus.loopback import HOST
from corpus.programs.nginx import PAGE

PORT = 22
CONFIGURATION = f"""\
ListenAddress {HOST}
HostKey /etc/ssh/host
AuthorizedKeysFile /etc/ssh/user.pub
UsePAM yes
Subsystem sftp {PROGRAMS}/lib/openssh/sftp-server
"""
CLIENT = f"""\
User {USER}
BatchMode yes
LogLevel error
"""
SSH = PROGRAMS / "bin/ssh"
LOGIN = (SSH, "-i", "/etc/ssh/user")
SFTP = (PROGRAMS / "bin/sftp", "-S", *LOGIN, "-b")


@contextmanager
def running(session: Session, *options: str) -> Iterator[Host]:
    (session.path / "fetches").write_text(f"@get {SMALL_FILE}\n" * FETCHES)
    with private_host(session) as host:
        host.write("/etc/ssh/sshd_config", CONFIGURATION)
        host.write("/etc/ssh/ssh_config", CLIENT)
        for key in ("host", "user", "stranger"):
            session.run(PROGRAMS / "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"/etc/ssh/{key}")
        host.write("/etc/ssh/ssh_known_hosts", f"{HOST} {host.file('/etc/ssh/host.pub').read_text()}")
        with session.serve((PROGRAMS / "sbin/sshd", "-D", *options, f"-E{session.path}/sshd.log"), PORT) as server:
            yield host
            server.send_signal(signal.SIGTERM)


def openssh(session: Session) -> str:
    (session.path / "page").write_bytes(PAGE)
    (session.path / "orders").write_text("put page sent\nrename sent kept\nget kept fetched\n")
    with running(session, "-oLogLevel=debug3"):
        expect_match("Permission denied", session.run(SSH, "-i", "/etc/ssh/stranger", HOST, "true", check=False))
        for _ in range(session.scale):
            expect_equal("a command", session.run(*LOGIN, HOST, "id -un | tr a-z A-Z"), f"{USER.upper()}\n")
        expect_match("^/dev/pts/", session.run(*LOGIN, "-tt", HOST, "tty"))
        tunnel = f"-oProxyCommand={' '.join(map(str, LOGIN))} -W {HOST}:{PORT} {HOST}"
        expect_equal("a tunnel", session.run(*LOGIN, "-C", tunnel, HOST, "pwd"), f"{HOME}\n")
        session.run(*SFTP, "orders", HOST)
        expect_equal("a file's round trip", (session.path / "fetched").read_bytes(), PAGE)
    log = (session.path / "sshd.log").read_text()
    expect_match("attaching seccomp filter program", log)
    expect_equal("children that were killed", log.count("terminated by signal"), 0)
    return "logins through its sandbox, a terminal, a tunnel and SFTP"


PACKAGES = ("openssh-server", "openssh-client", "openssh-sftp-server")
SSH_SERVER = Daemon("openssh", PACKAGES, openssh, running, (*SFTP, "fetches", HOST))
