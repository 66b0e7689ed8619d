"""refused.py PLAIN HARDENED LANGUAGE FILE FLAG...: each case in FILE compiles plain, and Bailey refuses it.

A case is a line `refused: REASON`, then source code up to the next blank line. Each has a compilation to itself,
because the compiler may stop at the first such error.
"""

import re
import subprocess
import sys
from pathlib import Path

plain, hardened, language, file, *flags = sys.argv[1:]
cases = re.findall(r"(?m)^refused: (.+)\n((?:.+\n)+)", Path(file).read_text())
failures = [] if cases else [f"{file} has no cases"]


def compile_case(compiler: str, source: str) -> subprocess.CompletedProcess[str]:
    command = [compiler, "-x", language, "-fblocks", "-w", "-include", "bailey/data.h", "-c", "-", "-o", "/dev/null"]
    return subprocess.run(command + flags, input=source, capture_output=True, text=True, check=False)


for reason, source in cases:
    if (result := compile_case(plain, source)).returncode:
        failures.append(f"{source}is not a correct program:\n{result.stderr}")
    result = compile_case(hardened, source)
    message = rf"<stdin>:\d+:.* BAILEY_CHECKED cannot be honoured: .*{re.escape(reason)}"
    if result.returncode != 1 or not re.search(message, result.stderr):
        failures.append(f"{source}should be refused with {reason!r}, but got {result.returncode}:\n{result.stderr}")
sys.exit("\n".join(failures) or None)
