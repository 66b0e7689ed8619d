"""Checks that the includes under each ROOT follow the order in ROOT/layers.txt. Usage: check_layers.py ROOT..."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
LAYER = re.compile(r"(\S+/)(?: \[([^]]*)\])?")
SOURCE_SUFFIXES = {".c", ".cpp", ".h", ".S", ".def"}
# The plugin is compiled with the runtime on its include path, for the sake of this folder alone.
CONTRACTS = Path(__file__).resolve().parent.parent / "runtime" / "abi"


def read_layers(root: Path) -> dict[Path, set[Path]]:
    """Maps each folder to those that it may include."""
    layers: dict[Path, set[Path]] = {}
    for line in (root / "layers.txt").read_text().splitlines():
        if layer := LAYER.match(line):
            folder = root / layer[1]
            lower = set(layers)
            if layer[2]:
                lower &= {root / name for name in layer[2].split()}
            layers[folder] = {folder, CONTRACTS, *lower}
    return layers


def problems(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    for file in sorted(path for path in root.rglob("*") if path.suffix in SOURCE_SUFFIXES):
        name = os.path.relpath(file)
        if file.parent not in layers:
            yield f"{name}: its folder is not in layers.txt"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if include := INCLUDE.match(line):
                candidates = (folder / include[1] for folder in (file.parent, root, CONTRACTS.parent))
                header = next((path.resolve() for path in candidates if path.is_file()), None)
                if header and header.parent not in layers[file.parent]:
                    yield f"{name}:{number}: {include[1]} is not in a layer below this one; see layers.txt"


def main() -> int:
    found = [problem for root in sys.argv[1:] for problem in problems(Path(root).resolve())]
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
