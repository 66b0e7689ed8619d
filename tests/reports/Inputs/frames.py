"""frames.py FILE: checks the build IDs in each report, and prints its frames with what addr2line makes of them.

For a module M, the lines come from M.debug if there is one.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def check_build_id(path: str, reported: str | None) -> None:
    actual = re.search(r"Build ID: (\w+)", output_of("readelf", "--notes", path))
    if not Path(path).is_absolute() or reported != (actual[1] if actual else None):
        sys.exit(f"{path} has {actual}, but the report says {reported}")


for line in Path(sys.argv[1]).read_text().splitlines():
    report = json.loads(line)
    check_build_id(report["executable"], report.get("build_id"))
    print(f"{report['kind']} in {Path(report['executable']).name}")
    for frame in report.get("backtrace", []):
        module = frame["module"]
        check_build_id(module, frame.get("build_id"))
        lines = f"{module}.debug" if Path(f"{module}.debug").exists() else module
        source = output_of("llvm-addr2line", "--basenames", "-e", lines, frame["offset"]).split()[0]
        print(f"frame {Path(module).name} {frame.get('function', '?')} {source}")
    print("end")
