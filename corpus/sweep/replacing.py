"""Debian's own programs behave alike once a hardened library package has replaced Debian's.

python3 -m corpus.sweep.replacing PACKAGE..., for packages that the sweep has built and that have a script in USERS.
"""

import re
import shutil
import subprocess
import sys

from corpus.errors import StepError
from corpus.expect import expect_equal
from corpus.paths import ASSETS, BUILD, ROOT
from corpus.processes import Command, stop_children_on_interrupt
from corpus.sweep.results import folder_of
from corpus.sweep.roots import Root, scratch_root

USERS = ASSETS / "sweep/users"
SECONDS = 600


def replace(package: str) -> str:
    script = USERS / f"{package}.sh"
    libraries = sorted(folder_of(package).glob("lib*.deb"))
    if not script.is_file() or not libraries:
        raise StepError(f"{package} needs a script in {USERS}, and must have passed the sweep")
    programs = re.findall(r"(?m)^# Packages: (.*)", script.read_text())[0].split()
    with scratch_root(f"{package}-replaced") as root:
        log = folder_of(package) / "replacing.log"
        root.apt(["install", *programs], log)
        installed = output_of(root, ["dpkg-query", "--show", "--showformat=${Package}\n"]).split()
        replaced = [deb for deb in libraries if deb.name.partition("_")[0] in installed]
        subprocess.run([ROOT / "packaging/deb.sh", root.path("/new")], check=True, stdout=subprocess.DEVNULL)
        for file in [script, BUILD / "bin/bailey", *replaced]:
            shutil.copy(file, root.path("/new"))

        before = output_of(root, ["sh", f"/new/{script.name}"])
        runtime = next(root.path("/new").glob("libbailey*.deb"))
        output_of(root, ["dpkg", "--install", *(f"/new/{deb.name}" for deb in [runtime, *replaced])])
        names = [deb.name.partition("_")[0] for deb in replaced]
        files = re.findall(r"(?m)^.*\.so\..*$", output_of(root, ["dpkg", "--listfiles", *names]))
        output_of(root, ["/new/bailey", "inspect", "--require-hardened", *files])
        expect_equal("what Debian's programs print", output_of(root, ["sh", f"/new/{script.name}"]), before)
    return f"{', '.join(programs)} behave alike with the hardened {', '.join(names)}"


def output_of(root: Root, command: Command) -> str:
    log = root.layer / "output"
    log.write_text("")
    if failure := root.run(command, log, SECONDS):
        raise StepError(f"{' '.join(map(str, command))} {failure}:\n{log.read_text(errors='replace')}")
    return log.read_text(errors="replace")


if __name__ == "__main__":
    stop_children_on_interrupt()
    try:
        for name in sys.argv[1:] or [script.stem for script in sorted(USERS.glob("*.sh"))]:
            print(f"PASS {name}: {replace(name)}")
    except StepError as error:
        sys.exit(f"FAIL {error}")
