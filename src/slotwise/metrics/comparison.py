"""The difference between two systems on the same dialogues."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slotwise.corpora import Corpus
from slotwise.errors import SlotwiseError
from slotwise.metrics.pairing import pair_up
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.protocols import state_protocol
from slotwise.metrics.result import middle_95, percentages, resampled_sums
from slotwise.metrics.state import judge_states


class Difference(NamedTuple):
    first: float
    second: float
    difference: float
    """The second less the first."""
    interval: tuple[float, float]
    p: float
    """Twice the share of resamples in which the other system is no worse."""


def compare(
    corpus: Corpus, split: str, first: Sequence[Prediction], second: Sequence[Prediction], *, protocol: str = "strict"
) -> dict[str, Difference]:
    """By a paired bootstrap over dialogues, for each metric of the state that both have."""
    judge, place = state_protocol(protocol), f"{corpus.name} {split}"
    ratios = [
        judge_states(corpus, pair_up(corpus.split(split), it, corpus.schema, place), judge)[0] for it in (first, second)
    ]
    scores, differences = [percentages(each) for each in ratios], {}
    for name in (name for name in scores[0] if name in scores[1]):
        counts = np.array([[*one, *other] for one, other in zip(ratios[0][name], ratios[1][name], strict=True)])
        sums = resampled_sums(counts)  # [resamples, (part, whole) of each]
        sums = sums[(sums[:, 1] > 0) & (sums[:, 3] > 0)]
        gaps = 100 * (sums[:, 2] / sums[:, 3] - sums[:, 0] / sums[:, 1])
        p = min(1, 2 * (1 + min((gaps <= 0).sum(), (gaps >= 0).sum())) / (1 + len(gaps)))
        one, other = scores[0][name], scores[1][name]
        differences[name] = Difference(one, other, other - one, middle_95(gaps), float(p))
    if not differences:
        raise SlotwiseError(f"{place}: no turn has a state to score against. Add `state` to its turns.")
    return differences
