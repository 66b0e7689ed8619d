"""Give slapd passwords in every way that the patch covers, check its answers, and look for them afterwards."""

import base64
import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from corpus.expect import expect_equal, expect_match
from corpus.recipe import Program
from corpus.workspace import Workspace
from examples.private_ldap.program import (
    CONFIG_PASSWORD,
    PLANTED,
    ROOT_DN,
    ROOT_PASSWORD,
    SLAPD,
    SUFFIX,
    Directory,
    build,
    build_planted,
    dn_of,
    entry_of,
)
from examples.private_ldap.serving import AS_ROOT, Login, Server, loaded, serving, values_of

CLIENTS = 8
TURNS = 4
COMPARE_FALSE, COMPARE_TRUE, INSUFFICIENT_ACCESS, ALREADY_EXISTS = 5, 6, 50, 68

# Every password ends with this. A freed block loses its first bytes, so the end is what would be left.
MARK = "-is-a-password"
MARKS = (MARK, ROOT_PASSWORD[-16:], CONFIG_PASSWORD[-16:])


def login_of(user: str, version: str = "first") -> Login:
    return dn_of(user), f"the-{version}-passphrase-of-{user}{MARK}"


def hashed(scheme: str, algorithm: str, salt: bytes, user: str) -> str:
    digest = hashlib.new(algorithm, login_of(user)[1].encode() + salt).digest()
    return f"{{{scheme}}}{base64.b64encode(digest + salt).decode()}"


def entry_for(login: Login) -> str:
    return entry_of(login[0].removeprefix("uid=").partition(",")[0], f"userPassword: {login[1]}")


LONG = (dn_of("long"), "long" * 300 + MARK)
STORED = {
    "ssha": hashed("SSHA", "sha1", b"salt", "ssha"),
    "sha": hashed("sha", "sha1", b"", "sha"),
    "smd5": hashed("SMD5", "md5", b"more salt", "smd5"),
    "md5": hashed("MD5", "md5", b"", "md5"),
}
UNUSABLE = {"unknown": "{CRYPT}abcdefgh", "unsalted": hashed("SSHA", "sha1", b"", "unsalted"), "forged": "{SEALED}AAAA"}
ENTRIES = (
    entry_for(login_of("ada")),
    entry_for(LONG),
    entry_of("encoded", f"userPassword:: {base64.b64encode(login_of('encoded')[1].encode()).decode()}"),
    *(entry_of(user, f"userPassword: {value}") for user, value in (STORED | UNUSABLE).items()),
)


def change(dn: str, verb: str, attribute: str, value: str) -> str:
    return f"dn: {dn}\nchangetype: modify\n{verb}: {attribute}\n{attribute}: {value}\n\n"


def check_binds(server: Server) -> None:
    for dn, password in (AS_ROOT, LONG, *map(login_of, ("ada", "encoded", *STORED))):
        server.expect_login((dn, password))
        for wrong in (password[:-1], f"{password}x", f"x{password[1:]}"):
            server.expect_no_login((dn, wrong))
    for user, value in (STORED | UNUSABLE).items():
        server.expect_no_login((dn_of(user), value))
    server.expect_no_login(login_of("unsalted"))
    server.expect_no_login(login_of("nobody"))
    expect_equal("who is bound", server.ask("ldapwhoami", None), "anonymous\n")


def check_searches(server: Server) -> None:
    dn, password = ada = login_of("ada")
    found = server.ask("ldapsearch", None, "-LLL", "-b", SUFFIX, "(uid=ada)")
    expect_equal("ada's entry", found, entry_of("ada", "").removesuffix("\n"))
    expect_equal("a missing entry", server.ask("ldapsearch", None, "-LLL", "-b", SUFFIX, "(uid=nobody)"), "")
    own = server.ask("ldapsearch", ada, "-LLL", "-b", SUFFIX, f"(userPassword={password})")
    (sealed,) = values_of("userPassword", own)
    expect_match(r"^\{SEALED\}", sealed.decode())
    server.expect_no_login((dn, sealed.decode()))
    server.ask("ldapcompare", ada, dn, f"userPassword:{password}", status=COMPARE_TRUE)
    server.ask("ldapcompare", ada, dn, f"userPassword:x{password}", status=COMPARE_FALSE)


