"""Keep slapd's passwords private, and try to leak them with planted bugs.

Run from the top of the repository: python3 -m examples.private_ldap
"""

import re
import subprocess
import sys

from corpus.expect import expect_equal, expect_match
from corpus.hardening import VERIFY, require_no_report
from corpus.toolchains import PLAIN, PRIVATE
from corpus.workspace import Workspace
from examples.line_counts import lines_in_files, lines_in_patch
from examples.private_ldap.checks import ENTRIES, LONG, PROGRAM, login_of, passwords_in
from examples.private_ldap.program import HERE, PLANTED, SLAPD, SOURCES, TRUSTED_FILES, UNTRUSTED_FILES
from examples.private_ldap.serving import AS_ROOT, Server, loaded, serving, values_of
from examples.running import built, show, status_of

WHO_AM_I = "1.3.6.1.4.1.4203.1.11.3"
OVER_READ_BYTES = 16384
# What follows a request depends on which threads have served what, so it is tried on several fresh servers.
SERVERS, ATTEMPTS = 5, 4
# Otherwise the over-read sometimes runs off the end of glibc's heap, and there is no answer.
ROOMY_HEAP = "glibc.malloc.top_pad=0x1000000"


def over_read(server: Server) -> bytes:
    """An anonymous client's, after other clients' binds."""
    for login in (AS_ROOT, login_of("ada"), LONG):
        server.expect_login(login)
    (echo,) = values_of("data", server.ask("ldapexop", None, f"{WHO_AM_I}:{OVER_READ_BYTES}"))
    expect_equal("the length of the echo", len(echo), OVER_READ_BYTES)
    return echo


def over_reads_leak(workspace: Workspace) -> bool:
    echoes = []
    with loaded(workspace, PLANTED, ENTRIES) as directory:
        for _ in range(SERVERS):
            with serving(workspace, PLANTED, directory, GLIBC_TUNABLES=ROOMY_HEAP) as server:
                echoes += [over_read(server) for _ in range(ATTEMPTS)]
    require_no_report(workspace.log.read_text(errors="replace"))
    leaks = sum(bool(passwords_in(echo)) for echo in echoes)
    show(f"{workspace.toolchain.name}: {leaks} of {len(echoes)} answers have a password in them.")
    return leaks > 0


def refusal_to_log(workspace: Workspace) -> str:
    command = (*workspace.toolchain.cc, "-w", "-Iinclude", "-DPLANTED_LOG", "-fsyntax-only", f"{SOURCES}/bind.c")
    output = workspace.run(*command, check=False)
    expect_match(r"error: .*private.*'lutil_debug'", output)
    return "\n".join(re.findall(r"(?m)^.*: (?:error|note): (?!expanded).*$", output))


def line_counts() -> str:
    edited = lines_in_patch(HERE / "slapd.patch")
    added, trusted = lines_in_files(*UNTRUSTED_FILES), lines_in_files(*TRUSTED_FILES)
    return f"{edited + added} untrusted ({edited} in slapd's own files, {added} in new ones), and {trusted} trusted."


def demonstrate() -> None:
    with built(PROGRAM, PRIVATE) as private:
        print("1. Debian's slapd, patched and built with -fbailey-private:\n")
        show(f"{private.check()}.")
        show("No password is left in public memory, the database or the log.\n")
        verdict = subprocess.run([*VERIFY, SLAPD], cwd=private.path, capture_output=True, text=True, check=False)
        show("\n\n".join(verdict.stdout.split("\n\n")[:2]))

        print("\n2. A planted line that logs a password does not compile:\n")
        show(refusal_to_log(private))

        print("\n3. A planted over-read answers with the memory that follows the request:\n")
        expect_equal("whether the private build leaks", over_reads_leak(private), False)
    with built(PROGRAM, PLAIN) as plain:
        expect_equal("whether the plain build leaks", over_reads_leak(plain), True)

    print("\n4. Lines changed or added:\n")
    show(line_counts())


if __name__ == "__main__":
    sys.exit(status_of("private_ldap", demonstrate))
