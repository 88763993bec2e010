"""Accuracy by slot, by turn and by how familiar a value is. Each group has its right cases and all its cases."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from slotwise.analysis.mistakes import Judged
from slotwise.corpora import Corpus
from slotwise.corpora.values import count_values
from slotwise.dialogue import DONTCARE
from slotwise.language.normalise import normalise
from slotwise.metrics.result import Ratio

_LAST_TURN = 12
_FAMILIARITY = {0: "never", 1: "1-4", 5: "5-19", 20: "20-99", 100: "100+"}


def by_slot(turns: Sequence[Judged]) -> dict[str, Ratio]:
    """Over the turns in which either state has the slot, worst first."""
    groups = _grouped((key, key not in it.mistakes) for it in turns for key in it.scored)
    return dict(sorted(groups.items(), key=lambda pair: (pair[1].part / pair[1].whole, pair[0])))


def by_turn(turns: Sequence[Judged]) -> dict[str, Ratio]:
    in_order = sorted(turns, key=lambda it: it.number)
    return _grouped(
        (str(it.number) if it.number < _LAST_TURN else f"{_LAST_TURN}+", not it.mistakes) for it in in_order
    )


def by_familiarity(turns: Sequence[Judged], corpus: Corpus) -> dict[str, Ratio]:
    """Of the values that a turn sets, by the number of train dialogues in which that slot has that value."""
    seen: defaultdict[tuple[str, str], int] = defaultdict(int)
    for key, counts in count_values(corpus.split("train")).items():
        for item, count in counts.items():
            seen[key, normalise(item, corpus.spellings)] += count
    cases = sorted(
        (seen[key, normalise(value, corpus.spellings)], key not in it.mistakes)
        for it in turns
        for key in it.updated
        if not isinstance(value := it.gold[key], dict) and value != DONTCARE
    )
    least, names = list(_FAMILIARITY), list(_FAMILIARITY.values())
    return _grouped((names[bisect_right(least, count) - 1], is_right) for count, is_right in cases)


def _grouped(cases: Iterable[tuple[str, bool]]) -> dict[str, Ratio]:
    groups: defaultdict[str, list[bool]] = defaultdict(list)
    for name, is_right in cases:
        groups[name].append(is_right)
    return {name: Ratio(sum(rights), len(rights)) for name, rights in groups.items()}
