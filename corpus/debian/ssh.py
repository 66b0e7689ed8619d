"""OpenSSH's server, which has its own sandbox: a chroot, another user and a seccomp filter."""

import signal

from corpus.debian.host import HOME, PROGRAMS, USER, private_host
from corpus.debian.session import Session, Subject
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


def openssh(session: Session) -> str:
    (session.path / "page").write_bytes(PAGE)
    (session.path / "orders").write_text("put page sent\nrename sent kept\nget kept fetched\n")
    ssh = PROGRAMS / "bin/ssh"
    login = (ssh, "-i", "/etc/ssh/user")
    with private_host(session) as host:
        host.write("/etc/ssh/sshd_config", CONFIGURATION)
        host.write("/etc/ssh/ssh_config", CLIENT)
        for key in ("host", "user", "stranger"):
            session.run(PROGRAMS / "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"/etc/ssh/{key}")
        host.write("/etc/ssh/ssh_known_hosts", f"{HOST} {host.file('/etc/ssh/host.pub').read_text()}")
        with session.serve((PROGRAMS / "sbin/sshd", "-D", "-oLogLevel=debug3", "-E/run/sshd.log"), PORT) as server:
            expect_match("Permission denied", session.run(ssh, "-i", "/etc/ssh/stranger", HOST, "true", check=False))
            for _ in range(session.scale):
                expect_equal("a command", session.run(*login, HOST, "id -un | tr a-z A-Z"), f"{USER.upper()}\n")
            expect_match("^/dev/pts/", session.run(*login, "-tt", HOST, "tty"))
            tunnel = f"-oProxyCommand={' '.join(map(str, login))} -W {HOST}:{PORT} {HOST}"
            expect_equal("a tunnel", session.run(*login, "-C", tunnel, HOST, "pwd"), f"{HOME}\n")
            session.run(PROGRAMS / "bin/sftp", "-S", *login, "-b", "orders", HOST)
            expect_equal("a file's round trip", (session.path / "fetched").read_bytes(), PAGE)
            server.send_signal(signal.SIGTERM)
        log = host.file("/run/sshd.log").read_text()
        expect_match("attaching seccomp filter program", log)
        expect_equal("children that were killed", log.count("terminated by signal"), 0)
    return "logins through its sandbox, a terminal, a tunnel and SFTP"


SSH_SERVER = Subject("openssh", ("openssh-server", "openssh-client", "openssh-sftp-server"), openssh)
