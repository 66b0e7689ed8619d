"""Return addresses, saved registers and spills: the kind of frame x its stack x how the write gets there."""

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


# Where the caller keeps a function pointer across the faulty call, and the function that overwrites it there.
KEPT = {
    "saved-register": ("keep_in_register", "overflow_to_saved_registers"),
    "callers-spill": ("keep_on_stack", "overflow_to_callers_spill"),
}

# These overwrite a spill of the function that then calls through it.
_OWN_SPILL = "NOINLINE static void $faulty(void) {{ handler kept = intended_handler; {} USE_ALL_REGISTERS(); kept(); }}"
_SPILL_FAULT = "USE_ALL_REGISTERS(); if (damaging) overflow_to_saved_registers(buffer, RETURN_SLOT); KEEP(buffer);"
OWN_SPILLS = {
    "variable-length": _OWN_SPILL.format(f"char buffer[buffer_size]; {_SPILL_FAULT}"),
    "alloca": _OWN_SPILL.format(f"char *buffer = alloca(buffer_size); {_SPILL_FAULT}"),
    "longjmp": _OWN_SPILL.format("USE_ALL_REGISTERS(); if (!setjmp(resume)) overflow_and_jump(RETURN_SLOT);"),
}


def _spill_case(name: str, stack: str, definitions: str, function: str) -> Case:
    # A parameter is copied into its function's frame, from where the overflow passes that function's return address.
    outcome = "return-address" if name.startswith("by-value") else "stack-buffer"
    return Case(
        name=f"spill.{stack}.{name}",
        row="Saved register or spill, linear overflow",
        definitions=definitions,
        body=f"faulty_function = {function}; run_on_{stack}();",
        targets=("taken", "middle"),
        outcome=outcome,
        outcome_by_mode={"split": UNHARMED},
    )


def _spill_cases() -> Iterator[Case]:
    for where, frame, stack in product(KEPT, FRAMES, STACKS):
        keeper, writer = KEPT[where]
        faulty = (
            FRAMES[frame].replace("WRITE", writer).replace("$faulty(void) {", "$faulty(void) { USE_ALL_REGISTERS();")
        )
        caller = f"NOINLINE static void $caller(void) {{ {keeper}($faulty, intended); }}"
        yield _spill_case(f"{frame}.{where}", stack, f"{faulty}\n{caller}", "$caller")
    for frame, stack in product(OWN_SPILLS, STACKS):
        yield _spill_case(f"{frame}.own-spill", stack, OWN_SPILLS[frame], "$faulty")


def family() -> Family:
    return Family("returns.c", '#include "returns.h"\n', (*_cases(), *_spill_cases()))
