"""system-log.py KIND FILE COMMAND...: runs the command with its own /dev, out of reach of the machine's log.

KIND says what /dev/log is there: `datagram`, `stream`, `unread` or `absent`. What it receives is written to FILE.
/dev/shm is an empty folder that anyone may write to, as /tmp is. Ends as the command did.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

OWN_DEVICES = """
exec 8< /dev && mount -t tmpfs -o mode=755 none /dev && mkdir -m 1777 /dev/shm || exit
for name in null zero full; do
    : > /dev/$name && mount --no-canonicalize --bind /proc/self/fd/8/$name /dev/$name || exit
done
ln -s /proc/self/fd /dev/fd && ln -s fd/2 /dev/stderr && exec "$@" 8<&-
"""

if sys.argv[1] != "--inside":
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    os.execvp("unshare", [*unshare, "sh", "-c", OWN_DEVICES, "sh", sys.executable, __file__, "--inside", *sys.argv[1:]])

kind, file, *command = sys.argv[2:]
server = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM if kind == "stream" else socket.SOCK_DGRAM)
server.setblocking(False)
if kind != "absent":
    server.bind("/dev/log")
    Path("/dev/log").chmod(0o666)
if kind == "stream":
    server.listen()
while kind == "unread":
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as filler:
        try:
            filler.sendto(b"filler\n", socket.MSG_DONTWAIT, "/dev/log")
        except BlockingIOError:
            break

status = subprocess.run(command, timeout=60).returncode
with Path(file).open("wb") as received, contextlib.suppress(BlockingIOError):
    while True:
        message = (server.accept()[0] if kind == "stream" else server).recv(1 << 16)
        received.write(message.rstrip(b"\n") + b"\n")
if status == -signal.SIGABRT:
    os.abort()
sys.exit(status)
