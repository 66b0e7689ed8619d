"""Every program, by name."""

from corpus.debian.ftp import FTP_SERVERS
from corpus.debian.mail import EXIM_SERVER
from corpus.debian.ssh import SSH_SERVER
from corpus.debian.stores import STORES
from corpus.debian.tools import TOOLS
from corpus.debian.web import WEB_SERVERS

SUBJECTS = {subject.name: subject for subject in (*WEB_SERVERS, *STORES, *TOOLS)}
# They need root, to change their user.
DAEMONS = {subject.name: subject for subject in (*FTP_SERVERS, EXIM_SERVER, SSH_SERVER)}
