"""Fail if a relative link in the given pages leads to no file or no heading: check_links.py PAGE..."""

import re
import sys
from pathlib import Path


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return not target.exists() or (bool(anchor) and anchor not in anchors_of(target))


broken = [
    f"{page}: broken link to {link}"
    for page in map(Path, sys.argv[1:])
    for link in re.findall(r"\]\((?!\w+:)([^) ]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    if is_broken(page, link)
]
sys.exit("\n".join(broken) or 0)
