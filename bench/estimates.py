"""Medians of paired measurements, with bootstrap intervals."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median, quantiles

RESAMPLES = 2000
SEED = 1


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def estimate(*series: Sequence[float]) -> Estimate:
    """The median of one series; of several, the geometric mean of their medians."""

    def statistic(samples: Sequence[Sequence[float]]) -> float:
        return median(samples[0]) if len(samples) == 1 else geometric_mean(map(median, samples))

    generator = random.Random(SEED)
    resampled = [statistic([generator.choices(one, k=len(one)) for one in series]) for _ in range(RESAMPLES)]
    cuts = quantiles(resampled, n=40)
    return Estimate(statistic(series), cuts[0], cuts[-1])
