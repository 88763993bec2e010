"""A score, with all that is needed to trust it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RESAMPLES = 1000


class Ratio(NamedTuple):
    """One dialogue's share of a metric, which is the sum of the parts over the sum of the wholes."""

    part: int
    whole: int


class Counted(NamedTuple):
    """Each dialogue's counts, and the function that makes figures of their sums."""

    counts: list[list[int]]
    figures: Callable[[list[int]], dict[str, float]]


class Bootstrap(NamedTuple):
    """Figures, and the same figures for each resample of the dialogues. One with nothing to count is left out."""

    metrics: dict[str, float]
    resampled: list[dict[str, float]]

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {name: middle_95([each[name] for each in self.resampled if name in each]) for name in self.metrics}


@dataclass(frozen=True)
class Result:
    """A score. Figures run from 0 to 100, but for `combined` and the L2 distances (to 200) and `reply_words`."""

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
    human: dict[str, float] = field(default_factory=dict)
    """The `inform`, `success` and `reply_words` of the corpus's own replies and states, on the same dialogues."""

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return {**asdict(self), "intervals": {name: list(ends) for name, ends in self.intervals.items()}}


def percentages(ratios: Mapping[str, Sequence[Ratio]]) -> dict[str, float]:
    """Each metric over all dialogues. One with nothing to count is left out."""
    wholes = {name: sum(ratio.whole for ratio in parts) for name, parts in ratios.items()}
    return {name: 100 * sum(ratio.part for ratio in ratios[name]) / whole for name, whole in wholes.items() if whole}


def interval(ratios: Sequence[Ratio]) -> tuple[float, float]:
    """The 95% percentile bootstrap interval. It resamples dialogues, since the turns of one share their errors."""
    sums = resampled_sums(np.array([ratio for ratio in ratios if ratio.whole]))
    return middle_95(100 * sums[:, 0] / sums[:, 1])


def bootstrap(counted: Counted) -> Bootstrap:
    """Every system gets the same draws of dialogues, which is what pairs two in a comparison."""
    counts, figures = np.array(counted.counts, np.int64, ndmin=2), counted.figures
    return Bootstrap(figures(counts.sum(axis=0).tolist()), [figures(sums) for sums in resampled_sums(counts).tolist()])


def f1_counts(gold: Iterable[Hashable], predicted: Iterable[Hashable]) -> Ratio:
    """A repeated item is right no more often than the gold has it."""
    wanted, given = Counter(gold), Counter(predicted)
    return Ratio(2 * (wanted & given).total(), wanted.total() + given.total())


def shares(names: Sequence[str], sums: Sequence[int]) -> dict[str, float]:
    """A percentage for each name, from a part and a whole for each."""
    return {name: 100 * part / whole for name, part, whole in zip(names, sums[::2], sums[1::2], strict=True) if whole}


def resampled_sums(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """From (dialogues, counts) to (resamples, counts)."""
    return np.array([counts[drawn].sum(axis=0) for drawn in resamples(len(counts))])


def resamples(dialogues: int) -> Iterator[NDArray[np.int64]]:
    """The dialogues' numbers, drawn with replacement. The draws are the same every time."""
    random = np.random.default_rng(0)
    return (random.integers(dialogues, size=dialogues) for _ in range(_RESAMPLES))


def middle_95(figures: ArrayLike) -> tuple[float, float]:
    low, high = np.percentile(np.asarray(figures, dtype=float), [2.5, 97.5])
    return float(low), float(high)
