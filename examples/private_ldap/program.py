"""Build slapd, with or without the patch, and run it on loopback."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from corpus.loopback import HOST
from corpus.paths import ROOT
from corpus.recipe import Run, Step, patch, run
from corpus.toolchains import CFLAGS, Toolchain

HERE = Path(__file__).resolve().parent
SOURCES = "servers/slapd"
SLAPD = f"{SOURCES}/slapd"
PLANTED = f"{SLAPD}-planted"

TRUSTED_FILES = (HERE / "trusted.h", HERE / "trusted.c")
UNTRUSTED_FILES = (HERE / "secrets.h", HERE / "sealing.h")

# configure's probes are in a C that Clang no longer takes by default.
OLD_C = ("implicit-int", "implicit-function-declaration", "int-conversion", "deprecated-non-prototype")
CONFIGURE = run(
    *("./configure", "--disable-shared", "--disable-syslog", "--disable-relay", "--disable-syncprov"),
    *("--without-tls", "--without-cyrus-sasl", "--without-systemd", "--without-fetch", "ac_cv_header_uuid_uuid_h=no"),
    f"CFLAGS={CFLAGS} {' '.join(f'-Wno-{warning}' for warning in OLD_C)}",
    # One of Debian's patches uses two of SASL's constants even in a build without it.
    "CPPFLAGS=-DSASL_OK=0 -DSASL_FAIL=-1",
)
LIBRARIES = ("liblutil.a", "liblber.la", "liblunicode.a", "libldap.la", "librewrite.a")

SUFFIX = "dc=example,dc=org"
ROOT_DN = f"cn=root,{SUFFIX}"
ROOT_PASSWORD = "the-password-of-the-directory's-root"
CONFIG_PASSWORD = "the-password-of-the-configuration"


def make_slapd(*settings: str) -> Run:
    return run("make", "-C", SOURCES, "slapd", *settings)


def build_unpatched(_toolchain: Toolchain, *settings: str) -> list[Step]:
    libraries = (run("make", "-C", f"libraries/{Path(library).stem}", library) for library in LIBRARIES)
    return [CONFIGURE, run("make", "-C", "include"), *libraries, make_slapd(*settings)]


WITH_TRUSTED_CODE = "AC_LIBS=trusted.o -lcrypto"


def build(toolchain: Toolchain) -> list[Step]:
    trust = ["-fbailey-trusted"] if toolchain.private else []
    return [
        patch(HERE / "slapd.patch"),
        run("cp", *TRUSTED_FILES, *UNTRUSTED_FILES, SOURCES),
        # Plain Clang does not know where Bailey's header is.
        run("cp", "--recursive", str(ROOT / "include" / "bailey"), "include"),
        run(*toolchain.cc, *trust, "-O2", "-Iinclude", "-c", f"{SOURCES}/trusted.c", "-o", f"{SOURCES}/trusted.o"),
        *build_unpatched(toolchain, WITH_TRUSTED_CODE),
    ]


def build_planted(_toolchain: Toolchain) -> list[Step]:
    return [
        run("mv", SLAPD, f"{SLAPD}-sound"),
        patch(HERE / "planted.patch"),
        make_slapd(WITH_TRUSTED_CODE, "DEFINES=-DPLANTED_OVER_READ"),
        run("mv", SLAPD, PLANTED),
        run("mv", f"{SLAPD}-sound", SLAPD),
    ]


def dn_of(user: str) -> str:
    return f"uid={user},{SUFFIX}"


def entry_of(user: str, password_line: str) -> str:
    return f"dn: {dn_of(user)}\nobjectClass: inetOrgPerson\nuid: {user}\ncn: {user}\nsn: Example\n{password_line}\n\n"


@dataclass(frozen=True)
class Directory:
    """A folder with a configuration, a key and a database."""

    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        # slapd and its clients look up the machine's name as they start, which must not reach a name server.
        return {"SLAPD_KEY_FILE": str(self.folder / "key"), "LDAPNOINIT": "1", "RES_OPTIONS": "attempts:0"}

    def prepare(self, build_copy: Path, entries: Iterable[str], access_rules: str = "") -> None:
        (self.folder / "key").write_bytes(os.urandom(32))
        configuration = Template((HERE / "slapd.conf").read_text()).substitute(
            schemas=build_copy / "debian" / "schema",
            folder=self.folder,
            suffix=SUFFIX,
            root=ROOT_DN,
            root_password=ROOT_PASSWORD,
            config_password=CONFIG_PASSWORD,
        )
        (self.folder / "slapd.conf").write_text(configuration + access_rules)
        top = f"dn: {SUFFIX}\nobjectClass: domain\ndc: example\n\n"
        (self.folder / "entries.ldif").write_text("".join((top, *entries)))

    def tool(self, slapd: Path, name: str, *options: str | Path) -> tuple[str | Path, ...]:
        return (slapd, "-T", name, "-f", self.folder / "slapd.conf", *options)

    def loader(self, slapd: Path) -> tuple[str | Path, ...]:
        return self.tool(slapd, "add", "-q", "-l", self.folder / "entries.ldif")

    def server(self, slapd: Path, port: int, log_level: str) -> tuple[str | Path, ...]:
        return (slapd, "-f", self.folder / "slapd.conf", "-h", f"ldap://{HOST}:{port}", "-d", log_level)