def check_changes(server: Server, user: str) -> None:
    first, second, third = (login_of(user, version) for version in ("first", "second", "third"))
    dn = dn_of(user)
    server.ask("ldapadd", AS_ROOT, text=entry_for(first))
    server.ask("ldapadd", AS_ROOT, text=entry_for(second), status=ALREADY_EXISTS)
    server.expect_no_login(second)
    server.ask("ldapmodify", first, text=change(dn, "add", "2.5.4.35", second[1]))
    server.ask("ldapmodify", second, text=change(dn, "delete", "userPassword", first[1]))
    server.expect_no_login(first)

    server.ask("ldappasswd", None, "-s", third[1], dn, status=1)
    server.ask("ldappasswd", second, "-a", first[1], "-s", third[1], status=1)
    server.ask("ldappasswd", second, "-a", second[1], "-s", third[1])
    server.expect_no_login(second)
    for turn in range(TURNS):
        server.ask("ldapmodify", third, text=change(dn, "replace", "sn", f"turn {turn}"))
        expect_equal("the surname", values_of("sn", server.ask("ldapsearch", None, "-b", dn)), [b"turn %d" % turn])
    server.ask("ldapmodify", third, text=change(dn_of("ada"), "replace", "sn", "theirs"), status=INSUFFICIENT_ACCESS)
    generated = expect_match(r"^New password: (.+)$", server.ask("ldappasswd", AS_ROOT, dn)).group(1)
    server.expect_login((dn, generated))


def check_new_root_password(server: Server) -> None:
    password = login_of("root", "second")[1]
    text = change("olcDatabase={1}mdb,cn=config", "replace", "olcRootPW", password)
    server.ask("ldapmodify", ("cn=config", CONFIG_PASSWORD), text=text)
    server.expect_login((ROOT_DN, password))
    server.expect_no_login(AS_ROOT)


def check_tools(workspace: Workspace, directory: Directory) -> None:
    """A dump loads again, with a change from slapmodify, and a root password that slappasswd has sealed."""
    slapd, folder = workspace.path / SLAPD, directory.folder
    root, ada = (ROOT_DN, login_of("root", "sealed")[1]), login_of("ada", "second")
    (folder / "password").write_text(root[1])
    (folder / "password").chmod(0o600)
    (folder / "change.ldif").write_text(change(ada[0], "replace", "userPassword", ada[1]))
    sealed = workspace.run(slapd, "-T", "passwd", "-n", "-T", folder / "password", env=directory.environment)
    expect_match(r"^\{SEALED\}", sealed)
    (folder / "slapd.conf").write_text((folder / "slapd.conf").read_text().replace(ROOT_PASSWORD, sealed))
    workspace.run(*directory.tool(slapd, "cat", "-l", folder / "entries.ldif"), env=directory.environment)
    (folder / "data.mdb").unlink()
    workspace.run(*directory.loader(slapd), env=directory.environment)
    workspace.run(*directory.tool(slapd, "modify", "-l", folder / "change.ldif"), env=directory.environment)
    with serving(workspace, SLAPD, directory) as server:
        for login in (root, ada, login_of("ssha")):
            server.expect_login(login)


def passwords_in(data: bytes) -> list[str]:
    hashes = (value[-16:] for value in STORED.values())
    return [mark for mark in (*MARKS, *hashes) if mark.encode() in data]


def expect_no_password(place: str, data: bytes, landmarks: Iterable[str]) -> None:
    """The landmarks show that this is the right place to look."""
    expect_equal(f"what {place} lacks", [text for text in landmarks if text.encode() not in data], [])
    expect_equal(f"the passwords in {place}", passwords_in(data), [])


def check(workspace: Workspace) -> str:
    with loaded(workspace, SLAPD, ENTRIES) as directory:
        database = directory.folder / "data.mdb"
        with serving(workspace, SLAPD, directory) as server:
            check_binds(server)
            check_searches(server)
            with ThreadPoolExecutor(CLIENTS) as pool:
                list(pool.map(lambda number: check_changes(server, f"user{number}"), range(CLIENTS)))
            check_new_root_password(server)
            if workspace.toolchain.private:
                # Only the latest request is sure to be there as a landmark, but it may overwrite a leak.
                memory = server.public_memory()
                server.expect_login(login_of("ada"))
                memory += server.public_memory()
                expect_no_password("public memory", memory, ("{SEALED}", "rootdn", dn_of("ada")))
        expect_no_password("the database", database.read_bytes(), ("{SEALED}", "user0"))
        check_tools(workspace, directory)
        expect_no_password("the reloaded database", database.read_bytes(), ("{SEALED}", "user0"))
    expect_no_password("the log", workspace.log.read_bytes(), ("BIND dn=", "PASSMOD"))
    return f"binds, searches and changes by {CLIENTS} clients at once get the right answers"


PROGRAM = Program(
    name="private-slapd",
    package="openldap",
    build=build,
    check=check,
    binaries=(SLAPD, PLANTED),
    build_tests=build_planted,
)
