"""Exim, which takes mail by SMTP and from its sendmail command, and delivers it to a folder."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from corpus.debian.host import HOME, PROGRAMS, TIMED_CLIENT, USER, Daemon, Host, private_host
from corpus.debian.session import Session
from corpus.expect import expect_equal, expect_match, expect_soon
from corpus.loopback import HOST

PORT = 25
EXIM = "/run/exim4"
MESSAGE = "Subject: greeting\r\n\r\nHello from the corpus.\r\n"
CONFIGURATION = f"""\
exim_path = {EXIM}
primary_hostname = localhost
local_interfaces = {HOST}
keep_environment =
tls_advertise_hosts =
pid_file_path = /run/exim.pid
acl_smtp_rcpt = recipient

begin acl
recipient:
  accept verify = recipient

begin routers
local_user:
  driver = accept
  check_local_user
  transport = maildir

begin transports
maildir:
  driver = appendfile
  directory = {HOME}/mail
  maildir_format
  headers_add = X-Shout: ${{uc:$h_subject:}}
"""
CLIENT = ("curl", "-sS", f"smtp://{HOST}/localhost", "--mail-from", "root@localhost", "--upload-file", "message")
LOAD = (*TIMED_CLIENT, "mail", HOST, f"{USER}@localhost")


@contextmanager
def running(session: Session, delivery: str = "-odi") -> Iterator[Host]:
    """By default a client waits for its delivery, so that its time includes that."""
    with private_host(session) as host:
        host.write("/etc/exim4/exim4.conf", CONFIGURATION)
        # It starts itself again to become root for a delivery.
        session.run("install", "--mode=4755", PROGRAMS / "sbin/exim4", EXIM)
        session.run("install", "--directory", "--owner=Debian-exim", "/var/spool/exim4", "/var/log/exim4")
        with session.serve((EXIM, "-bdf", delivery), PORT) as server:
            yield host
            server.send_signal(signal.SIGTERM)


def exim(session: Session) -> str:
    (session.path / "message").write_text(MESSAGE)
    count = 2 * session.scale
    with running(session, delivery="-odb") as host:
        inbox = host.file(HOME / "mail/new")
        for _ in range(count):
            session.run(*CLIENT, "--mail-rcpt", f"{USER}@localhost")
        expect_match("550", session.run(*CLIENT, "--mail-rcpt", "stranger@localhost", check=False))
        expect_soon("the deliveries", lambda: len(list(inbox.glob("*"))) == count, timeout=120)
        with (session.path / "message").open() as message:
            session.run(*session.checked((EXIM, "-odq", USER)), stdin=message)
        session.run(*session.checked((EXIM, "-q")))
        texts = [file.read_text() for file in inbox.iterdir()]
        expect_equal("whole messages", sum("X-Shout: GREETING\n\nHello from" in text for text in texts), count + 1)
    return "SMTP, a refused recipient, submission, a queue run and deliveries as another user"


EXIM_SERVER = Daemon("exim", ("exim4-daemon-light",), exim, running, LOAD)
