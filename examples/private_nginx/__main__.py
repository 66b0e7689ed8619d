"""Serve with all of nginx's data private, and try to leak it with planted bugs.

Run from the top of the repository: python3 -m examples.private_nginx
"""

import re
import sys

from corpus.expect import expect_equal, expect_match
from corpus.toolchains import PLAIN, PRIVATE_ALL
from corpus.workspace import Workspace
from examples.private_nginx import building
from examples.private_nginx.checks import PROGRAM
from examples.private_nginx.leaks import CLIENT_DATA, KEYS, leaked
from examples.running import built, show, status_of

# What each is called, the argument that sets it off, and what it must not reach.
OVER_READS = (
    ("A public banner, in a reply", "banner", (*KEYS, *CLIENT_DATA)),
    ("A public remark, in the log", "remark", (*KEYS, *CLIENT_DATA)),
    ("A private greeting, in a reply", "greeting", KEYS),
)


def refusal_to_log(workspace: Workspace) -> str:
    command = (*workspace.toolchain.cc, *building.HEADERS, "-DPLANTED_LOG", "-fsyntax-only", building.PLANTED_SOURCE)
    output = workspace.run(*command, check=False)
    expect_match(r"error: .*private.*'write_public'", output)
    return "\n".join(re.findall(r"(?m)^.*: error: .*$", output))


def demonstrate() -> None:
    with built(PROGRAM, PLAIN) as plain, built(PROGRAM, PRIVATE_ALL) as private:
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


if __name__ == "__main__":
    sys.exit(status_of("private_nginx", demonstrate))
