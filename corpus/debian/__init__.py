"""Debian's own stripped binaries, given real work under `bailey run --paths`."""
