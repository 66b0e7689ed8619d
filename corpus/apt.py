"""Debian's archive through package lists of our own, leaving the system's apt configuration alone."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import StepError

SYSTEM_APT = Path("/etc/apt")
UPDATE_HOOKS = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")


@dataclass(frozen=True)
class SeparateApt:
    home: Path
    kind: str
    """`deb` or `deb-src`."""

    @property
    def log(self) -> Path:
        return self.home / "apt.log"

    def has_lists(self) -> bool:
        return (self.home / "lists").is_dir()

    def update_lists(self) -> None:
        parts = self.home / "sources.list.d"
        shutil.rmtree(parts, ignore_errors=True)
        parts.mkdir(parents=True)
        (self.home / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        system_parts = SYSTEM_APT / "sources.list.d"
        for index, path in enumerate([*SYSTEM_APT.glob("sources.list"), *sorted(system_parts.glob("*"))]):
            convert = {".list": self._from_one_line, ".sources": self._from_deb822}.get(path.suffix)
            if convert:
                (parts / f"{index}{path.suffix}").write_text(convert(path.read_text()))
        # The system's hooks would refresh the system's own caches.
        no_hooks = self.home / "no-hooks.conf"
        no_hooks.write_text("".join(f"#clear APT::Update::{hook};\n" for hook in UPDATE_HOOKS))
        # A third party's repository with no sources fails this, harmlessly. A real failure shows in the download.
        self.run(self.home, "apt-get", f"--config-file={no_hooks}", "update")

    def run(self, cwd: Path, tool: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        settings = {
            "Dir::Etc::SourceList": "/dev/null",
            "Dir::Etc::SourceParts": self.home / "sources.list.d",
            "Dir::State::Lists": self.home / "lists",
            "Dir::Cache::pkgcache": "",
            "Dir::Cache::srcpkgcache": "",
        }
        options = [f"-o{key}={value}" for key, value in settings.items()]
        try:
            result = subprocess.run([tool, *options, *arguments], cwd=cwd, capture_output=True, text=True, check=False)
        except FileNotFoundError:
            raise StepError(f"the corpus comes from Debian's packages and needs {tool}") from None
        with self.log.open("a") as log:
            log.write(f"$ {tool} {' '.join(arguments)}\n{result.stdout}{result.stderr}")
        return result

    def _from_one_line(self, text: str) -> str:
        """Turn the `deb` entries of a sources.list into entries of our kind."""
        entries = dict.fromkeys(re.findall(r"(?m)^\s*deb[ \t]+(.*)$", text))
        return "".join(f"{self.kind} {entry}\n" for entry in entries)

    def _from_deb822(self, text: str) -> str:
        """The same for the stanzas of a .sources file."""
        return re.sub(r"(?mi)^Types:.*$", f"Types: {self.kind}", text)
