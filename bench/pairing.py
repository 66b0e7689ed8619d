"""Measure toolchains against a baseline, usually plain, in short alternating pairs, so that drift cancels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from corpus.errors import StepError
from corpus.toolchains import Toolchain


@dataclass(frozen=True)
class Sample:
    metrics: dict[str, float]
    result: str = ""
    """A digest of what the run computed, which must be the same as the baseline's."""


Trial = Callable[[], Sample]


@dataclass
class Comparison:
    """For each toolchain's name, either (baseline, toolchain) pairs or the reason why there are none."""

    pairs: dict[str, list[tuple[Sample, Sample]]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def values(self, name: str, metric: str) -> list[float]:
        return [sample.metrics[metric] for _, sample in self.pairs[name]]

    def baseline_values(self, metric: str) -> list[float]:
        return [base.metrics[metric] for pairs in self.pairs.values() for base, _ in pairs]

    def ratios(self, name: str, metric: str) -> list[float]:
        return [sample.metrics[metric] / base.metrics[metric] for base, sample in self.pairs[name]]

    def differences(self, name: str, metric: str) -> list[float]:
        return [sample.metrics[metric] - base.metrics[metric] for base, sample in self.pairs[name]]


def compare(
    prepare: Callable[[Toolchain], Trial], toolchains: Sequence[Toolchain], rounds: int, baseline: Trial
) -> Comparison:
    """Collect one pair a round for each toolchain. A failure of the baseline itself is raised."""
    comparison = Comparison()
    expected = baseline().result
    trials: dict[str, Trial] = {}

    def attempt(name: str) -> Sample | None:
        try:
            sample = trials[name]()
            if sample.result != expected:
                raise StepError("its output differs from the baseline's")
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
        # One baseline run sits between two others and pairs with both. Sides swap every round.
        order = list(trials)[:: -1 if number % 2 else 1]
        groups = [order[start : start + 2] for start in range(0, len(order), 2)]
        for group in groups:
            split = 1 if len(group) == 2 else number % 2
            samples = {name: attempt(name) for name in group[:split]}
            base = baseline()
            samples |= {name: attempt(name) for name in group[split:]}
            for name, sample in samples.items():
                if sample:
                    comparison.pairs.setdefault(name, []).append((base, sample))
    return comparison
