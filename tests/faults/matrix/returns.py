"""Return addresses: the kind of frame x the stack that it is on x how the write gets there."""

from collections.abc import Iterator
from itertools import product

from .cases import EXPOSED, UNHARMED, Case, Family

STACKS = ("main", "thread", "fiber", "signal_stack")

_FAULT = "if (damaging) WRITE(buffer, RETURN_SLOT); KEEP(buffer);"
FRAMES = {
    "array": f"NOINLINE static void $faulty(void) {{ _Alignas(8) char buffer[32]; {_FAULT} }}",
    "variable-length": f"NOINLINE static void $faulty(void) {{ char buffer[buffer_size]; {_FAULT} }}",
    "alloca": f"NOINLINE static void $faulty(void) {{ char *buffer = alloca(buffer_size); {_FAULT} }}",
    # A parameter lies above its own function's return address, so the one in reach is the caller's.
    "by-value": """NOINLINE void $callee(struct message message, uintptr_t return_slot) {
    if (damaging) WRITE(message.text, return_slot);
    KEEP(message.text);
}
NOINLINE static void $faulty(void) { $callee((struct message){"text"}, RETURN_SLOT); KEEP(0); }""",
    "tail-call": f"""NOINLINE static void $faulty(void) {{
    {{ _Alignas(8) char buffer[32]; {_FAULT} }}
    __attribute__((musttail)) return tail_callee();
}}""",
}

# The function that writes, the row, and what becomes of the write in a split frame.
WRITES = {
    "linear": ("overflow_towards_return", "Return address, linear overflow", UNHARMED),
    "indexed": ("write_at_index", "Return address, indexed write", EXPOSED),
}


def _cases() -> Iterator[Case]:
    for how, frame, stack in product(WRITES, FRAMES, STACKS):
        writer, row, when_split = WRITES[how]
        yield Case(
            name=f"return.{stack}.{frame}.{how}",
            row=row,
            definitions=FRAMES[frame].replace("WRITE", writer),
            body=f"faulty_function = $faulty; run_on_{stack}();",
            targets=("taken", "middle"),
            outcome="return-address",
            outcome_by_mode={"split": when_split},
        )


def family() -> Family:
    return Family("returns.c", '#include "returns.h"\n', tuple(_cases()))
