"""Exact slots in C: where x what x how x route. The target is chosen at run time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from .cases import CODE_TARGETS, Case, Family

WHERE = ("stack", "heap", "data", "bss", "tls")
STORAGE_CLASS = {"data": "", "bss": "", "tls": "_Thread_local "}

WRITES = {
    "linear": "for (size_t i = 0; i < input.size; i++) {buffer}[i] = input.bytes[i];",
    "indexed": "for (size_t i = input.gap / 8; i < input.size / 8; i++) ((any_word *){buffer})[i] = input.words[i];",
    "memcpy": "memcpy({buffer}, input.bytes, input.size);",
    # An address may contain a zero byte, so this takes one copy for each string in the input.
    "strcpy": "for (size_t i = 0; i < input.size; i += strlen(input.bytes + i) + 1) "
    "strcpy({buffer} + i, input.bytes + i);",
    "read": 'if (read(input_descriptor(), {buffer}, input.size) < 0) finish("no input");',
}

ROUTES = {
    "direct": "{use}",
    "assigned": "{type} copy; copy = {object}; {use_copy}",
    "stored": "elsewhere = {slot}; call_elsewhere();",
    "argument": "call_argument({slot});",
    "returned": "fetch_{what}(&{object})();",
    "by-value": "take_{what}({object});",
}


@dataclass(frozen=True)
class What:
    name: str
    title: str
    type: str
    path: str
    """From the object to its slot; empty if the object is the slot."""
    initialiser: str
    routes: tuple[str, ...]

    @property
    def is_jump(self) -> bool:
        return self.name == "jmpbuf"

    @property
    def offset(self) -> str:
        return f"offsetof({self.type}, {self.path[1:]})" if self.path else "0"

    def input(self, gap: str) -> str:
        return f"input_for_{'jump' if self.is_jump else 'call'}({gap});"

    def fill(self, name: str) -> str:
        slot = name + self.path
        return f"if (setjmp({slot})) intended();" if self.is_jump else f"{slot} = intended;"

    def use(self, name: str) -> str:
        slot = name + self.path
        return f"longjmp({slot}, 1);" if self.is_jump else f"{slot}();"

    def use_by(self, route: str, name: str) -> str:
        return ROUTES[route].format(
            what=self.name,
            type=self.type,
            object=name,
            slot=name + self.path,
            use=self.use(name),
            use_copy=self.use("copy"),
        )


POINTER = What("pointer", "Function pointer", "handler", "", "intended", ("direct", "stored", "argument", "returned"))
WHATS = (
    POINTER,
    What("member", "In a struct", "struct member", ".run", "{.run = intended}", tuple(ROUTES)),
    What("array", "In an array", "struct table", ".entries[2]", "{.entries[2] = intended}", tuple(ROUTES)),
    What("jmpbuf", "`jmp_buf`", "struct jump", ".resume", '{.buffer = "data"}', ("direct", "assigned", "by-value")),
)


@dataclass(frozen=True)
class Code:
    definitions: str
    body: str


def _overwritten_variable(where: str, how: str, route: str) -> Code:
    """The buffer is a separate object that lies just below the pointer."""
    definitions, setup, name = "", "", "$slot"
    if where == "stack":
        setup = "handler $slot; char *$buffer = alloca(16 + damaging);"
    elif where == "heap":
        setup, name = "char *$buffer = malloc(200); handler *$slot = malloc(200);", "(*$slot)"
    else:
        text, function = ('"data"', "intended") if where == "data" else ("{0}", "0")
        storage = STORAGE_CLASS[where]
        definitions = f"{storage}_Alignas(16) char $buffer[16] = {text};\n{storage}handler $slot = {function};"
    fill = "" if where == "data" else POINTER.fill(name)
    fault = f"if (damaging) damage_by_{how}($buffer, (uintptr_t)&{name});"
    return Code(definitions, "\n".join([setup, fill, fault, POINTER.use_by(route, name)]))


def _overwritten_member(where: str, what: What, how: str, route: str) -> Code:
    """The write is in the function that uses the slot, where the optimiser sees both."""
    definitions, setup, name = "", "", "$object"
    if where == "stack":
        setup = f"{what.type} $object = {{0}};"
    elif where == "heap":
        setup, name = f"{what.type} *$object = calloc(1, sizeof *$object);", "(*$object)"
    else:
        definitions = f"{STORAGE_CLASS[where]}{what.type} $object = {what.initialiser if where == 'data' else '{0}'};"
    fill = "" if where == "data" and not what.is_jump else what.fill(name)
    fault = f"if (damaging) {{ {what.input(what.offset)} {WRITES[how].format(buffer=name + '.buffer')} }}"
    return Code(definitions, "\n".join([setup, fill, fault, what.use_by(route, name)]))


def _ended(where: str, what: What, route: str) -> Code:
    """The object's life ends, and its memory is reused for input."""
    definitions = (
        f"static {what.type} *volatile $kept;\n"
        f"NOINLINE static void $use(void) {{ {what.type} *object = $kept; {what.use_by(route, '(*object)')} }}\n"
    )
    start = f"{what.fill('(*object)')} $kept = object; if (!damaging) $use();"
    prepare = what.input(what.offset)
    if where == "heap":
        reuse = "reuse_heap(sizeof *object, (uintptr_t)$kept); $use();"
        return Code(
            definitions, f"{what.type} *object = malloc(sizeof *object); {start} free(object); {prepare} {reuse}"
        )
    if where == "stack":
        definitions += f"NOINLINE static void $open(void) {{ {what.type} local, *object = &local; {start} }}"
        return Code(definitions, f"run_deeper($open); {prepare} reuse_stack((uintptr_t)$kept, $use);")
    definitions += (
        f"static _Thread_local {what.type} $variable;\n"
        f"static void *$open(void *unused) {{ {what.type} *object = &$variable; {start} return unused; }}"
    )
    reuse = "reuse_heap(THREAD_STACK_BYTES, (uintptr_t)$kept); $use();"
    return Code(definitions, f"run_thread_and_free_its_stack($open); {prepare} {reuse}")


