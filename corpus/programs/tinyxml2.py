"""TinyXML-2: its own suite."""

from corpus.expect import expect_match
from corpus.paths import ASSETS
from corpus.recipe import Program, Step, Workload, run
from corpus.toolchains import OPTIMISE, Toolchain
from corpus.workspace import Workspace


def build(toolchain: Toolchain) -> list[Step]:
    return [run(*toolchain.cxx, *OPTIMISE, "-c", "tinyxml2.cpp")]


def build_tests(toolchain: Toolchain) -> list[Step]:
    return [
        run(*toolchain.cxx, *OPTIMISE, "xmltest.cpp", "tinyxml2.o", "-o", "xmltest"),
        run("mkdir", "-p", "resources/out"),
    ]


def build_workload(toolchain: Toolchain) -> list[Step]:
    return [
        run(*toolchain.cxx, *OPTIMISE, "-I.", ASSETS / "workloads" / "tinyxml2.cpp", "tinyxml2.o", "-o", "workload")
    ]


def check(workspace: Workspace) -> str:
    output = workspace.run("./xmltest", timeout=120)
    return f"{expect_match(r'^Pass ([0-9]+), Fail 0$', output).group(1)} tests"


PROGRAM = Program(
    name="tinyxml2",
    package="tinyxml2",
    cxx=True,
    build=build,
    build_tests=build_tests,
    check=check,
    binaries=("xmltest",),
    workload=Workload(("./workload",), build_workload),
    compile_sample=("tinyxml2.cpp",),
)
