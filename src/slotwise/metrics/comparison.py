"""The difference between two systems on the same dialogues."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slotwise.corpora import Corpus
from slotwise.errors import SlotwiseError
from slotwise.metrics.pairing import Pair, has_replies, pair_split
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.protocols import Judge, state_protocol
from slotwise.metrics.replies import count_replies, replies_signature
from slotwise.metrics.result import Counted, middle_95, resampled_sums, shares
from slotwise.metrics.scoring import signature
from slotwise.metrics.state import judge_states


class Difference(NamedTuple):
    first: float
    second: float
    difference: float
    """The second less the first."""
    interval: tuple[float, float]
    p: float
    """Twice the share of resamples in which the other system is no worse."""


class Comparison(NamedTuple):
    metrics: dict[str, Difference]
    signature: str


def compare(
    corpus: Corpus, split: str, first: Sequence[Prediction], second: Sequence[Prediction], *, protocol: str = "strict"
) -> Comparison:
    """By a paired bootstrap over dialogues, for each metric that both have."""
    judge = state_protocol(protocol)
    both = [pair_split(corpus, split, predictions) for predictions in (first, second)]
    differences = dict(_differences(*(_count_states(corpus, pairs, judge) for pairs in both)))
    of_replies = []
    if all(map(has_replies, both)):
        differences.update(_differences(*(count_replies(corpus, pairs)[0] for pairs in both)))
        of_replies = [" against ".join(dict.fromkeys(replies_signature(corpus, pairs) for pairs in both))]
    if not differences:
        raise SlotwiseError(f"{corpus.name} {split}: no turn has a state to score against. Add `state` to its turns.")
    return Comparison(differences, signature(corpus, split, len(both[0]), protocol, *of_replies))


def _count_states(corpus: Corpus, pairs: Sequence[Pair], judge: Judge) -> Counted:
    ratios = judge_states(corpus, pairs, judge)[0]
    counts = [[count for ratio in own for count in ratio] for own in zip(*ratios.values(), strict=True)]
    return Counted(counts, partial(shares, list(ratios)))


def _differences(first: Counted, second: Counted) -> Iterator[tuple[str, Difference]]:
    (one, ones), (other, others) = _resampled(first), _resampled(second)
    for name in (name for name in one if name in other):
        gaps = np.array([b[name] - a[name] for a, b in zip(ones, others, strict=True) if name in a and name in b])
        p = min(1, 2 * (1 + min((gaps <= 0).sum(), (gaps >= 0).sum())) / (1 + len(gaps)))
        yield name, Difference(one[name], other[name], other[name] - one[name], middle_95(gaps), float(p))


def _resampled(counted: Counted) -> tuple[dict[str, float], list[dict[str, float]]]:
    """The figures, and those of each resample. Every system gets the same draws, which is what pairs them."""
    counts, figures = np.array(counted.counts, np.int64, ndmin=2), counted.figures
    return figures(counts.sum(axis=0).tolist()), [figures(sums) for sums in resampled_sums(counts).tolist()]
