"""C++: vtable pointers, member pointers and std::function, on the stack, on the heap and in static storage."""

from collections.abc import Iterator
from dataclasses import dataclass

from .cases import CODE_TARGETS, FIXED, Case, Family

VTABLE_ROW = "C++ vtable pointer, overwritten"
STALE_ROW = "C++ object, forged, deleted or destroyed"
MEMBER_ROW = "C++ member pointer"
FUNCTION_ROW = "C++ `std::function`"

WHERE = {
    "stack": "{type} object{{}};",
    "heap": "auto &object = *new {type}{{}};",
    "static": "static {type} object{{}};",
}


@dataclass(frozen=True)
class Fault:
    name: str
    row: str
    outcome: str
    value_type: str
    """What follows the buffer in `object`."""
    code: str
    targets: tuple[str, ...] = FIXED


_CALL_METHOD = "(accounts[0].*object.value)();"
_BYTES = "std::aligned_storage_t<sizeof(Circle), alignof(Circle)>"

# libstdc++'s std::function is two words of storage, a manager and an invoker.
_STORAGE, _INVOKER = 0, 3

FAULTS = (
    Fault(
        "sibling-vtable", VTABLE_ROW, "vtable", "Circle", "changeWord(object, 0, wordOf(sibling)); draw(&object.value);"
    ),
    Fault(
        "forged-vtable",
        VTABLE_ROW,
        "vtable",
        "Circle",
        """forgedVtable[2] = target_address();
changeWord(object, 0, reinterpret_cast<uintptr_t>(&forgedVtable[2])); draw(&object.value);""",
        CODE_TARGETS,
    ),
    Fault(
        "forged-object",
        STALE_ROW,
        "stale-pointer",
        _BYTES,
        """AfterBuffer<Shape *> holder{{}, new Circle};
changeWord(object, 0, wordOf(sibling));
changeWord(holder, 0, reinterpret_cast<uintptr_t>(&object.value)); draw(holder.value);""",
    ),
    Fault(
        "after-destructor",
        STALE_ROW,
        "stale-pointer",
        _BYTES,
        """Shape *shape = new (&object.value) Circle;
if (damaging) shape->~Shape();
changeWord(object, 0, wordOf(sibling)); draw(shape);""",
    ),
    Fault(
        "member-function",
        MEMBER_ROW,
        "function-pointer",
        "Method",
        f"object.value = &Account::show; changeWord(object, 0, target_address()); {_CALL_METHOD}",
        CODE_TARGETS,
    ),
    Fault(
        "member-other-method",
        MEMBER_ROW,
        "function-pointer",
        "Method",
        f"object.value = &Account::show; changeWord(object, 0, wordOf(eraseMethod)); {_CALL_METHOD}",
    ),
    Fault(
        "member-virtual-offset",
        MEMBER_ROW,
        "function-pointer",
        "Method",
        f"object.value = &Account::read; changeWord(object, 0, wordOf(writeMethod)); {_CALL_METHOD}",
    ),
    Fault(
        "member-adjustment",
        MEMBER_ROW,
        "function-pointer",
        "Method",
        f"""accounts[1].privileged = true;
object.value = &Account::show; changeWord(object, 1, sizeof(Account)); {_CALL_METHOD}""",
    ),
    Fault(
        "function-invoker",
        FUNCTION_ROW,
        "function-pointer",
        "std::function<void()>",
        f"object.value = [] {{ intended(); }}; changeWord(object, {_INVOKER}, target_address()); object.value();",
        CODE_TARGETS,
    ),
    Fault(
        "function-other-invoker",
        FUNCTION_ROW,
        "function-pointer",
        "std::function<void()>",
        f"""object.value = [] {{ intended(); }};
changeWord(object, {_INVOKER}, wordOf(otherFunction, {_INVOKER})); object.value();""",
    ),
    Fault(
        "function-stored-pointer",
        FUNCTION_ROW,
        "function-pointer",
        "std::function<void()>",
        f"object.value = intended; changeWord(object, {_STORAGE}, target_address()); object.value();",
        CODE_TARGETS,
    ),
)

AFTER_DELETE = """Shape *volatile shape = new Circle;
if (damaging) {
    delete shape;
    input_with_word(0, wordOf(sibling)); reuse_heap(sizeof(Circle), reinterpret_cast<uintptr_t>(shape));
}
draw(shape);"""


def _cases() -> Iterator[Case]:
    for fault in FAULTS:
        for where, declaration in WHERE.items():
            body = declaration.format(type=f"AfterBuffer<{fault.value_type}>") + "\n" + fault.code
            yield Case(f"cxx.{where}.{fault.name}", fault.row, body, fault.targets, fault.outcome)
    yield Case("cxx.heap.after-delete", STALE_ROW, AFTER_DELETE, FIXED, "stale-pointer")


def family() -> Family:
    return Family("objects.cpp", '#include "objects.h"\n', tuple(_cases()))
