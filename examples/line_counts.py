"""Count the lines that an example adds to a program, less blank lines and comments."""

import re
from collections import Counter
from pathlib import Path


def _code_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in re.sub(r"(?s)/\*.*?\*/", "", text).splitlines())


def lines_in_files(*files: Path) -> int:
    return sum(_code_lines(file.read_text()) for file in files)


def lines_in_patch(patch: Path) -> int:
    """Those that it adds or changes."""
    text = patch.read_text()
    added, removed = (Counter(re.findall(rf"(?m)^[{sign}](?![{sign}]{{2}})(.*)$", text)) for sign in "+-")
    # A patch with no context finds its place by removing a line and adding it back.
    return _code_lines("\n".join((added - removed).elements()))
