"""clients.py mail HOST RECIPIENT, or ftp HOST USER PASSWORD FILE COUNT: loads to time.

With curl, much of the time would be fixed pauses.
"""

import ftplib
import smtplib
import sys
from contextlib import closing

MESSAGES = 20


def mail(host: str, recipient: str) -> None:
    for _ in range(MESSAGES):
        with closing(smtplib.SMTP(host, local_hostname="localhost")) as server:
            server.sendmail("root@localhost", recipient, "Subject: greeting\n\nHello from the corpus.\n")
            # This waits for the delivery. Exim would answer QUIT only after a pause.
            server.noop()


def ftp(host: str, user: str, password: str, file: str, count: str) -> None:
    with ftplib.FTP(host, user, password) as server:
        for _ in range(int(count)):
            server.retrbinary(f"RETR {file}", len)


if sys.argv[1] == "mail":
    mail(*sys.argv[2:])
else:
    ftp(*sys.argv[2:])
