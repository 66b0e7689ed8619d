"""GLib: the GObject suite, and Debian's own libgio on top of the libraries that were built."""

from corpus.debian import packages
from corpus.expect import expect_equal, expect_match
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, run
from corpus.toolchains import CFLAGS, OPTIMISE, PLAIN, Toolchain
from corpus.workspace import Workspace

LIBRARIES = ("glib", "gobject", "gmodule")


def build(_toolchain: Toolchain) -> list[Step]:
    options = [f"-D{feature}=disabled" for feature in ("selinux", "libmount", "libelf", "nls")]
    return [
        run("meson", "setup", "--buildtype=plain", "--wrap-mode=nodownload", f"-Dc_args={CFLAGS}", *options, "out"),
        run("meson", "compile", "-C", "out", "gobject-query", *(f"{name}-2.0" for name in LIBRARIES)),
    ]


def build_tests(toolchain: Toolchain) -> list[Step]:
    user = (*OPTIMISE, ASSETS / "gio_user.c", "-Lout/gobject", "-Lout/glib", "-lgobject-2.0", "-lglib-2.0")
    return [run(*compiler.cc, *user, "-o", name) for compiler, name in ((toolchain, "user"), (PLAIN, "plain-user"))]


def check(workspace: Workspace) -> str:
    output = workspace.run_suite("meson", "test", "-C", "out", "--suite=gobject", "--timeout-multiplier=4")
    expect_match(r"^Fail: +0\b", output)
    count = expect_match(r"^Ok: +([1-9]\d*)", output).group(1)

    packages.fetch(("libglib2.0-0", "libglib2.0-bin"))
    folders = [workspace.path / "out" / name for name in LIBRARIES]
    mixed = {"LD_LIBRARY_PATH": ":".join(map(str, [*folders, packages.LIBRARIES])), "GIO_USE_VFS": "local"}
    libgio = packages.LIBRARIES / "libgio-2.0.so.0"
    on_debian = workspace.run("./plain-user", libgio, env=packages.environment())
    result = expect_match(r"^read 100 streams, with [1-9]\d* notifications$", on_debian).group(0)
    for program in ("./user", "./plain-user"):
        output = workspace.run(program, libgio, env=mixed)
        expect_match(f"^GObject is in {workspace.path}/out/", output)
        expect_match(f"^{result}$", output)
    command = (packages.TREE / "usr/bin/gio", "tree", "gobject")
    expect_equal("gio tree", workspace.run(*command, env=mixed), workspace.run(*command, env=packages.environment()))
    return f"{count} GObject test programs; Debian's libgio and gio"


PROGRAM = Program(
    name="glib",
    package="glib2.0",
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("user", *(f"out/{name}/lib{name}-2.0.so.0" for name in LIBRARIES)),
)
