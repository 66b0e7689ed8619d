"""Ruby: its bootstrap tests, and continuations, which copy the machine stack."""

from corpus.expect import expect_match
from corpus.recipe import Program, Step, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

CONTINUATIONS = """
require "continuation"
turns = []
[1].each { 2.times.map { |n| turns << [n, callcc { |again| $again = again; 0 }] } }
[3, 1, 2].sort_by { |n| turns.size < 50 ? $again.call(turns.size) : n }
puts "resumed #{turns.size}"
"""


def build(_toolchain: Toolchain) -> list[Step]:
    return [
        # Debian's source leaves these out, and its packaging adds them.
        run("cp", "/usr/share/misc/config.guess", "/usr/share/misc/config.sub", "tool"),
        run("./configure", "--disable-install-doc", "--without-baseruby", f"optflags={CFLAGS}", "debugflags="),
        run("make"),
    ]


def check(workspace: Workspace) -> str:
    count = expect_match(r"^PASS all (\d+) tests", workspace.run_suite("make", "btest")).group(1)
    script = ("./miniruby", "-Ilib", "tool/runruby.rb", "--extout=.ext", "--", "--disable-gems", "-W0")
    expect_match("^resumed 50$", workspace.run(*script, "-e", CONTINUATIONS))
    return f"make btest: {count} tests; continuations"


PROGRAM = Program(name="ruby", package="ruby3.1", build=build, check=check, binaries=("miniruby", "ruby"))
