"""Real programs from Debian's source packages, built unmodified and put through their checks."""
