"""same_parse.py SCRATCH SOURCE BAILEY BAILEY_CC

Makes seeded lists, sound and broken, in several encodings. The compiler, the runtime and `bailey unmatched` must agree
on each: on the line of its mistake, or else on which of the source's file names it matches.
"""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

LISTS = 60
scratch, source, bailey, compiler = sys.argv[1:]
path = Path(scratch + ".list")
names = re.findall(r'^#line 1 "(.*)"\nvoid', Path(source).read_text(), re.MULTILINE)
dice = random.Random(1)

PIECES = [
    "*",
    "?",
    "[a-c]",
    "[^a]",
    "[!b-d]",
    "[]a]",
    "[a-]",
    "[^]",
    "{a,b}",
    "{,ab}",
    "{a*,[b,]c}",
    "\\a",
    "\\*",
    ",",
    "}",
    "]",
]
MISTAKES = ["[", "[c-a]", "{a}", "{a,{b,c}}", "{a,b", "\\", "{a,b}" * 11, "=", "=init", " ", "#", " #", ":", "[]"]
SECTIONS = ["[bailey]", "[address]", "[{cfi,bailey}]", "[b*]", "[*]", "[ bailey]", "[bailey] # ours", "[bailey|cfi]"]
OTHER_LINES = ["", "  ", "# note", "\t#", "type:struct  a", "global:\U0001f600", "field:class a.b", "fun:*=return"]
BROKEN_LINES = ["[]", "[bailey", "[[]", "fun", "fun:", "fun:=x", "func:a", ":a"]


def pattern() -> str:
    letters = list(dice.choice(names))
    for _ in range(dice.randrange(3)):
        at = dice.randrange(len(letters))
        letters[at : at + dice.randrange(2)] = [dice.choice(MISTAKES if dice.random() < 0.12 else PIECES)]
    return "".join(letters)


def line() -> str:
    if dice.random() < 0.3:
        return dice.choice(SECTIONS + OTHER_LINES)
    return dice.choice(["src:", " src : ", "\tsrc:\v"]) + pattern() + dice.choice(["", "", " ", "\t# why"])


def contents() -> bytes:
    if dice.random() < 0.1:
        lines = ["fun:sound", "", dice.choice(BROKEN_LINES)]
    else:
        lines = [line() for _ in range(dice.randrange(1, 5))]
    text = "".join(each + dice.choice(["\n", "\r\n", "\r"]) for each in lines[:-1]) + lines[-1]
    encoding = dice.choice(["utf-8", "utf-8", "utf-16-le", "utf-16-be"])
    return (("\ufeff" if encoding != "utf-8" or dice.random() < 0.3 else "") + text).encode(encoding)


def run(*command: str, options: str = "") -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"BAILEY_OPTIONS": options}
    return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", timeout=60)


def mistake_in(errors: str) -> str:
    found = re.search(r"line \d+|broken UTF-16|not a text file|limit of 1 MiB", errors)
    assert found, errors
    return found.group()


def reported_by(program: str, options: str) -> str | set[str]:
    result = run(program, options=f"on_violation=log:{options}")
    return mistake_in(result.stderr) if result.returncode else set(re.findall(r"before a call in (\w+)", result.stderr))


def compare(data: bytes) -> str | set[str]:
    path.write_bytes(data)
    built = run(compiler, f"-fbailey-ignore={path}", source, "-o", scratch + ".listed")
    compiled = mistake_in(built.stderr) if built.returncode else reported_by(scratch + ".listed", "")
    at_run_time = reported_by(scratch, f"ignore={path}")
    assert compiled == at_run_time, (data, compiled, at_run_time)
    command = run(bailey, "unmatched", str(path), scratch)
    assert (mistake_in(command.stderr) if command.returncode == 2 else None) == (
        compiled if isinstance(compiled, str) else None
    ), (data, command)
    return compiled


subprocess.run([compiler, source, "-o", scratch], check=True)
everything = reported_by(scratch, "")
assert len(everything) == len(names)
results = [compare(contents()) for _ in range(LISTS)]
assert sum(isinstance(result, str) for result in results) > LISTS / 10
assert sum(isinstance(result, set) and result < set(everything) for result in results) > LISTS / 4
for data in (b"\xff\xfe\x00\xd8", b"\xfe\xff\xdc\x00", b"\xff\xfea", b"a\0", b"\xff\xfe\0\0", b"\n" * (2**20 + 1)):
    assert isinstance(compare(data), str)
assert compare(b"\n" * (2**20 - 5) + b"src:*") == set()

# An entry is unmatched just if it relaxes nothing.
for _ in range(LISTS * 3):
    path.write_text(f"src:{pattern()}\n")
    reported = reported_by(scratch, f"ignore={path}")
    status = 2 if isinstance(reported, str) else int(reported == everything)
    assert run(bailey, "unmatched", str(path), scratch).returncode == status, path.read_text()
