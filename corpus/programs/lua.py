"""Lua 5.4. Debian's package has no suite, so our own scripts and C modules must behave as under the plain build."""

from itertools import zip_longest

from corpus.expect import expect_equal
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, Write, run
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace

SCRIPTS = ASSETS / "lua"
MODULES = ("vector", "callbacks")
UNITS = """
    lapi lauxlib lbaselib lcode lcorolib lctype ldblib ldebug ldo ldump lfunc lgc linit liolib llex lmathlib lmem
    loadlib lobject lopcodes loslib lparser lstate lstring lstrlib ltable ltablib ltm lua lundump lutf8lib lvm lzio
"""


def build(toolchain: Toolchain) -> list[Step]:
    sources = [f"src/{unit}.c" for unit in UNITS.split()]
    return [
        # Debian's packaging generates this header.
        Write("src/lua5.4-deb-multiarch.h", '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"\n'),
        run(*toolchain.cc, *toolchain.optimise, "-DLUA_USE_LINUX", *sources, "-Wl,-E", "-lm", "-ldl", "-o", "lua"),
    ]


def build_modules(toolchain: Toolchain) -> list[Step]:
    return [
        run(*toolchain.cc, *toolchain.optimise, "-shared", "-fPIC", "-Isrc", SCRIPTS / f"{name}.c", "-o", f"{name}.so")
        for name in MODULES
    ]


def output_of(script: str, interpreter: Workspace, modules: Workspace) -> list[str]:
    search = {"LUA_CPATH_5_4": f"{modules.path}/?.so"}
    return interpreter.run("./lua", SCRIPTS / script, env=search, timeout=120).splitlines()


def check(workspace: Workspace) -> str:
    with workspace.reference(tests=True) as plain:
        scripts = ("language.lua", "libraries.lua", "workload.lua", "modules.lua")
        expected = {script: output_of(script, plain, plain) for script in scripts}
        runs = [(script, workspace, workspace) for script in scripts]
        # Untrusted code and plain code cannot call each other without gates.
        if workspace.toolchain.hardened and not workspace.toolchain.private:
            runs += [("modules.lua", workspace, plain), ("modules.lua", plain, workspace)]
        for script, interpreter, modules in runs:
            what = f"{script} ({interpreter.toolchain.name} interpreter, {modules.toolchain.name} modules)"
            for found, wanted in zip_longest(output_of(script, interpreter, modules), expected[script]):
                expect_equal(what, found, wanted)
    return f"{len(runs)} script runs match the plain build"


PROGRAM = Program(
    name="lua",
    package="lua5.4",
    build=build,
    build_tests=build_modules,
    check=check,
    binaries=("lua", *(f"{name}.so" for name in MODULES)),
    workload=Workload(("./lua", str(SCRIPTS / "workload.lua"))),
    compile_sample=("-DLUA_USE_LINUX", "src/lvm.c"),
    startup=("./lua", "-e", ""),
)
