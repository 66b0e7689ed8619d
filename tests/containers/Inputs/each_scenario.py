"""Usage: each_scenario.py PLAIN HARDENED...

With no arguments a program lists its scenarios. Without its fault, each must be denied in every build. With it, the
plain build must grant, and a hardened one must stop with a data report before it decides.
"""

import signal
import subprocess
import sys


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60, check=False)


def decided(result: subprocess.CompletedProcess[str], decision: str) -> bool:
    return (result.returncode, result.stdout, result.stderr) == (0, f"{decision}\n", "")


def stopped(result: subprocess.CompletedProcess[str]) -> bool:
    return result.returncode == -signal.SIGABRT and not result.stdout and result.stderr.startswith("bailey: data:")


def main() -> None:
    plain, *hardened = sys.argv[1:]
    names = run(plain).stdout.split()
    if not names:
        sys.exit(f"{plain} lists no scenarios")
    failures = []
    for name in names:
        for program in (plain, *hardened):
            sound, faulty = run(program, name, "sound"), run(program, name, "faulty")
            if not decided(sound, "denied"):
                failures.append(sound)
            if not (decided(faulty, "granted") if program == plain else stopped(faulty)):
                failures.append(faulty)
    if failures:
        sys.exit("\n".join(map(str, failures)))
    print(f"{len(names)} scenarios")


if __name__ == "__main__":
    main()
