"""Fetch Debian source packages into the cache."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from corpus.apt import SeparateApt
from corpus.errors import StepError
from corpus.locking import locked
from corpus.paths import CACHE

APT = SeparateApt(CACHE / "apt", "deb-src")
SOURCES = CACHE / "sources"


def fetch(package: str) -> Path:
    """Return the unpacked source of a package, with Debian's patches applied. Its name ends in the version."""
    with locked(CACHE / "sources.lock"):
        home = SOURCES / package
        if not home.is_dir() and not _download(package, home):
            # The lists are missing, or name only versions that the mirror has since dropped.
            update_lists_once()
            if not _download(package, home):
                raise StepError(f"cannot fetch Debian's source of {package}; see {APT.log}")
        return next(entry for entry in home.iterdir() if entry.is_dir())


@cache
def update_lists_once() -> None:
    APT.update_lists()


def _download(package: str, home: Path) -> bool:
    if not APT.has_lists():
        return False
    listing = APT.run(APT.home, "apt-cache", "showsrc", "--only-source", package).stdout
    scratch = home.with_name(f"{package}.partial")
    for version in _newest_first(set(re.findall(r"(?m)^Version: (\S+)$", listing))):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        if APT.run(scratch, "apt-get", "source", "--only-source", f"{package}={version}").returncode == 0:
            tree = next(entry for entry in scratch.iterdir() if entry.is_dir())
            tree.rename(scratch / f"{package}-{version.rpartition(':')[2]}")
            scratch.rename(home)
            return True
    shutil.rmtree(scratch, ignore_errors=True)
    return False


def _newest_first(versions: set[str]) -> list[str]:
    def is_newer(version: str, other: str) -> bool:
        return subprocess.run(["dpkg", "--compare-versions", version, "gt", other], check=False).returncode == 0

    return sorted(versions, key=lambda version: sum(is_newer(other, version) for other in versions))
