"""Prints a random, well-defined program with public and private values side by side. The argument is a seed."""

import random
import sys
from dataclasses import dataclass

INTEGERS = ("unsigned char", "signed char", "unsigned short", "short", "unsigned", "int", "unsigned long", "_Bool")
REALS = ("float", "double")
FUNCTIONS = 10
ELEMENTS = 16


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    is_private: bool

    def declaration(self) -> str:
        return f"{'BAILEY_PRIVATE' if self.is_private else 'BAILEY_PUBLIC'} {self.type} {self.name}"

    def convert(self, value: str) -> str:
        # Small whole numbers convert exactly in both directions.
        return f"({self.type})({value}{' % 4096' if self.type in REALS else ''})"


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.arrays = [self.variable(f"array{index}") for index in range(8)]
        self.functions: list[tuple[Variable, list[Variable]]] = []
        self.scope: list[Variable] = []
        self.calls_left = 0

    def variable(self, name: str) -> Variable:
        return Variable(name, self.random.choice(INTEGERS + REALS), self.random.random() < 0.5)

    def place(self, allows_private: bool, depth: int) -> tuple[str, Variable] | None:
        choices = [one for one in self.scope + self.arrays if allows_private or not one.is_private]
        if not choices:
            return None
        chosen = self.random.choice(choices)
        if chosen in self.scope:
            return chosen.name, chosen
        return f"{chosen.name}[{self.value(False, depth - 1)} % {ELEMENTS}]", chosen

    def value(self, allows_private: bool, depth: int) -> str:
        """An unsigned long."""
        if depth <= 0 or self.random.random() < 0.3:
            place = self.place(allows_private, depth) if depth >= 0 else None
            return f"(unsigned long)(long){place[0]}" if place else f"{self.random.randrange(300)}UL"
        left, right = (self.value(allows_private, depth - 1) for _ in range(2))
        forms = [f"({left} {operator} {right})" for operator in "+-*&|^"]
        forms += [
            f"({left} >> ({right} & 63))",
            f"({left} / ({right} | 1))",
            f"(unsigned long)({left} < {right})",
            f"(unsigned long)((unsigned char){left} % ((unsigned char){right} | 1))",
            f"(unsigned long)__builtin_ctzl({left} | 256)",
            f"(unsigned long)((double)({left} % 4096) * (float)({right} % 64))",
            f"({self.value(False, depth - 1)} & 1 ? {left} : {right})",
        ]
        return self.random.choice(forms)

    def call(self, result: Variable, parameters: list[Variable]) -> str:
        arguments = ", ".join(one.convert(self.value(one.is_private, 1)) for one in parameters)
        return f"{result.name}{self.random.choice(('', '_pointer'))}({arguments})"

    def assignment(self) -> str:
        place = self.place(True, 1)
        assert place
        text, target = place
        callees = [one for one in self.functions if target.is_private or not one[0].is_private]
        if callees and self.calls_left and target in self.scope and self.random.random() < 0.4:
            self.calls_left -= 1
            return f"{text} = {target.convert('(unsigned long)(long)' + self.call(*self.random.choice(callees)))};"
        return f"{text} = {target.convert(self.value(target.is_private, 2))};"

    def block(self, depth: int) -> str:
        return "{\n" + "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 4))) + "\n}"

    def statement(self, depth: int) -> str:
        kind = self.random.randrange(8) if depth else -1
        if kind == 0:
            return f"if ({self.value(False, 1)} & 2) {self.block(depth - 1)} else {self.block(depth - 1)}"
        if kind == 1:
            cases = "".join(f"case {case}: {self.block(0)} break;\n" for case in range(6))
            return f"switch ({self.value(False, 1)} % 7) {{\n{cases}}}"
        if kind == 2:
            return f"for (int round = 0; round < 2; round++) {self.block(depth - 1)}"
        if kind == 3:
            target = self.random.choice(self.arrays)
            source = self.random.choice([one for one in self.arrays if target.is_private or not one.is_private])
            value = target.convert(f"((unsigned long)(long){source.name}[at] + {self.value(target.is_private, 0)})")
            return f"for (int at = 0; at < {ELEMENTS}; at++) {target.name}[at] = {value};"
        return self.assignment()

    def function(self, name: str) -> str:
        result = self.variable(name)
        parameters = [self.variable(f"parameter{index}") for index in range(self.random.randint(1, 9))]
        self.scope, self.calls_left = list(parameters), 2
        lines = []
        for index in range(self.random.randint(1, 8)):
            local = self.variable(f"local{index}")
            lines.append(f"{local.declaration()} = {local.convert(self.value(local.is_private, 1))};")
            self.scope.append(local)
        lines += [self.block(2), self.block(2), f"return {result.convert(self.value(result.is_private, 3))};"]
        self.functions.append((result, parameters))
        declarations = ", ".join(one.declaration() for one in parameters)
        pointer = Variable(f"(*{name}_pointer)", result.type, result.is_private)
        body = "\n".join(lines)
        return (
            f"{self.random.choice(('', 'static '))}{result.declaration()}({declarations}) {{\n{body}\n}}\n"
            f"{self.random.choice(('', 'static '))}{pointer.declaration()}({declarations}) = {name};"
        )

    def program(self) -> str:
        lines = ['#include "show.h"', *(f"{one.declaration()}[{ELEMENTS}] = {{1, 0, 1}};" for one in self.arrays)]
        lines += [self.function(f"function{index}") for index in range(FUNCTIONS)]
        self.scope = []
        lines.append("int main(void) {")
        lines += [f'show("result", (long){self.call(*one)});' for one in self.functions]
        lines += [f"for (int at = 0; at < {ELEMENTS}; at++) SHOW((long){one.name}[at]);" for one in self.arrays]
        return "\n".join([*lines, "}"])


print(Writer(int(sys.argv[1])).program())
