"""Fetch Debian source packages into the cache, leaving the system's apt configuration alone."""

import re
import shutil
import subprocess
from pathlib import Path

from corpus.errors import StepError
from corpus.locking import locked
from corpus.paths import CACHE

SYSTEM_APT = Path("/etc/apt")
PRIVATE_APT = CACHE / "apt"
SOURCES = CACHE / "sources"
UPDATE_HOOKS = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")


def one_line_to_source(text: str) -> str:
    """Turn the `deb` entries of a sources.list into `deb-src` entries."""
    return "".join(f"deb-src {entry}\n" for entry in dict.fromkeys(re.findall(r"(?m)^\s*deb[ \t]+(.*)$", text)))


def deb822_to_source(text: str) -> str:
    """The same for the stanzas of a .sources file."""
    return re.sub(r"(?mi)^Types:.*$", "Types: deb-src", text)


def fetch(package: str) -> Path:
    """Return the unpacked source of a package, with Debian's patches applied. Its name ends in the version."""
    with locked(CACHE / "sources.lock"):
        home = SOURCES / package
        if not home.is_dir() and not _download(package, home):
            # The lists are missing, or name only versions that the mirror has since dropped.
            _update_lists()
            if not _download(package, home):
                raise StepError(f"cannot fetch Debian's source of {package}; see {PRIVATE_APT / 'apt.log'}")
        return next(entry for entry in home.iterdir() if entry.is_dir())


def _update_lists() -> None:
    parts = PRIVATE_APT / "sources.list.d"
    shutil.rmtree(parts, ignore_errors=True)
    parts.mkdir(parents=True)
    (PRIVATE_APT / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    system_parts = SYSTEM_APT / "sources.list.d"
    for index, path in enumerate([*SYSTEM_APT.glob("sources.list"), *sorted(system_parts.glob("*"))]):
        convert = {".list": one_line_to_source, ".sources": deb822_to_source}.get(path.suffix)
        if convert:
            (parts / f"{index}{path.suffix}").write_text(convert(path.read_text()))
    # The system's hooks would refresh the system's own caches.
    no_hooks = PRIVATE_APT / "no-hooks.conf"
    no_hooks.write_text("".join(f"#clear APT::Update::{hook};\n" for hook in UPDATE_HOOKS))
    # A third party's repository with no sources fails this, harmlessly. A real failure shows in the download.
    _apt(PRIVATE_APT, "apt-get", f"--config-file={no_hooks}", "update")


def _download(package: str, home: Path) -> bool:
    if not (PRIVATE_APT / "lists").is_dir():
        return False
    listing = _apt(PRIVATE_APT, "apt-cache", "showsrc", "--only-source", package).stdout
    scratch = home.with_name(f"{package}.partial")
    for version in _newest_first(set(re.findall(r"(?m)^Version: (\S+)$", listing))):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        if _apt(scratch, "apt-get", "source", "--only-source", f"{package}={version}").returncode == 0:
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


def _apt(cwd: Path, tool: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    settings = {
        "Dir::Etc::SourceList": "/dev/null",
        "Dir::Etc::SourceParts": PRIVATE_APT / "sources.list.d",
        "Dir::State::Lists": PRIVATE_APT / "lists",
        "Dir::Cache::pkgcache": "",
        "Dir::Cache::srcpkgcache": "",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    try:
        result = subprocess.run([tool, *options, *arguments], cwd=cwd, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise StepError(f"the corpus comes from Debian's source packages and needs {tool}") from None
    with (PRIVATE_APT / "apt.log").open("a") as log:
        log.write(f"$ {tool} {' '.join(arguments)}\n{result.stdout}{result.stderr}")
    return result
