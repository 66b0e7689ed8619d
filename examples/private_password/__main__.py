"""Keep minizip's password private, and try to leak it with two planted bugs.

Run from the top of the repository: python3 -m examples.private_password
"""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match
from corpus.hardening import VERIFY
from corpus.paths import ROOT
from corpus.recipe import Program, Step, patch, run
from corpus.toolchains import PLAIN, PRIVATE, Toolchain
from corpus.workspace import Workspace
from examples.running import built, show, status_of

HERE = Path(__file__).resolve().parent
PASSWORD = b"correct horse battery staple"
CONTENTS = b"".join(b"line %d of a file worth encrypting\n" % (number**3) for number in range(20_000))

MINIZIP = "contrib/minizip"
MAIN = f"{MINIZIP}/minizip.c"
LIBRARY = ("adler32", "crc32", "deflate", "trees", "zutil", f"{MINIZIP}/ioapi", f"{MINIZIP}/zip")
OBJECTS = (*(f"{Path(unit).name}.o" for unit in LIBRARY), "secrets.o")
FLAGS = ("-O2", "-Wno-deprecated-non-prototype", "-I.", "-Icontrib", f"-I{HERE}", f"-I{ROOT / 'include'}")


def build(toolchain: Toolchain) -> list[Step]:
    compiler = (*toolchain.cc, *FLAGS, "-Werror" if toolchain.private else "-w")
    return [
        patch(HERE / "minizip.patch"),
        run(*toolchain.cc, *FLAGS, *(["-fbailey-trusted"] if toolchain.private else []), "-c", HERE / "secrets.c"),
        run(*compiler, "-c", *(f"{unit}.c" for unit in LIBRARY)),
        run(*compiler, MAIN, *OBJECTS, "-o", "minizip"),
        patch(HERE / "planted.patch"),
        run(*compiler, "-DPLANTED_OVER_READ", MAIN, *OBJECTS, "-o", "minizip-planted"),
    ]


@contextmanager
def archive_by(workspace: Workspace, binary: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="private-password-") as name:
        folder = Path(name)
        (folder / "notes.txt").write_bytes(CONTENTS)
        (folder / "typed").write_bytes(PASSWORD + b"\n")
        with (folder / "typed").open("rb") as typed:
            workspace.run(workspace.path / binary, "-p", "notes.zip", "notes.txt", cwd=folder, stdin=typed)
        yield folder / "notes.zip"


def check(workspace: Workspace) -> str:
    with archive_by(workspace, "minizip") as path, zipfile.ZipFile(path) as archive:
        expect_equal("the file's encryption flag", archive.getinfo("notes.txt").flag_bits & 1, 1)
        if archive.read("notes.txt", pwd=PASSWORD) != CONTENTS:
            raise StepError("the archive does not hold what went in")
    return "Python's zipfile decrypts its archive with the password"


PROGRAM = Program(
    name="private-minizip", package="zlib", build=build, check=check, binaries=("minizip", "minizip-planted")
)


def over_read_leaks(workspace: Workspace) -> bool:
    with archive_by(workspace, "minizip-planted") as path:
        leaks = PASSWORD in path.read_bytes()
    show(f"{workspace.toolchain.name}: the archive {'contains' if leaks else 'does not contain'} the password.")
    return leaks


def refusal_to_log(workspace: Workspace) -> str:
    command = (*workspace.toolchain.cc, *FLAGS, "-DPLANTED_LOG", "-fsyntax-only", MAIN)
    output = workspace.run(*command, check=False)
    expect_match(r"error: .*private.*'printf'", output)
    return "\n".join(re.findall(r"(?m)^.*: (?:error|note): .*$", output))


def demonstrate() -> None:
    with built(PROGRAM, PLAIN) as plain, built(PROGRAM, PRIVATE) as private:
        print("1. Debian's minizip and zlib, patched and built with -fbailey-private:\n")
        show(f"{private.check()}.\n")
        verdict = subprocess.run([*VERIFY, "minizip"], cwd=private.path, capture_output=True, text=True, check=False)
        show("\n\n".join(verdict.stdout.split("\n\n")[:2]))

        print("\n2. A planted line that logs the password does not compile:\n")
        show(refusal_to_log(private))

        print("\n3. A planted over-read copies 1 KiB of the heap into the archive:\n")
        expect_equal("whether the plain build leaks", over_read_leaks(plain), True)
        expect_equal("whether the private build leaks", over_read_leaks(private), False)


if __name__ == "__main__":
    sys.exit(status_of("private_password", demonstrate))
