"""Work for the interpreter alone: compute.py SCALE."""

import heapq
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction


class Tree:
    def __init__(self, depth: int) -> None:
        self.children = [Tree(depth - 1), Tree(depth - 1)] if depth else []

    def walk(self) -> Iterator["Tree"]:
        yield self
        for child in self.children:
            yield from child.walk()


def shortest_path(size: int) -> int:
    queue, seen = [(0, 0, 0)], set()
    while True:
        cost, x, y = heapq.heappop(queue)
        if x == y == size:
            return cost
        if (x, y) not in seen and max(x, y) <= size:
            seen.add((x, y))
            heapq.heappush(queue, (cost + (x * y) % 7, x + 1, y))
            heapq.heappush(queue, (cost + (x + y) % 5, x, y + 1))


def failures(count: int) -> int:
    found = 0
    for number in range(count):
        try:
            int(f"{number:x}")
        except ValueError:
            found += 1
    return found


for _ in range(int(sys.argv[1])):
    records = [{"id": number, "name": f"user{number * 7919 % 1009}"} for number in range(8000)]
    text = json.dumps(sorted(records, key=lambda record: str(record["name"])))
    print(len(json.loads(text)), Counter(re.findall(r"user(\d)", text)).most_common(2))
    print(sum(1 for _ in Tree(13).walk()), shortest_path(90), failures(15000))
    print(float(sum(Fraction(1, number) for number in range(1, 1200))))
