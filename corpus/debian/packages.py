"""Fetch Debian's binary packages and unpack them. Nothing is installed, so no service starts."""

import os
import pwd
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from corpus.apt import SeparateApt
from corpus.errors import StepError
from corpus.locking import locked
from corpus.paths import BUILD, CACHE

APT = SeparateApt(CACHE / "apt-binaries", "deb")
HOME = BUILD / "debian"
# Not in the cache, since which libraries it needs depends on the machine.
TREE = HOME / "root"
LIBRARIES = TREE / "usr/lib/x86_64-linux-gnu"


def fetch(packages: Sequence[str]) -> None:
    """Unpack packages into TREE, with the libraries that they need and the system lacks."""
    with locked(HOME / "fetch.lock"):
        missing = [package for package in packages if not _stamp(package).exists()]
        if missing and not _unpack(missing):
            # The lists are missing, or name only versions that the mirror has since dropped.
            APT.update_lists()
            if not _unpack(missing):
                raise StepError(f"cannot fetch Debian's {', '.join(missing)}; see {APT.log}")


def environment() -> dict[str, str]:
    return {"LD_LIBRARY_PATH": str(LIBRARIES)}


def _stamp(package: str) -> Path:
    return HOME / "unpacked" / package


def _unpack(packages: Sequence[str]) -> bool:
    if not APT.has_lists():
        return False
    scratch = HOME / "downloads"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    plan = APT.run(scratch, "apt-get", "--simulate", "--no-install-recommends", "install", *packages)
    libraries = re.findall(r"(?m)^Inst (lib\S+) \(", plan.stdout)
    as_ourselves = f"-oAPT::Sandbox::User={pwd.getpwuid(os.geteuid()).pw_name}"
    if plan.returncode or APT.run(scratch, "apt-get", as_ourselves, "download", *{*packages, *libraries}).returncode:
        return False
    for archive in scratch.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, TREE], check=True)
    # Exim and ssh-keysign are set-user-ID, which has no place in a build tree.
    subprocess.run(["find", TREE, "-type", "f", "-perm", "/6000", "-exec", "chmod", "ug-s", "{}", "+"], check=True)
    shutil.rmtree(scratch)
    for package in packages:
        _stamp(package).parent.mkdir(exist_ok=True)
        _stamp(package).touch()
    return True
