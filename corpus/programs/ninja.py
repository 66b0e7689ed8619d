"""Ninja: its own suite, then a real build."""

import shutil

from corpus.expect import expect_equal, expect_match
from corpus.recipe import Program, Step, Workload, Write, cmake, run
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace

SMALL_PROJECT = """
rule word
  command = echo $out > $out
rule join
  command = cat $in > $out
build one: word
build two: word
build both: join one two
"""

LARGE_PROJECT_RULES = """
flags = -O2 -Wall -Wextra -fno-exceptions
rule compile
  command = c++ $flags $includes -c $in -o $out
  description = CXX $out $includes
rule archive
  command = ar rcs $out $in
rule link
  command = c++ $in -o $out
"""


def build(toolchain: Toolchain) -> list[Step]:
    return [cmake(toolchain, "."), run("make", "-C", "out", "ninja")]


def build_tests(_toolchain: Toolchain) -> list[Step]:
    return [run("make", "-C", "out", "ninja_test")]


def build_workload(_toolchain: Toolchain) -> list[Step]:
    """A manifest shaped like a large C++ project's, for Ninja to parse, plan and dry-run."""
    libraries, files, headers = 250, 40, 600
    lines = [LARGE_PROJECT_RULES, *(f"build include/h{header}.h: phony" for header in range(headers))]
    for library in range(libraries):
        objects = [f"obj/lib{library}/f{file}.o" for file in range(files)]
        for file, output in enumerate(objects):
            source = f"src/lib{library}/../lib{library}/f{file}.cc"
            used = " ".join(f"include/h{(library * 7 + file * step) % headers}.h" for step in range(1, 25))
            lines += [f"build {source}: phony", f"build {output}: compile {source} | {used}"]
            lines += [f"  includes = -Iinclude -Isrc/lib{library}"]
        linked = " ".join(f"lib{other}.a" for other in range(library % 10, library + 1, 10))
        lines += [f"build lib{library}.a: archive {' '.join(objects)}", f"build tool{library}: link {linked}"]
    return [Write("workload/build.ninja", "\n".join(lines) + "\n")]


def check(workspace: Workspace) -> str:
    output = workspace.run("./ninja_test", cwd=workspace.path / "out", timeout=300)
    expect_match(r"^passed$", output)
    tests = expect_match(r"^\[(\d+)/\1\]", output).group(1)

    project = workspace.path / "small-project"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    (project / "build.ninja").write_text(SMALL_PROJECT)
    workspace.run("out/ninja", "-C", project, timeout=60)
    expect_equal("the built file", (project / "both").read_text(), "one\ntwo\n")
    expect_match("no work to do", workspace.run("out/ninja", "-C", project, timeout=60))
    return f"{tests} tests and a real build"


PROGRAM = Program(
    name="ninja",
    package="ninja-build",
    cxx=True,
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("out/ninja", "out/ninja_test"),
    workload=Workload(("out/ninja", "-C", "workload", "-n", "-j", "8"), build_workload, result=r"(?<=\] ).+"),
    compile_sample=("src/manifest_parser.cc",),
    startup=("out/ninja", "--version"),
)
