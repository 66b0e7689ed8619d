"""Build a server of the corpus with a domain, and with bugs planted in what runs there."""

from dataclasses import dataclass
from pathlib import Path

from corpus.recipe import Run, Step, run
from examples.line_counts import lines_in_files, lines_in_patch


@dataclass(frozen=True)
class Patches:
    folder: Path
    source_folder: str
    binary: str
    make: Run

    @property
    def planted(self) -> str:
        """The server with the bugs, and the domain."""
        return f"{self.binary}-planted"

    @property
    def exposed(self) -> str:
        """The server with the bugs, and no domain."""
        return f"{self.binary}-exposed"

    def add_domain(self) -> list[Step]:
        return [run("cp", *self._headers(), self.source_folder), self._patch("domain")]

    def build_variants(self) -> list[Step]:
        """Each takes only a few files to compile. The sources and the server end up as they began."""
        return [
            run("mv", self.binary, f"{self.binary}-sound"),
            *(self._patch("planted"), self.make, run("mv", self.binary, self.planted)),
            *(self._patch("domain", "--reverse"), self.make, run("mv", self.binary, self.exposed)),
            *(self._patch("planted", "--reverse"), self._patch("domain")),
            run("mv", f"{self.binary}-sound", self.binary),
        ]

    def changed_lines(self) -> int:
        """The lines that the patch changes and those of the files that it includes, less blank lines and comments."""
        return lines_in_patch(self.folder / "domain.patch") + lines_in_files(*self._headers())

    def _headers(self) -> list[Path]:
        return sorted(self.folder.glob("*.h"))

    def _patch(self, name: str, *options: str) -> Run:
        settings = ("--strip=1", "--fuzz=0", "--force", "--no-backup-if-mismatch", *options)
        return run("patch", *settings, "--input", self.folder / f"{name}.patch")
