"""A score, with all that is needed to trust it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

_RESAMPLES = 1000


class Ratio(NamedTuple):
    """One dialogue's share of a metric, which is the sum of the parts over the sum of the wholes."""

    part: int
    whole: int


@dataclass(frozen=True)
class Result:
    """Every figure runs from 0 to 100."""

    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    """For each metric, its 95% interval."""
    signature: str
    caveat: str
    dialogues: int
    turns: int
    unparsable_turns: int
    per_domain: dict[str, dict[str, float]]
    per_slot: dict[str, dict[str, float]]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "intervals": {name: list(ends) for name, ends in self.intervals.items()}}


def percentages(ratios: Mapping[str, Sequence[Ratio]]) -> dict[str, float]:
    """Each metric over all dialogues. One with nothing to count is left out."""
    wholes = {name: sum(ratio.whole for ratio in shares) for name, shares in ratios.items()}
    return {name: 100 * sum(ratio.part for ratio in ratios[name]) / whole for name, whole in wholes.items() if whole}


def interval(ratios: Sequence[Ratio]) -> tuple[float, float]:
    """The 95% percentile bootstrap interval. It resamples dialogues, since the turns of one share their errors."""
    shares = np.array([ratio for ratio in ratios if ratio.whole]).T  # (2, dialogues)
    random = np.random.default_rng(0)
    count = shares.shape[1]
    sums = np.array([shares.take(random.integers(count, size=count), axis=1).sum(axis=1) for _ in range(_RESAMPLES)])
    low, high = np.percentile(100 * sums[:, 0] / sums[:, 1], [2.5, 97.5])
    return float(low), float(high)
