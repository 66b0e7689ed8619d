"""The FTP servers, with curl as their client."""

import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from corpus.debian.host import (
    FETCHES,
    HOME,
    PASSWORD,
    PROGRAMS,
    SMALL_FILE,
    TIMED_CLIENT,
    USER,
    Daemon,
    Host,
    private_host,
)
from corpus.debian.session import Session
from corpus.expect import expect_equal, expect_match
from corpus.loopback import HOST
from corpus.processes import Command
from corpus.programs.nginx import PAGE

PORT = 21
URL = f"ftp://{HOST}"
CERTIFICATE = "/etc/ssl/private/pure-ftpd.pem"
CLIENTS = 4
LOAD = (*TIMED_CLIENT, "ftp", HOST, USER, PASSWORD, SMALL_FILE, str(FETCHES))

VSFTPD = f"""\
listen=YES
listen_address={HOST}
anonymous_enable=NO
local_enable=YES
write_enable=YES
chroot_local_user=YES
allow_writeable_chroot=YES
secure_chroot_dir=/run/empty
ssl_enable=YES
force_local_logins_ssl=NO
force_local_data_ssl=NO
rsa_cert_file={CERTIFICATE}
"""
PROFTPD = f"""\
DefaultAddress {HOST}
Port {PORT}
SocketBindTight on
UseIPv6 off
UseReverseDNS off
User nobody
Group nobody
DefaultRoot ~
AllowOverwrite on
DelayEngine off
"""
PURE_FTPD = ("--login=pam", "--chrooteveryone", "--dontresolve", "--tls=1", "--syslogfacility=none")


@dataclass(frozen=True)
class Server:
    name: str
    package: str
    arguments: Command
    files: dict[str, str] = field(default_factory=dict)
    has_tls: bool = True
    status: int = 0
    """When it is told to stop."""


SERVERS = [
    Server("vsftpd", "vsftpd", ("/etc/vsftpd.conf",), {"/etc/vsftpd.conf": VSFTPD}, status=128 + signal.SIGTERM),
    Server("proftpd", "proftpd-core", ("--nodaemon",), {"/etc/proftpd/proftpd.conf": PROFTPD}, has_tls=False),
    Server("pure-ftpd", "pure-ftpd", ("--bind", f"{HOST},{PORT}", *PURE_FTPD)),
]


@contextmanager
def running(server: Server, session: Session) -> Iterator[Host]:
    with private_host(session) as host:
        for path, text in {CERTIFICATE: "", **server.files}.items():
            host.write(path, text)
        request = ("-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-config", "/dev/null")
        session.run("openssl", "req", *request, "-keyout", CERTIFICATE, "-out", CERTIFICATE)
        with session.serve((PROGRAMS / "sbin" / server.name, *server.arguments), PORT, status=server.status) as process:
            yield host
            process.send_signal(signal.SIGTERM)


def curl(session: Session, *words: str, password: str = PASSWORD, check: bool = True) -> str:
    return session.run("curl", "-sS", "--insecure", "--user", f"{USER}:{password}", *words, check=check, timeout=120)


def transfer(session: Session, host: Host, options: tuple[str, ...], client: int) -> None:
    name, count = f"file{client}", 3 * session.scale
    curl(session, *options, "--upload-file", "page", f"{URL}/{name}-sent")
    expect_equal("an upload", host.file(HOME / f"{name}-sent").read_bytes(), PAGE)
    curl(session, *options, *(word for turn in range(count) for word in (f"{URL}/{name}-sent", f"-o{name}-{turn}")))
    for turn in range(count):
        expect_equal("a download", (session.path / f"{name}-{turn}").read_bytes(), PAGE)


def use_server(server: Server, session: Session) -> str:
    (session.path / "page").write_bytes(PAGE)
    with running(server, session) as host:
        expect_match("530", curl(session, URL, password="wrong", check=False))
        for options in [(), ("--ftp-port", HOST), ("--ssl-reqd", "--tls-max", "1.2")][: 2 + server.has_tls]:
            with ThreadPoolExecutor(CLIENTS) as pool:
                list(pool.map(partial(transfer, session, host, options), range(CLIENTS)))
        orders = ("MKD folder", "RNFR file0-sent", "RNTO folder/moved", "DELE file1-sent")
        listing = curl(session, *(f"-Q{order}" for order in orders), f"{URL}/folder/")
        expect_match(rf" {len(PAGE)} .* moved", listing)
        expect_equal("a deleted file", host.file(HOME / "file1-sent").exists(), False)
    return f"PAM logins, chroot, listings, and passive{', TLS' if server.has_tls else ''} and active transfers"


FTP_SERVERS = [
    Daemon(server.name, (server.package,), partial(use_server, server), partial(running, server), LOAD)
    for server in SERVERS
]
