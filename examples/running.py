"""What the examples' commands share: building a program, showing output, and ending with a clear error."""

import resource
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from corpus.errors import StepError
from corpus.processes import stop_children_on_interrupt
from corpus.recipe import Program
from corpus.toolchains import Toolchain
from corpus.workspace import Workspace


@contextmanager
def built(program: Program, toolchain: Toolchain) -> Iterator[Workspace]:
    workspace = Workspace(program, toolchain)
    with workspace.locked():
        try:
            workspace.build(tests=True)
            yield workspace
        except StepError as error:
            raise StepError(f"{error}; see {workspace.log}") from None


def show(text: str, depth: int = 1) -> None:
    print(textwrap.indent(text.rstrip(), "   " * depth), flush=True)


def status_of(name: str, demonstrate: Callable[[], None]) -> int:
    stop_children_on_interrupt()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        demonstrate()
    except (StepError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    return 0
