"""Configuration for LLVM's lit: python3 /usr/lib/llvm-19/build/utils/lit/lit.py tests

Parameters:
    --param clang=22     test with another Clang, plain and hardened (default 19)
    --param prefix=DIR   test an installed copy of Bailey (default build/)
    --param guard=all    harden with -fbailey-guard=all (or stores); for ordinary/
    --param glibc=newest build and run on Debian unstable's glibc, which `scripts/setup.sh --newest-glibc` unpacks; for
                         ordinary/c, ordinary/mixing and ordinary/processes
    --param options=...  run with these BAILEY_OPTIONS, such as records=pkey; for ordinary/
    --param run=all      run each test, compilers and all, under bailey run --gate=all (or minimal); for ordinary/,
                         faults/, data/, guard/, isolation/ and domains/. Commands in the emulator are outside it.
    --param emulated=1   run %on-keys commands in the emulator, even if this processor has protection keys
    --param kernel=NAME  boot another of Debian's kernels in the emulator; see docs/internals/emulator.md

RUN lines are run by bash, with these substitutions:
    %bailey-cc, %bailey-cxx, %bailey   the tools under test
    %plain, %plain-cxx                 the same Clang without Bailey
    %link-runtime                      the flags that link libbailey without Bailey's compiler
    %same-as-plain [OPTION...]         this file behaves alike plain and hardened; see support/same_as_plain.py
    %aborts COMMAND...                 the command dies by SIGABRT; its standard error joins its output
    %refuses STATUS TEXT COMMAND...    it exits with STATUS, and prints only one "bailey: " error line, which has TEXT
    %records FILE                      the report file is JSON Lines; prints each field as NAME=VALUE
    %is-hardened FILE...               each ELF file carries Bailey's note
    %on-keys COMMAND...                runs a command on a processor with protection keys: this one, or the emulator's
    %in-guest COMMAND...               the same, always in the emulator
    %emulator OPTION... -- COMMAND...  the same, with options such as --without-keys; see docs/internals/emulator.md
    %enter FOLDER                      copies the folder to %t, and goes there
    %python, %support                  the interpreter that runs lit, and the support/ folder

A folder's lit.local.cfg explains those that only its tests may use. It puts them first if they use the ones above.
    cli/          %hello                  paths/           %gcc, %paths, %every-build
    composition/  %trusted                private/code/    %confined, %like-plain
    data/         %scenarios              private/labels/  %expect-errors
    domains/      %suite                  private/leaks/   %build-both, %leaks, %never-leaks
    gate/         %run                    private/libc/    %build, %alike
    guard/        %vault-scenarios        reports/         %own-log
A name has one meaning in the whole suite. What only one file needs is a DEFINE line or a shell function there.
"""

# ruff: noqa: F821
# (lit defines `config` and `lit_config` before it runs this file.)

import os
import resource
import shlex
import shutil
import sys
import uuid
from pathlib import Path

import lit.formats

LLVM_TOOLS = "/usr/lib/llvm-19/bin"

tests = Path(__file__).resolve().parent
build = tests.parent / "build"
support = tests / "support"
tools = Path(lit_config.params.get("prefix", build)).resolve() / "bin"
libraries = tools.parent / "lib"
version = lit_config.params.get("clang", "19")
glibc = lit_config.params.get("glibc")
guard = [lit_config.params["guard"]] if "guard" in lit_config.params else []


def find_compiler(name):
    return shutil.which(name) or lit_config.fatal(f"{name} is not on PATH; install the clang-{version} package")


def command(*words):
    return shlex.join(str(word) for word in words)


def write_script(folder, name, text):
    """Replaces the file in one step, since another run of lit may be executing it."""
    script = build / "tests" / folder / name
    script.parent.mkdir(parents=True, exist_ok=True)
    draft = script.with_name(f"{name}.{os.getpid()}")
    draft.write_text(f"#!/bin/sh\n{text}\n")
    draft.chmod(0o755)
    return draft.replace(script)


def on_chosen_glibc(compiler):
    """For the newest glibc, a script that builds against it. All such scripts are in one folder."""
    if glibc is None:
        return compiler
    home = tests.parent / ".cache" / "glibc-newest"
    if glibc != "newest":
        lit_config.fatal(f"--param glibc is newest, not '{glibc}'")
    if not home.is_dir():
        lit_config.fatal(f"{home} is missing; run scripts/setup.sh --newest-glibc")
    return write_script(
        "glibc-newest", Path(compiler).name, f'exec {command("sh", support / "on-glibc.sh", home, compiler)} "$@"'
    )


