"""Where things live in the work tree."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = ROOT / ".cache"
ASSETS = ROOT / "corpus" / "assets"
