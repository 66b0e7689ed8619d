"""The FTP servers, with curl as their client."""

import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from corpus.debian.host import HOME, PASSWORD, PROGRAMS, USER, Host, private_host
from corpus.debian.session import Session, Subject
from corpus.expect import expect_equal, expect_match
from corpus.loopback import HOST
from corpus.processes import Command
from corpus.programs.nginx import PAGE

PORT = 21
URL = f"ftp://{HOST}"
CERTIFICATE = "/etc/ssl/private/pure-ftpd.pem"
CLIENTS = 4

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
"""


def curl(session: Session, *words: str, password: str = PASSWORD, check: bool = True) -> str:
    return session.run("curl", "-sS", "--insecure", "--user", f"{USER}:{password}", *words, check=check, timeout=120)


def transfer(session: Session, host: Host, options: tuple[str, ...], client: int) -> None:
    name, count = f"file{client}", 3 * session.scale
    curl(session, *options, "--upload-file", "page", f"{URL}/{name}-sent")
    expect_equal("an upload", host.file(HOME / f"{name}-sent").read_bytes(), PAGE)
    curl(session, *options, *(word for turn in range(count) for word in (f"{URL}/{name}-sent", f"-o{name}-{turn}")))
    for turn in range(count):
        expect_equal("a download", (session.path / f"{name}-{turn}").read_bytes(), PAGE)


def use_server(session: Session, host: Host, command: Command, *, has_tls: bool, status: int = 0) -> str:
    (session.path / "page").write_bytes(PAGE)
    host.write(CERTIFICATE, "")
    request = ("-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-config", "/dev/null")
    session.run("openssl", "req", *request, "-keyout", CERTIFICATE, "-out", CERTIFICATE)
    with session.serve(command, PORT, status=status) as server:
        expect_match("530", curl(session, URL, password="wrong", check=False))
        for options in [(), ("--ftp-port", HOST), ("--ssl-reqd", "--tls-max", "1.2")][: 2 + has_tls]:
            with ThreadPoolExecutor(CLIENTS) as pool:
                list(pool.map(partial(transfer, session, host, options), range(CLIENTS)))
        orders = ("MKD folder", "RNFR file0-sent", "RNTO folder/moved", "DELE file1-sent")
        listing = curl(session, *(f"-Q{order}" for order in orders), f"{URL}/folder/")
        expect_match(rf" {len(PAGE)} .* moved", listing)
        expect_equal("a deleted file", host.file(HOME / "file1-sent").exists(), False)
        server.send_signal(signal.SIGTERM)
    return f"PAM logins, chroot, listings, and passive{', TLS' if has_tls else ''} and active transfers"


def vsftpd(session: Session) -> str:
    with private_host(session) as host:
        host.write("/etc/vsftpd.conf", VSFTPD)
        command = (PROGRAMS / "sbin/vsftpd", "/etc/vsftpd.conf")
        return use_server(session, host, command, has_tls=True, status=128 + signal.SIGTERM)


def proftpd(session: Session) -> str:
    with private_host(session) as host:
        host.write("/etc/proftpd/proftpd.conf", PROFTPD)
        return use_server(session, host, (PROGRAMS / "sbin/proftpd", "--nodaemon"), has_tls=False)


def pure_ftpd(session: Session) -> str:
    with private_host(session) as host:
        options = ("--bind", f"{HOST},{PORT}", "--login=pam", "--chrooteveryone", "--dontresolve", "--tls=1")
        return use_server(session, host, (PROGRAMS / "sbin/pure-ftpd", *options, "--syslogfacility=none"), has_tls=True)


FTP_SERVERS = [
    Subject("vsftpd", ("vsftpd",), vsftpd),
    Subject("proftpd", ("proftpd-core",), proftpd),
    Subject("pure-ftpd", ("pure-ftpd",), pure_ftpd),
]
