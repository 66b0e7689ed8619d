"""call_every_row.py COMPILER TABLE CALLS: prints a program that calls each function in private_libc.def.

A row's own words give its arguments, unless CALLS has a line for it. One that has a second portal is called again, with
private arguments.
"""

import re
import sys
from pathlib import Path

from check_table import HEADERS, WITH_SECOND_PORTAL, rows_of

ARGUMENTS = {
    "NUMBER": "number",
    "DOUBLE": "real",
    "FLOAT": "real",
    "WIDE": "real",
    "END": "&end",
    "HANDLE(STREAM)": "stream",
    "HANDLE(DIRECTORY)": "folder",
    "HANDLE(THREAD)": "pthread_self()",
}


def argument_for(word: str, index: int) -> str:
    if word in ARGUMENTS:
        return ARGUMENTS[word]
    is_sized_by_argument = re.fullmatch(r"(IN|OUT)\((TIMES\()?[a-f](, [a-f4])?\)+", word)
    if word.startswith(("STRING", "BUFFER")) or is_sized_by_argument:
        return f"(void *)texts[{index}]"
    if word.startswith(("IN(", "OUT(")):
        return f"(void *)zeroes[{index}]"
    raise KeyError(word)


def top_level_items(text: str) -> list[str]:
    items, depth = [""], 0
    for character in text.strip():
        depth += (character == "(") - (character == ")")
        items[-1:] = [items[-1], ""] if character == "," and not depth else [items[-1] + character]
    return [item.strip() for item in items]


def read_calls(path: str) -> dict[str, str]:
    lines = re.findall(r"(?m)^([\w ]+): (.+)$", Path(path).read_text())
    return {name: call.replace("$", name.removeprefix("private_")) for names, call in lines for name in names.split()}


def statement_for(name: str, words: str, call: str) -> str:
    result, *parameters = top_level_items(words)
    if call not in ("", "varies"):
        return call
    try:
        arguments = ", ".join(argument_for(word, index) for index, word in enumerate(parameters))
    except KeyError as error:
        sys.exit(f"{name} needs a line in calls.txt, for its argument {error}")
    how = "DO" if result in ("VOID", "NEVER") else "TRY" if call else "SHOW"
    return f"{how}(({name})({arguments}))" + ("" if call else "; show_buffers()")


def main() -> None:
    compiler, table, calls_path = sys.argv[1:]
    calls = read_calls(calls_path)
    kinds_and_rows = rows_of(compiler, table)
    rows = {name: words for _, name, words in kinds_and_rows}
    with_second_portal = {name: kind for kind, name, _ in kinds_and_rows if kind.endswith(WITH_SECOND_PORTAL)}
    if unknown := calls.keys() - rows.keys() - {f"private_{name}" for name in with_second_portal}:
        sys.exit(f"not in the table: {' '.join(sorted(unknown))}")
    print("#define _GNU_SOURCE", *(f"#include <{header}.h>" for header in HEADERS.split()), sep="\n")
    print('#include "calls.h"')
    for name, words in rows.items():
        print(f"static void call_{name}(void) {{ {statement_for(name, words, calls.get(name, ''))}; }}")
    print('#include "private_calls.h"')
    for name, kind in with_second_portal.items():
        statement = statement_for(name, rows[name], calls.get(f"private_{name}", calls.get(name, "")))
        is_errno_kept_back = int(kind.endswith("EITHER"))
        print(f"static void call_private_{name}(void) {{ take_arguments({is_errno_kept_back}); {statement}; }}")
    names = (*rows, *(f"private_{name}" for name in with_second_portal))
    print("int main(void) {", *(f'    try_apart("{name}", call_{name});' for name in names), "}", sep="\n")


main()
