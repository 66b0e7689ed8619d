"""Greenlets take turns on one stack, each under C frames of its own kind and depth."""

import functools
import gc
import importlib
import threading
from collections.abc import Callable
from typing import Any

greenlet: Any = importlib.import_module("greenlet")

TURNS = 200
Action = Callable[[], int]

# Each leaves other functions of the interpreter on the machine stack.
WRAPPERS: tuple[Callable[[Action], int], ...] = (
    lambda action: next(iter(action, None)),
    lambda action: functools.reduce(lambda _, __: action(), [0], 0),
    lambda action: sum(action() for _ in range(1)),
    lambda action: int(type("Number", (), {"__int__": lambda _: action()})()),
)


def nested(number: int, depth: int, action: Action) -> int:
    if not depth:
        return action()
    return WRAPPERS[(number + depth) % len(WRAPPERS)](lambda: nested(number, depth - 1, action))


def task(number: int) -> int:
    pause = functools.partial(greenlet.getcurrent().parent.switch, number)
    return sum(nested(number, (number * 7 + turn) % 23, pause) for turn in range(TURNS))


def take_turns(totals: list[int]) -> None:
    tasks = [greenlet.greenlet(task) for _ in range(12)]
    for number, each in enumerate(tasks):
        each.switch(number)
    for turn in range(TURNS):
        results = [nested(turn, turn % 5, functools.partial(each.switch, turn)) for each in tasks]
        if turn % 50 == 0:
            gc.collect()
    totals.extend(results)
    # One that is dropped half-way is unwound by an exception.
    greenlet.greenlet(task).switch(1)


def main() -> None:
    totals: list[int] = []
    threads = [threading.Thread(target=take_turns, args=(totals,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    take_turns(totals)
    for thread in threads:
        thread.join()
    print("greenlets agree" if totals == [sum(range(TURNS))] * 36 else totals)


main()
