"""Fails unless every ELF file named on the command line carries the note that marks hardened code."""

import re
import subprocess
import sys
from pathlib import Path


def has_bailey_note(path: Path) -> bool:
    notes = subprocess.run(["readelf", "--notes", "--wide", path], check=True, capture_output=True, text=True).stdout
    return re.search(r"^\s+Bailey\s+0x", notes, re.MULTILINE) is not None


def main(names: list[str]) -> None:
    if not names:
        sys.exit("usage: bailey_note.py FILE...")
    for name in names:
        if not has_bailey_note(Path(name)):
            sys.exit(f"{name} is not hardened: it has no Bailey note")


if __name__ == "__main__":
    main(sys.argv[1:])
