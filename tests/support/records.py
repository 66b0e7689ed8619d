"""records.py FILE: checks that a report file is JSON Lines in printable ASCII, and prints it for FileCheck."""

import json
import sys
from pathlib import Path

text = Path(sys.argv[1]).read_bytes().decode("ascii")
if not text.endswith("\n") or not text.replace("\n", "").isprintable():
    sys.exit(f"not whole lines of printable text: {text!r}")
lines = text.splitlines()
for line in lines:
    for name, value in json.loads(line).items():
        print(f"{name}={value}")
print(f"records={len(lines)}")
