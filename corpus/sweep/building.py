"""One package: built under `bailey build`, checked, and built again with plain Clang if that failed."""

import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError
from corpus.paths import ASSETS, BUILD, ROOT
from corpus.processes import Command
from corpus.sources import fetch
from corpus.sweep import logs
from corpus.sweep.languages import is_mostly_cxx
from corpus.sweep.results import Outcome, Result, folder_of
from corpus.sweep.roots import USER, Root, scratch_root

# Outside the loader's path and the package database, as a build tree would be.
PREFIX = "/opt/bailey"
PLAIN_ALIASES = "/opt/plain"
REPORTS = "/build/reports.jsonl"
SETTINGS = {
    "HOME": f"/home/{USER}",
    "USER": USER,
    "LOGNAME": USER,
    "DEB_BUILD_OPTIONS": "parallel=2",
    "DPKG_DEB_COMPRESSOR_LEVEL": "1",
    # A C++ library's symbols file lists what GCC chose not to inline. `logs.changed_symbols` judges the rest.
    "DPKG_GENSYMBOLS_CHECK_LEVEL": "0",
}
BUILD_PACKAGE = ("dpkg-buildpackage", "--build=any", "--no-sign")


@dataclass(frozen=True)
class Job:
    package: str
    tree: Path
    root: Root
    seconds: int

    def unpack(self) -> None:
        build = self.root.path("/build")
        shutil.rmtree(build, ignore_errors=True)
        build.mkdir()
        subprocess.run(["cp", "--archive", self.tree, build / "source"], check=True)

    def build(self, kind: str, launcher: list[str]) -> str | None:
        """Returns why it failed, if it did."""
        log = folder_of(self.package) / f"{kind}.log"
        as_user = f'chown -R {USER}: /build && exec setpriv --reuid {USER} --regid {USER} --init-groups "$@"'
        settings = [f"{name}={value}" for name, value in SETTINGS.items()]
        command = ["sh", "-c", as_user, "sh", "env", "--chdir=/build/source", *settings, *launcher, *BUILD_PACKAGE]
        failure = self.root.run(command, log, self.seconds)
        text = logs.read(log)
        return f"{logs.failed_step(text)} {failure}" if failure else logs.changed_symbols(text)

    def build_hardened(self) -> str | None:
        subprocess.run([ROOT / "packaging/install.sh", self.root.path("/"), PREFIX], check=True)
        failure = self.build("bailey", [f"BAILEY_OPTIONS=report={REPORTS}", f"{PREFIX}/bin/bailey", "build", "--"])
        # A suite may hide a process that died, and some rules ignore the suite's status.
        reports = self.root.path(REPORTS)
        if reports.is_file() and reports.stat().st_size:
            kept = shutil.copy(reports, folder_of(self.package))
            return f"Bailey reported a violation; run bailey triage {kept}"
        return failure

    def build_plain(self) -> str | None:
        aliases = self.root.path(PLAIN_ALIASES)
        aliases.mkdir(parents=True)
        shutil.copy(ASSETS / "sweep/plain-clang.sh", aliases)
        for name in ("cc", "c++", "gcc", "g++", "clang", "clang++", "gcc-12", "g++-12"):
            for target in ("", "x86_64-linux-gnu-"):
                (aliases / f"{target}{name}").symlink_to("plain-clang.sh")
        self.unpack()
        return self.build("plain", [f"PATH={PLAIN_ALIASES}:/usr/sbin:/usr/bin:/sbin:/bin"])


def sweep(package: str, seconds: int, keep: bool) -> Result:
    folder = folder_of(package)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tree = fetch(package)
    result = Result(package, tree.name.removeprefix(f"{package}-"), Outcome.PASSED, is_cxx=is_mostly_cxx(tree))
    with scratch_root(package, keep) as root:
        job = Job(package, tree, root, seconds)
        job.unpack()
        root.apt(["build-dep", "--arch-only", "/build/source"], folder / "apt.log")
        failure = job.build_hardened()
        if failure:
            if keep:
                root.path("/build").rename(root.path("/hardened"))
            result.outcome = Outcome.FAILED_WITH_CLANG if job.build_plain() else Outcome.FAILED
            result.detail = failure
            return result
        for deb in root.path("/build").glob("*.deb"):
            shutil.copy(deb, folder)
    try:
        examine_packages(folder, result)
    except StepError as error:
        result.outcome, result.detail = Outcome.FAILED, str(error)
    return result


def examine_packages(folder: Path, result: Result) -> None:
    debs = sorted(folder.glob("*.deb"))
    command: Command = [BUILD / "bin/bailey", "inspect", "--require-hardened", "--json", *debs]
    gate = subprocess.run(command, capture_output=True, text=True, check=False)
    if gate.returncode:
        raise StepError(f"not all of it is hardened; run bailey inspect --require-hardened {folder}")
    files = json.loads(gate.stdout)["files"]
    result.exact_checks = sum((file.get("exact_checks") or 0) + (file.get("vtable_checks") or 0) for file in files)
    result.relaxed_checks = sum(file.get("relaxed_checks") or 0 for file in files)
    needs = "".join(dpkg_deb("--field", deb, "Depends", "Pre-Depends").decode() for deb in debs)
    if not re.search(r"\blibbailey\d", needs):
        raise StepError("no package depends on the runtime")
    for deb in debs:
        if PREFIX in run_paths(deb):
            raise StepError(f"{deb.name} has a run path to where Bailey was")


def run_paths(deb: Path) -> str:
    with tempfile.TemporaryDirectory() as tree:
        dpkg_deb("--extract", deb, tree)
        command = ["find", tree, "-type", "f", "-exec", "readelf", "--dynamic", "{}", "+"]
        tables = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout
    return "\n".join(re.findall(r"\(R(?:UN)?PATH\).*", tables))


def dpkg_deb(*arguments: str | Path) -> bytes:
    return subprocess.run(["dpkg-deb", *arguments], capture_output=True, check=True).stdout
