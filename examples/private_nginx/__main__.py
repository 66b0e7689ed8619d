"""Serve with all of nginx's data private, and try to leak it with planted bugs.

Run from the top of the repository: python3 -m examples.private_nginx
"""

import re
import resource
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from corpus.errors import StepError
from corpus.expect import expect_equal, expect_match
from corpus.processes import stop_children_on_interrupt
from corpus.toolchains import PLAIN, PRIVATE_ALL, Toolchain
from corpus.workspace import Workspace
from examples.private_nginx import building
from examples.private_nginx.checks import PROGRAM
from examples.private_nginx.leaks import CLIENT_DATA, KEYS, leaked

# What each is called, the argument that sets it off, and what it must not reach.
OVER_READS = (
    ("A public banner, in a reply", "banner", (*KEYS, *CLIENT_DATA)),
    ("A public remark, in the log", "remark", (*KEYS, *CLIENT_DATA)),
    ("A private greeting, in a reply", "greeting", KEYS),
)


@contextmanager
def built(toolchain: Toolchain) -> Iterator[Workspace]:
    workspace = Workspace(PROGRAM, toolchain)
    with workspace.locked():
        try:
            workspace.build(tests=True)
            yield workspace
        except StepError as error:
            raise StepError(f"{error}; see {workspace.log}") from None


def show(text: str) -> None:
    print(textwrap.indent(text.rstrip(), "   "), flush=True)


def refusal_to_log(workspace: Workspace) -> str:
    command = (*workspace.toolchain.cc, *building.HEADERS, "-DPLANTED_LOG", "-fsyntax-only", building.PLANTED_SOURCE)
    output = workspace.run(*command, check=False)
    expect_match(r"error: .*private.*'write_public'", output)
    return "\n".join(re.findall(r"(?m)^.*: error: .*$", output))


def demonstrate() -> None:
    with built(PLAIN) as plain, built(PRIVATE_ALL) as private:
        print("1. Debian's nginx, patched and built with -fbailey-private=all:\n")
        show(f"It passes: {private.check()}.")
        show("bailey verify accepts it, with --allow-branches.")
        show(f"{building.changed_lines()} lines are changed or added, and {building.trusted_lines()} more are trusted.")

        print("\n2. A planted line that logs a URI in the clear does not compile:\n")
        show(refusal_to_log(private))

        print("\n3. Planted over-reads run through the heap:\n")
        for title, argument, protected in OVER_READS:
            by_plain, by_private = leaked(plain, argument), leaked(private, argument)
            show(f"{title}.")
            for name, secrets in (("Plain", by_plain), ("Private mode", by_private)):
                show(f"  {name} gives away {', '.join(secrets) or 'nothing'}.")
            expect_equal("what the plain build keeps", [name for name in protected if name not in by_plain], [])
            expect_equal("what the private build leaks", [name for name in protected if name in by_private], [])


def main() -> int:
    stop_children_on_interrupt()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        demonstrate()
    except (StepError, OSError) as error:
        print(f"private_nginx: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
