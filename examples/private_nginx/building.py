"""Build Debian's nginx with the patch, and again with the planted bugs."""

from pathlib import Path

from corpus.paths import ROOT
from corpus.recipe import Run, Step, patch, run
from corpus.toolchains import CFLAGS, OPTIMISE, PLAIN, Toolchain
from examples.line_counts import lines_in_files, lines_in_patch

HERE = Path(__file__).resolve().parent
SERVER, PLANTED = "objs/nginx", "objs/nginx-planted"
PLANTED_SOURCE = "src/http/modules/ngx_http_static_module.c"
OUR_HEADERS = (f"-I{HERE}", f"-I{ROOT / 'include'}")
HEADERS = ("-Isrc/core", "-Isrc/event", "-Isrc/os/unix", "-Isrc/http", "-Isrc/http/modules", "-Iobjs", *OUR_HEADERS)

SENDS_IN_THE_CLEAR = ("proxy", "fastcgi", "uwsgi", "scgi", "memcached")
NEEDS_A_LIBRARY = ("rewrite", "gzip", "auth_basic")


def _make(toolchain: Toolchain) -> Run:
    compiler = " ".join(toolchain.cc)
    flags = " ".join((CFLAGS, *OUR_HEADERS))
    link = f"{compiler} trusted.o ngx_private.o -lssl -lcrypto"
    return run("make", "-f", "objs/Makefile", "binary", f"CC={compiler}", f"CFLAGS={flags}", f"LINK={link}")


def server(toolchain: Toolchain) -> list[Step]:
    left_out = (f"--without-http_{module}_module" for module in (*SENDS_IN_THE_CLEAR, *NEEDS_A_LIBRARY))
    trusted = ["-fbailey-trusted"] if toolchain.private else []
    return [
        # The probes hand libc their own data, which would be private.
        run("./configure", f"--with-cc={PLAIN.cc[0]}", "--without-pcre", *left_out),
        patch(HERE / "nginx.patch"),
        run(*toolchain.cc, *trusted, *OPTIMISE, *OUR_HEADERS, "-c", HERE / "trusted.c"),
        run(*toolchain.cc, *OPTIMISE, *OUR_HEADERS, "-c", HERE / "ngx_private.c"),
        _make(toolchain),
        run(*PLAIN.cc, *OPTIMISE, *OUR_HEADERS, HERE / "read_log.c", "-lcrypto", "-o", "read_log"),
    ]


def planted(toolchain: Toolchain) -> list[Step]:
    return [
        run("mv", SERVER, f"{SERVER}-sound"),
        patch(HERE / "planted.patch"),
        _make(toolchain),
        run("mv", SERVER, PLANTED),
        run("mv", f"{SERVER}-sound", SERVER),
    ]


def changed_lines() -> int:
    return lines_in_patch(HERE / "nginx.patch") + lines_in_files(*HERE.glob("ngx_*.[ch]"))


def trusted_lines() -> int:
    return lines_in_files(HERE / "trusted.h", HERE / "trusted.c")
