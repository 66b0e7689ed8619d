"""Measure toolchains against plain in short alternating pairs, so that the machine's drift cancels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from corpus.errors import StepError
from corpus.toolchains import PLAIN, Toolchain


@dataclass(frozen=True)
class Sample:
    metrics: dict[str, float]
    result: str = ""
    """A digest of what the run computed, which must be the same as plain's."""


Trial = Callable[[], Sample]


@dataclass
class Comparison:
    """For each toolchain's name, either (plain, toolchain) pairs or the reason why there are none."""

    pairs: dict[str, list[tuple[Sample, Sample]]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def values(self, name: str, metric: str) -> list[float]:
        return [sample.metrics[metric] for _, sample in self.pairs[name]]

    def plain_values(self, metric: str) -> list[float]:
        return [plain.metrics[metric] for pairs in self.pairs.values() for plain, _ in pairs]

    def ratios(self, name: str, metric: str) -> list[float]:
        return [sample.metrics[metric] / plain.metrics[metric] for plain, sample in self.pairs[name]]

    def differences(self, name: str, metric: str) -> list[float]:
        return [sample.metrics[metric] - plain.metrics[metric] for plain, sample in self.pairs[name]]


def compare(prepare: Callable[[Toolchain], Trial], toolchains: Sequence[Toolchain], rounds: int) -> Comparison:
    """Collect one pair a round for each toolchain. A failure of plain itself is raised."""
    comparison = Comparison()
    plain = prepare(PLAIN)
    expected = plain().result
    trials: dict[str, Trial] = {}

    def attempt(name: str) -> Sample | None:
        try:
            sample = trials[name]()
            if sample.result != expected:
                raise StepError("its output differs from plain's")
        except StepError as error:
            comparison.failures[name] = f"cannot run: {error}"
            comparison.pairs.pop(name, None)
            del trials[name]
            return None
        return sample

    for toolchain in toolchains:
        try:
            trials[toolchain.name] = prepare(toolchain)
        except StepError as error:
            comparison.failures[toolchain.name] = f"cannot build: {error}"
        else:
            attempt(toolchain.name)  # Warms the caches, and weeds out a toolchain that breaks the program.

    for number in range(rounds):
        # One plain run sits between two others and pairs with both. Sides swap every round.
        order = list(trials)[:: -1 if number % 2 else 1]
        groups = [order[start : start + 2] for start in range(0, len(order), 2)]
        for group in groups:
            split = 1 if len(group) == 2 else number % 2
            samples = {name: attempt(name) for name in group[:split]}
            baseline = plain()
            samples |= {name: attempt(name) for name in group[split:]}
            for name, sample in samples.items():
                if sample:
                    comparison.pairs.setdefault(name, []).append((baseline, sample))
    return comparison