def hardening_compiler(name):
    """With a guard, a script that adds the flag, since build systems want the compiler as one word.

    Guard has no split stack, so a command that asks for one gets exact returns.
    """
    compiler = on_chosen_glibc(tools / name)
    if not guard:
        return compiler
    folder = f"guard-{guard[0]}-{glibc}" if glibc else f"guard-{guard[0]}"
    guarded = command(compiler, f"-fbailey-guard={guard[0]}")
    return write_script(folder, name, f'exec {guarded} "$@" -fbailey-returns=exact')


def monitored_shell(gate):
    """With the test's whole script inside the tree, a program's parent still sees how it died."""
    if gate not in ("all", "minimal"):
        lit_config.fatal(f"--param run is all or minimal, not '{gate}'")
    shell = command(tools / "bailey", "run", f"--gate={gate}", "bash")
    return str(write_script(f"run-{gate}", "bash", f'exec {shell} "$@"'))


clang = find_compiler(f"clang-{version}")
plain_cc = on_chosen_glibc(clang)
plain_cxx = on_chosen_glibc(find_compiler(f"clang++-{version}"))

config.name = "bailey"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs", "support"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "tests")
config.available_features.add(f"clang-{version}")
if guard:
    config.available_features.add("guard")
if glibc:
    config.available_features.add("newest-glibc")
if "run" in lit_config.params:
    config.available_features.add("monitored")
    lit_config.bashPath = monitored_shell(lit_config.params["run"])
if os.geteuid() == 0:
    config.available_features.add("root")

config.environment["PATH"] = os.pathsep.join([LLVM_TOOLS, config.environment["PATH"]])
config.environment["LC_ALL"] = "C"
config.environment["XDG_CACHE_HOME"] = str(build / "tests" / "cache")
# Plain builds need the public headers too.
config.environment["CPATH"] = str(tools.parent / "include")
config.environment.pop("BAILEY_OPTIONS", None)
if "options" in lit_config.params:
    config.environment["BAILEY_OPTIONS"] = lit_config.params["options"]
if "clang" in lit_config.params:
    config.environment["BAILEY_CLANG"] = clang

# Hundreds of tests die by SIGABRT on purpose. Every worker inherits this limit.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

same_as_plain = command(
    sys.executable,
    support / "same_as_plain.py",
    f"--tools={on_chosen_glibc(tools / 'bailey-cc').parent}",
    f"--plain-cc={plain_cc}",
    f"--plain-cxx={plain_cxx}",
    *(f"--guard={accesses}" for accesses in guard),
)

# The first command that needs a guest boots it. It serves the whole run, and ends when this process does.
emulator = command(
    sys.executable,
    "-ES",
    tests / "emulated" / "support" / "emulate.py",
    f"--share={config.test_exec_root}",
    f"--owner={os.getpid()}",
    f"--session={uuid.uuid4().hex[:8]}",
    *([f"--kernel={lit_config.params['kernel']}"] if "kernel" in lit_config.params else []),
)
in_guest = f"{emulator} --"
emulated = lit_config.params.get("emulated", "0")
if emulated not in ("0", "1"):
    lit_config.fatal(f"--param emulated is 0 or 1, not '{emulated}'")
keys_are_native = emulated == "0" and "ospke" in Path("/proc/cpuinfo").read_text().split()

# Applied in order, so a name comes before any other that is a prefix of it.
config.substitutions += [
    ("%same-as-plain", f"{same_as_plain} --test=%s --scratch=%t.builds"),
    (r"%enter (\S+)", r"rm -rf %t && cp -r \1 %t && cd %t"),
    ("%on-keys", "env" if keys_are_native else in_guest),
    ("%emulator", emulator),
    ("%in-guest", in_guest),
    ("%aborts", command(sys.executable, support / "aborts.py")),
    ("%refuses", command("bash", support / "refuses.sh")),
    ("%records", command(sys.executable, support / "records.py")),
    ("%link-runtime", command(f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lbailey")),
    ("%is-hardened", command(sys.executable, support / "bailey_note.py")),
    ("%bailey-cxx", command(hardening_compiler("bailey-c++"))),
    ("%bailey-cc", command(hardening_compiler("bailey-cc"))),
    ("%bailey", command(tools / "bailey")),
    ("%plain-cxx", command(plain_cxx)),
    ("%plain", command(plain_cc)),
    ("%python", command(sys.executable)),
    ("%support", command(support)),
]
