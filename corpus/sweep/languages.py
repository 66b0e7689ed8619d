"""What a source tree is written in."""

from pathlib import Path

CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".hpp", ".hh")


def size(tree: Path, *suffixes: str) -> int:
    return sum(path.lstat().st_size for path in tree.rglob("*") if path.suffix in suffixes)


def is_mostly_cxx(tree: Path) -> bool:
    return size(tree, *CXX_SUFFIXES) > size(tree, ".c")