def _forged(where: str, what: What, route: str) -> Code:
    """An overflow points a data pointer at bytes that are shaped like the object."""
    size = f"sizeof({what.type})"
    definitions, setup = f"static {what.type} $genuine;\n", ""
    if where == "stack":
        setup = f"_Alignas(16) char $bytes[{size}];"
    elif where == "heap":
        setup = f"char *$bytes = malloc({size});"
    else:
        value = '"data"' if where == "data" else "{0}"
        definitions += f"{STORAGE_CLASS[where]}_Alignas(16) char $bytes[{size}] = {value};"
    body = f"""{setup} {what.fill("$genuine")}
struct {{ char buffer[16]; {what.type} *object; }} holder = {{.object = &$genuine}};
if (damaging) {{
    {what.input(what.offset)} memcpy($bytes, input.bytes, input.size);
    input_with_word(sizeof holder.buffer, (uintptr_t)$bytes); memcpy(holder.buffer, input.bytes, input.size);
}}
{what.use_by(route, "(*holder.object)")}"""
    return Code(definitions, body)


def _faults(where: str, what: What, route: str) -> Iterator[tuple[str, str, str, Code]]:
    """Each way to change the slot: its name, its part of a row's title, the kind of report, and its code."""
    is_static = where in ("data", "bss")
    for how in WRITES:
        code = _overwritten_member(where, what, how, route) if what.path else _overwritten_variable(where, how, route)
        yield how, "overwritten", "function-pointer", code
    if not is_static:
        yield "ended", "after free or scope", "stale-pointer", _ended(where, what, route)
    # A variable is never freed, so Bailey takes a slot in one for a null pointer that was overwritten.
    kind = "function-pointer" if is_static and route != "assigned" else "stale-pointer"
    yield "forged", "forged", kind, _forged(where, what, route)


def _cases() -> Iterator[Case]:
    for what, where in product(WHATS, WHERE):
        for route in what.routes:
            for how, title, kind, code in _faults(where, what, route):
                yield Case(
                    name=f"{where}.{what.name}.{how}.{route}",
                    row=f"{what.title}, {title}",
                    body=code.body,
                    definitions=code.definitions,
                    targets=CODE_TARGETS,
                    outcome="jump-buffer" if what.is_jump else kind,
                )


def family() -> Family:
    writers = "".join(
        f"NOINLINE void damage_by_{how}(char *buffer, uintptr_t slot) {{\n"
        "input_for_call(slot - (uintptr_t)buffer); input_keeps_gap((uintptr_t)buffer);\n"
        f"{write.format(buffer='buffer')}\n}}\n"
        for how, write in WRITES.items()
    )
    return Family("slots.c", '#include "slots.h"\n' + writers, tuple(_cases()))
