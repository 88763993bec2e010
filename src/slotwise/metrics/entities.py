"""Entity match rate and success F1 (Lei et al. 2018), over values and placeholders that a protocol has picked out."""

import operator
from collections.abc import Callable, Hashable, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, NamedTuple

from slotwise.metrics.bleu import bleu_of
from slotwise.metrics.result import f1_counts, shares


class Said(NamedTuple):
    """One turn."""

    values: AbstractSet[Hashable]
    placeholders: AbstractSet[str]


def counts(
    gold: Sequence[Said], predicted: Sequence[Said], same: Callable[[Any, Any], bool] = operator.eq
) -> list[int]:
    """One dialogue's part and whole of each metric. A dialogue with no gold value has no entity to match."""
    wanted = _searched_by(gold)
    told = (set[str]().union(*(turn.placeholders for turn in turns)) - {"name"} for turns in (gold, predicted))
    return [bool(wanted) and same(wanted, _searched_by(predicted)), bool(wanted), *f1_counts(*told)]


def figures(sums: Sequence[int]) -> dict[str, float]:
    """From the sums of `counts`, followed by BLEU's."""
    return shares(["entity_match", "success_f1"], sums[:4]) | {"bleu": bleu_of(sums[4:])}


def _searched_by(turns: Sequence[Said]) -> AbstractSet[Hashable]:
    """The values at the last reply that speaks of a row or, if that has none, at the end."""
    offers = [turn.values for turn in turns if turn.placeholders]
    return (offers and offers[-1]) or (turns[-1].values if turns else set())
