"""Compares private_libc.def with libc's headers, as Clang lowers them, and with the symbols of the runtime."""

import re
import subprocess
import sys
from collections.abc import Iterator

HEADERS = """
    arpa/inet assert ctype dirent dlfcn err errno fcntl fenv fnmatch getopt glob grp inttypes langinfo libgen libintl
    locale malloc math net/if netdb poll pthread pwd regex sched semaphore setjmp signal stdio stdlib string strings
    sys/epoll sys/eventfd sys/file sys/inotify sys/ioctl sys/mman sys/random sys/resource sys/select sys/sendfile
    sys/signalfd sys/socket sys/stat sys/statfs sys/statvfs sys/time sys/timerfd sys/times sys/uio sys/utsname
    sys/wait syslog termios time unistd utime wchar wctype
"""
# The headers declare these only under other names.
RENAMED = {"basename", "__xpg_strerror_r", "__posix_getopt"}
WITH_SECOND_PORTAL = ("EITHER", "PURE", "TELLING")
KINDS = (*(served + kind for served in ("", "SERVED_") for kind in ("PUBLIC", *WITH_SECOND_PORTAL)), "BY_HAND")

RESULTS = {
    "VOID": "void",
    "NEVER": "void",
    "INT": "i16 i32",
    "TOLD_INT": "i32",
    "DOUBLE": "double",
    "FLOAT": "float",
    "LONG_DOUBLE": "x86_fp80",
    "PAIR": "}",
}
# A pointer is a NUMBER only where its serve_ function makes the checks, or it is not followed.
PARAMETERS = {
    "NUMBER": "i16 i32 i64",
    "DOUBLE": "double",
    "FLOAT": "float",
    "MORE": "...",
    "WIDE": "x86_fp80",
    "HANDLE": "ptr i64",
}
NOT_FOLLOWED = {"pthread_exit"}


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def words_of(text: str) -> list[str]:
    """The first word of each item of a list, whatever is in parentheses."""
    while "(" in text:
        text = re.sub(r"\([^()]*\)", "", text)
    return [item.split()[0] for item in text.split(",") if item.strip()]


def problems_of(kind: str, name: str, words: list[str], prototypes: str) -> Iterator[str]:
    found = re.search(rf"(?m)^declare .*?(\S+) @(?:__isoc\d\d_)?{name}\((.*)\)", prototypes)
    if not found:
        yield "no header declares it"
        return
    result, *parameters = words
    if found[1] not in RESULTS.get(result, "i64 ptr").split():
        yield f"it returns {found[1]}, not {result}"
    types = words_of(found[2])
    if "x86_fp80" in types:
        types = [*(other for other in types if other != "x86_fp80"), "x86_fp80"]
    if len(types) != len(parameters):
        yield f"it takes {len(types)} arguments, not {len(parameters)}"
    may_skip_pointer = kind.startswith("SERVED") or name in NOT_FOLLOWED
    for word, actual in zip(parameters, types, strict=False):
        if actual not in PARAMETERS.get(word, "ptr").split() and (word, actual, True) != (
            "NUMBER",
            "ptr",
            may_skip_pointer,
        ):
            yield f"it takes {actual}, not {word}"


def rows_of(compiler: str, table: str) -> list[list[str]]:
    """The kind, the name and the other words of each."""
    defines = [f"-D{kind}(name,...)=@{kind} name __VA_ARGS__" for kind in KINDS]
    expanded = output_of(compiler, "-E", "-P", "-xc", *defines, table)
    return [row.split(maxsplit=2) for row in expanded.split("@")[1:]]


def main() -> None:
    compiler, table, runtime = sys.argv[1:]
    rows = rows_of(compiler, table)
    declared = [
        [kind, re.sub("^__(isoc23|numeric)_", "", name), words] for kind, name, words in rows if name not in RENAMED
    ]
    source = "".join(f"#include <{header}.h>\n" for header in HEADERS.split())
    source += f"void *all[] = {{{', '.join(name for _, name, _ in declared)}}};\n"
    prototypes = output_of(compiler, "-D_GNU_SOURCE", "-S", "-emit-llvm", "-xc", "-", "-o", "-", text=source)
    problems = [
        f"{name}: {problem}"
        for kind, name, words in declared
        for problem in problems_of(kind, name, words_of(words), prototypes)
    ]

    symbols = set(re.findall(r"__bailey_\w+", output_of("nm", "--dynamic", "--defined-only", runtime)))
    wanted = {f"__bailey_public_{name}" for _, name, _ in rows}
    wanted |= {f"__bailey_private_{name}" for kind, name, _ in rows if kind.endswith(WITH_SECOND_PORTAL)}
    problems += [f"the runtime lacks {symbol}" for symbol in sorted(wanted - symbols)]
    if problems or not rows:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
