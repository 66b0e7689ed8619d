"""What a case is, and how a family of them becomes one program."""

from collections.abc import Mapping
from dataclasses import dataclass, field

CONTROL = "control"
"""The target that leaves the fault out."""

FIXED = ("fixed",)
"""For a case that brings its own target, such as a sibling class's vtable."""

CODE_TARGETS = ("taken", "libc", "middle")

UNHARMED = "unharmed"
"""In place of a report's kind: the fault misses, and the program goes on as intended."""

EXPOSED = "exposed"
"""In place of a report's kind: this mode does not claim to stop the fault."""


@dataclass(frozen=True)
class Case:
    name: str
    row: str
    """The row of the table that counts it."""
    body: str
    """The statements of its function."""
    targets: tuple[str, ...]
    outcome: str
    """The kind of Bailey's report, or UNHARMED or EXPOSED."""
    outcome_by_mode: Mapping[str, str] = field(default_factory=dict)
    definitions: str = ""
    """What the body needs at file scope. In both, $ stands for a prefix of the case's own."""

    def outcome_in(self, return_mode: str) -> str:
        return self.outcome_by_mode.get(return_mode, self.outcome)


@dataclass(frozen=True)
class Family:
    file_name: str
    prelude: str
    cases: tuple[Case, ...]

    @property
    def is_cxx(self) -> bool:
        return self.file_name.endswith(".cpp")

    def source(self) -> str:
        parts = [self.prelude]
        for number, case in enumerate(self.cases):
            code = f"// {case.name}\n{case.definitions}\nstatic void $run(void) {{\n{case.body}\n}}\n"
            parts.append(code.replace("$", f"case{number}_"))
        entries = "".join(f'{{"{case.name}", case{number}_run}},\n' for number, case in enumerate(self.cases))
        parts.append(f"const struct fault_case fault_cases[] = {{\n{entries}{{NULL, NULL}}}};\n")
        return "\n".join(parts)
