"""Which mechanisms this machine can give a domain."""

import platform
import re
from pathlib import Path


def has_keys() -> bool:
    """Domains on protection keys also need Linux 6.12."""
    version = [int(number) for number in re.findall(r"\d+", platform.release())[:2]]
    return version >= [6, 12] and "ospke" in Path("/proc/cpuinfo").read_text().split()
