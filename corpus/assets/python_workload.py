"""CPython's workload: calls, attributes, dictionaries, strings, sorting, generators, exceptions and small objects."""

import re
from collections.abc import Iterator


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y

    def __add__(self, other: "Point") -> "Point":
        return Point((self.x + other.x) % 1009, (self.y + other.y) % 1013)


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def words(count: int) -> Iterator[str]:
    for n in range(count):
        yield f"w{n * 7919 % 5003:x}-{n % 17}"


def count_failures(texts: list[str]) -> int:
    failures = 0
    for text in texts:
        try:
            int(text[1:3])
        except ValueError:
            failures += 1
    return failures


def main() -> None:
    point = sum((Point(n, 2 * n) for n in range(100_000)), Point(0, 0))
    texts = list(words(100_000))
    counts: dict[str, int] = {}
    for text in texts:
        counts[text] = counts.get(text, 0) + 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    matches = re.findall(r"w([a-f]+)\d*-1\b", " ".join(texts))
    squares = {n * n % 9973 for n in range(300_000) if n % 3}
    print(fibonacci(27), point.x, point.y, ranked[0], len(matches), len(squares), count_failures(texts[:40_000]))


main()
