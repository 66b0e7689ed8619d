"""Every program, by name."""

from corpus.debian.stores import STORES
from corpus.debian.tools import TOOLS
from corpus.debian.web import WEB_SERVERS

SUBJECTS = {subject.name: subject for subject in (*WEB_SERVERS, *STORES, *TOOLS)}
