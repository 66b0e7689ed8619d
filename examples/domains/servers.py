"""The servers that have a patch."""

from examples.domains.memcached.subject import SUBJECT as MEMCACHED
from examples.domains.nginx.subject import SUBJECT as NGINX

SUBJECTS = {subject.name: subject for subject in (MEMCACHED, NGINX)}
