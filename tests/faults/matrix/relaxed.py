"""Relaxed slots: each reason for relaxing one, against a function whose address is taken and three other targets."""

from collections.abc import Iterator
from dataclasses import dataclass

from .cases import EXPOSED, Case, Family


@dataclass(frozen=True)
class Slot:
    name: str
    struct: str
    store: str = "object->slot = intended;"
    call: str = "object->slot();"
    memory: str = "calloc(1, sizeof *object)"


SLOTS = (
    Slot("union", "with_union", "object->slot.run = intended;", "object->slot.run();"),
    Slot("integer", "with_integer", "object->slot = (uintptr_t)intended;", "((handler)object->slot)();"),
    Slot("void-pointer", "with_void_pointer", "object->slot = (void *)intended;", "((handler)object->slot)();"),
    Slot(
        "byte-array",
        "with_bytes",
        "handler in = intended; memcpy(object->slot, &in, sizeof in);",
        "handler out; memcpy(&out, object->slot, sizeof out); out();",
    ),
    Slot("atomic", "with_atomic", "atomic_store(&object->slot, intended);", "atomic_load(&object->slot)();"),
    Slot("volatile", "with_volatile"),
    Slot(
        "shared-memory",
        "with_handler",
        memory="mmap(NULL, sizeof *object, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)",
    ),
    Slot("address-cast", "with_handler", "store_word((void **)&object->slot, (void *)intended);"),
    Slot("foreign-call", "offered", "object->slot = intended; foreign_receive(object);"),
    Slot("ignore-list", "ignored"),
)


def _cases() -> Iterator[Case]:
    for slot in SLOTS:
        body = f"""struct {slot.struct} *object = {slot.memory};
{slot.store}
if (damaging) {{ input_for_call(sizeof object->buffer); memcpy(object->buffer, input.bytes, input.size); }}
KEEP(object->buffer);
{slot.call}"""
        yield Case(f"relaxed.{slot.name}.entry", "Relaxed, to an address-taken function", body, ("taken",), EXPOSED)
        others = ("untaken", "libc", "middle")
        yield Case(f"relaxed.{slot.name}.other", "Relaxed, to any other target", body, others, "function-pointer")


def family() -> Family:
    return Family("relaxed.c", '#include "relaxed.h"\n', tuple(_cases()))
