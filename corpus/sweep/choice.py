"""The rule that chooses the packages: `python3 -m corpus.sweep.choice > corpus/sweep/packages.txt`.

It looks at Debian's indexes and at the sources, and builds nothing.
"""

import re
import subprocess
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from corpus.errors import StepError
from corpus.programs import LARGE, PROGRAMS
from corpus.sources import APT, fetch, update_lists_once
from corpus.sweep.languages import CXX_SUFFIXES, is_mostly_cxx, size

LARGEST_SOURCE = 3_000_000
MOST_BUILD_DEPENDENCIES = 16
LARGEST_TINY_SOURCE = 500_000
MOST_TINY_DEPENDENCIES = 5
TEST_FOLDERS = re.compile(r"(?i)t|tests?|testsuite|unit_?tests?|check|regress(ion)?")
# An override of dh_auto_test with no command, or only comments.
TESTS_TURNED_OFF = re.compile(
    r"(?m)^(?:\S+ )*override_dh_auto_test(?:-arch)?[^:\n]*:\s*\n(?:\s*(?:#.*|:|true)?\n)*(?!\s)"
)

Stanza = dict[str, str]


@dataclass
class Source:
    name: str
    size: int
    build_dependencies: int
    has_autopkgtest: bool
    needs: set[str] = field(default_factory=set)
    """What its binary packages depend on."""
    summaries: str = ""
    has_library: bool = False
    users: set[str] = field(default_factory=set)
    """The other source packages with a binary that depends on one of its own."""


GROUPS: list[tuple[str, int, Callable[[Source], bool]]] = [
    ("servers", 8, lambda source: is_service(source) and bool(re.search("server|daemon|proxy", source.summaries))),
    ("parsers", 12, lambda source: bool(re.search(r"\bpars(e|er|ing)\b", source.summaries))),
    ("C++ libraries", 18, lambda source: source.has_library and is_cxx_source(source)),
    ("C libraries", 26, lambda source: source.has_library and not is_cxx_source(source)),
    ("tiny C++ libraries", 12, lambda source: is_tiny_library(source) and is_cxx_source(source)),
    ("tiny C libraries", 16, lambda source: is_tiny_library(source) and not is_cxx_source(source)),
]
"""Each takes that many of those that are left, the most used first."""


def is_service(source: Source) -> bool:
    """Few packages depend on a server, so Debian's own tests of it stand in for being widely used."""
    return source.has_autopkgtest and bool(source.needs & {"adduser", "lsb-base", "init-system-helpers"})


def is_small(source: Source) -> bool:
    return source.size <= LARGEST_SOURCE and source.build_dependencies <= MOST_BUILD_DEPENDENCIES


def is_tiny_library(source: Source) -> bool:
    is_tiny = source.size <= LARGEST_TINY_SOURCE and source.build_dependencies <= MOST_TINY_DEPENDENCIES
    return is_tiny and source.has_library


def is_cxx_source(source: Source) -> bool:
    """One that cannot be fetched goes by what it links."""
    try:
        return "libstdc++6" in source.needs and is_mostly_cxx(fetch(source.name))
    except StepError:
        return True


def stanzas(text: str) -> Iterator[Stanza]:
    for stanza in text.split("\n\n"):
        if fields := dict(re.findall(r"(?m)^([\w-]+): *(.*(?:\n .*)*)", stanza)):
            yield fields


def names(relations: str) -> list[str]:
    return re.findall(r"(?:^|,)\s*([a-z0-9][a-z0-9+.-]+)", relations)


def source_from(stanza: Stanza) -> Source:
    size = sum(int(line.split()[1]) for line in stanza.get("Checksums-Sha256", "").strip().splitlines())
    dependencies = names(f"{stanza.get('Build-Depends', '')}, {stanza.get('Build-Depends-Arch', '')}")
    return Source(stanza["Package"], size, len(dependencies), "Testsuite" in stanza)


def read_sources() -> list[Source]:
    update_lists_once()
    text = output("/usr/lib/apt/apt-helper", "cat-file", *map(str, sorted(APT.home.glob("lists/*_Sources*"))))
    sources = {stanza["Package"]: source_from(stanza) for stanza in stanzas(text)}
    source_of: dict[str, Source] = {}
    users = defaultdict(set)
    for binary in stanzas(output("apt-cache", "dumpavail")):
        if source := sources.get(binary.get("Source", binary["Package"]).split()[0]):
            source_of[binary["Package"]] = source
            needs = names(f"{binary.get('Depends', '')}, {binary.get('Pre-Depends', '')}")
            for need in needs:
                users[need].add(source.name)
            if "libc6" in needs:
                source.needs.update(needs)
                source.summaries += binary.get("Description", "").partition("\n")[0].lower() + "\n"
                source.has_library |= binary.get("Section") == "libs"
    for name, source in source_of.items():
        source.users |= users[name] - {source.name}
    return sorted(sources.values(), key=lambda source: (-len(source.users), source.name))


def is_tested_c_or_cxx(source: Source, unavailable: list[str]) -> bool:
    """Most of its code is C or C++, it has a folder of tests, and Debian's rules do not turn them off."""
    try:
        tree = fetch(source.name)
    except StepError:
        unavailable.append(source.name)
        return False
    rules = (tree / "debian/rules").read_text(errors="replace")
    runs_tests = re.search(r"(?m)^\s+(\S+=\S+ )*dh |\bdh_auto_test|(make|MAKE\)) .*\b(check|test)\b", rules)
    if not runs_tests or TESTS_TURNED_OFF.search(rules + "\n."):
        return False
    folders = [path for path in [*tree.glob("*/"), *tree.glob("*/*/")] if path.relative_to(tree).parts[0] != "debian"]
    is_ours = size(tree, ".c", ".h", *CXX_SUFFIXES) > size(tree, ".py", ".pm", ".rb", ".go", ".rs", ".hs", ".ml")
    return is_ours and any(TEST_FOLDERS.fullmatch(path.name) for path in folders)


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> None:
    taken = {program.package for program in (PROGRAMS | LARGE).values()}
    sources = [source for source in read_sources() if is_small(source) and source.needs]
    for title, count, belongs in GROUPS:
        print(f"# {title}", flush=True)
        candidates = (source for source in sources if source.name not in taken and belongs(source))
        unavailable: list[str] = []
        for source in islice((source for source in candidates if is_tested_c_or_cxx(source, unavailable)), count):
            taken.add(source.name)
            print(source.name, flush=True)
        passed_over = f"Passed over, since the mirror lacked their sources: {' '.join(unavailable) or 'none'}"
        print(textwrap.fill(passed_over, 120, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False))


if __name__ == "__main__":
    main()
