"""Confirm that a binary was hardened, and that it ran with no report."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from corpus.errors import StepError
from corpus.paths import BUILD

# After a slash, "bailey" is a folder's name in some other tool's message.
REPORT = re.compile(r"(?<!/)bailey: .*")

VERIFY = (BUILD / "bin" / "bailey", "verify")
REASONS_SHOWN = 10


def require_hardened(binary: Path, returns: str) -> None:
    """A build system that ignored $CC would otherwise pass every check."""
    headers = subprocess.run(["readelf", "--dynamic", "--notes", binary], capture_output=True, text=True, check=False)
    if not re.search(r"(?m)^\s*Bailey\s", headers.stdout):
        raise StepError(f"{binary.name} is not hardened: it has no Bailey note")
    if not re.search(r"\(NEEDED\).*libbailey", headers.stdout):
        raise StepError(f"{binary.name} is not hardened: it does not load libbailey")
    modes = {unit["returns"] for unit in _summaries(binary)}
    if modes != {returns}:
        raise StepError(f"{binary.name} should have {returns} returns throughout, but has {sorted(modes)}")


def exact_share(binary: Path) -> float:
    """The part of the checks on function pointers that are exact."""
    units = _summaries(binary)
    exact, relaxed = (sum(int(unit[key]) for unit in units) for key in ("exact_checks", "relaxed_checks"))
    return exact / (exact + relaxed)


def require_verified(binary: Path, *, allows_branches: bool = False) -> None:
    """The verifier rejects a file with no untrusted code, so this too notices a build that ignored $CC."""
    options = ["--allow-branches"] if allows_branches else []
    result = subprocess.run([*VERIFY, *options, binary], capture_output=True, text=True, check=False)
    if result.returncode:
        reasons = "\n  ".join((result.stdout + result.stderr).splitlines()[:REASONS_SHOWN])
        raise StepError(f"bailey verify does not accept {binary.name}:\n  {reasons}")


def require_no_report(output: str) -> None:
    if report := REPORT.search(output):
        raise StepError(report.group())


def _summaries(binary: Path) -> list[dict[str, str]]:
    with tempfile.NamedTemporaryFile() as section:
        dump = f"--dump-section=.bailey.summary={section.name}"
        subprocess.run(["objcopy", dump, binary, f"{section.name}.copy"], capture_output=True, check=False)
        Path(f"{section.name}.copy").unlink(missing_ok=True)
        lines = Path(section.name).read_bytes().replace(b"\0", b"").splitlines()
    return [json.loads(line) for line in lines if line]
