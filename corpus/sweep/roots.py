"""Scratch roots: a small Debian that is made once, under a layer that one job changes and throws away."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError
from corpus.locking import locked
from corpus.paths import ASSETS, CACHE
from corpus.processes import Command, describe_exit, spawned

HOME = CACHE / "sweep"
BASE = HOME / "base"
BASE_PACKAGES = "clang-19,debhelper,fakeroot,libomp-19-dev,netbase,pkgconf"
USER = "builder"
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}
APT_SECONDS = 1800


def debian_sources() -> list[str]:
    """This machine's own mirrors of Debian, without third parties'."""
    query = ["apt-get", "indextargets", "--format", "deb $(REPO_URI) $(RELEASE) $(COMPONENT)", "Origin: Debian"]
    found = subprocess.run([*query, "Identifier: Packages"], capture_output=True, text=True, check=True).stdout
    if not found:
        raise StepError("apt knows no mirror of Debian; run apt-get update")
    return list(dict.fromkeys(found.splitlines()))


def make_base() -> None:
    if os.geteuid() != 0:
        raise StepError("scratch roots need root, to mount them; use sudo")
    with locked(HOME / "base.lock"):
        if BASE.is_dir():
            return
        print(f"making a Debian root of about 1 GB in {BASE}", flush=True)
        partial = BASE.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        sources = debian_sources()
        options = ["--variant=buildd", f"--include={BASE_PACKAGES}", "--skip=cleanup/apt/lists"]
        options += ["--dpkgopt=force-unsafe-io", "--aptopt=APT::Install-Recommends false"]
        options += [
            f'--customize-hook=chroot "$1" useradd --create-home {USER}',
            # Indexing manuals would take longer than installing them.
            '--customize-hook=rm -f "$1/var/lib/man-db/auto-update"',
        ]
        command = ["unshare", "--mount", "mmdebstrap", *options, sources[0].split()[2], str(partial), *sources]
        log = HOME / "base.log"
        with log.open("w") as output, spawned(command, stdout=output, stderr=output) as process:
            if status := process.wait():
                raise StepError(f"mmdebstrap {describe_exit(status)}; see {log}")
        # No package may start its service.
        (partial / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        (partial / "usr/sbin/policy-rc.d").chmod(0o755)
        partial.rename(BASE)


@dataclass(frozen=True)
class Root:
    layer: Path

    def path(self, inside: str) -> Path:
        """Where a file that is not in the base lies, between commands."""
        return self.layer / "changes" / inside.lstrip("/")

    def run(self, command: Command, log: Path, seconds: int, online: bool = False) -> str | None:
        """Runs as root. Returns how it failed, if it did. Unless it is online, it has only loopback."""
        network = [] if online else [ASSETS / "only-loopback.sh"]
        namespaces = ["unshare", "--mount", "--pid", "--ipc", "--uts", "--fork", "--kill-child"]
        # A volatile overlay is never synced, and so refuses a second mount until this is gone.
        shutil.rmtree(self.layer / "work", ignore_errors=True)
        proxies = {name: value for name, value in os.environ.items() if online and name.lower().endswith("_proxy")}
        whole = [*network, *namespaces, ASSETS / "sweep/enter.sh", BASE, self.layer, *command]
        # Through a pipe, since an ordinary user could not open /dev/stdout if it were root's file.
        with log.open("ab") as output, spawned(["cat"], stdin=subprocess.PIPE, stdout=output) as writer:
            assert writer.stdin
            os.fchmod(writer.stdin.fileno(), 0o666)
            with spawned(whole, env=ENVIRONMENT | proxies, stdout=writer.stdin, stderr=writer.stdin) as process:
                try:
                    failure = describe_exit(status) if (status := process.wait(seconds)) else None
                except subprocess.TimeoutExpired:
                    failure = f"took over {seconds // 60} minutes"
            writer.communicate()
        return failure

    def apt(self, arguments: Command, log: Path) -> None:
        """The base's lists may name versions that the mirror has since dropped."""
        command = ["apt-get", "--yes", "--quiet", *arguments]
        for step in ([], ["apt-get", "update"]):
            if step:
                self.run(step, log, APT_SECONDS, online=True)
            if not (failure := self.run(command, log, APT_SECONDS, online=True)):
                return
        raise StepError(f"apt-get {failure}; see {log}")


@contextmanager
def scratch_root(name: str, keep: bool = False) -> Iterator[Root]:
    make_base()
    layer = HOME / "layers" / name
    with locked(layer.with_name(f"{name}.lock")):
        shutil.rmtree(layer, ignore_errors=True)
        (layer / "changes").mkdir(parents=True)
        try:
            yield Root(layer)
        finally:
            if not keep:
                shutil.rmtree(layer)
