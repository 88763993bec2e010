"""The difference between two systems on the same dialogues."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slotwise.corpora import Corpus
from slotwise.errors import SlotwiseError
from slotwise.metrics.challenge import score_challenge
from slotwise.metrics.pairing import Pair, has_replies, pair_split
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.protocols import CHALLENGE, SEQUICITY, ZSDG, find_protocol
from slotwise.metrics.replies import score_replies
from slotwise.metrics.result import Bootstrap, Counted, bootstrap, middle_95, shares
from slotwise.metrics.scoring import refuse_without_replies, signature
from slotwise.metrics.sequicity import score_sequicity
from slotwise.metrics.state import judge_states
from slotwise.metrics.zsdg import score_zsdg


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
    find_protocol(protocol)
    both = [pair_split(corpus, split, predictions) for predictions in (first, second)]
    for pairs in both:
        refuse_without_replies(corpus, split, pairs, protocol)
    differences = dict(_differences(*(_main_figures(corpus, split, pairs, protocol) for pairs in both)))
    of_replies = []
    if protocol != ZSDG and all(map(has_replies, both)):
        replies = [(score_sequicity if protocol == SEQUICITY else score_replies)(corpus, pairs) for pairs in both]
        differences.update(_differences(*(each.figures for each in replies)))
        of_replies = [" against ".join(dict.fromkeys(each.signature for each in replies))]
    if not differences:
        raise SlotwiseError(f"{corpus.name} {split}: no turn has a state to score against. Add `state` to its turns.")
    return Comparison(differences, signature(corpus, split, len(both[0]), protocol, *of_replies))


def _main_figures(corpus: Corpus, split: str, pairs: Sequence[Pair], protocol: str) -> Bootstrap:
    """Those of the states or, since ZSDG tracks none, its own."""
    if protocol == ZSDG:
        return score_zsdg(corpus, split, pairs)[0]
    if protocol == CHALLENGE:
        return score_challenge(corpus, pairs).figures
    ratios = judge_states(corpus, pairs, find_protocol(protocol))[0]
    counts = [[count for ratio in own for count in ratio] for own in zip(*ratios.values(), strict=True)]
    return bootstrap(Counted(counts, partial(shares, list(ratios))))


def _differences(first: Bootstrap, second: Bootstrap) -> Iterator[tuple[str, Difference]]:
    (one, ones), (other, others) = first, second
    for name in (name for name in one if name in other):
        gaps = np.array([b[name] - a[name] for a, b in zip(ones, others, strict=True) if name in a and name in b])
        p = min(1, 2 * (1 + min((gaps <= 0).sum(), (gaps >= 0).sum())) / (1 + len(gaps)))
        yield name, Difference(one[name], other[name], other[name] - one[name], middle_95(gaps), float(p))
