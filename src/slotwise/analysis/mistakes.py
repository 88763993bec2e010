"""Each labelled turn beside its prediction, with the kind of each mistake, and accuracy by groups of turns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from slotwise.corpora import Corpus
from slotwise.corpora.values import count_values
from slotwise.dialogue import DONTCARE, Turn, Value, flatten
from slotwise.language.normalise import normalise
from slotwise.metrics.pairing import Pair
from slotwise.metrics.protocols import Judge, meanings
from slotwise.metrics.result import Ratio

Kind = Literal["not updated", "wrongly updated", "confused with a related slot"]
_Meanings = Mapping[str, Hashable]
# Values that are not said in so many words, and that two slots share only by chance.
GENERIC = (DONTCARE, "yes", "no", "true", "false")


class Mistake(NamedTuple):
    kind: Kind
    is_inherited: bool
    """It is the same mistake as in the turn before."""


class Judged(NamedTuple):
    number: int
    """From 1."""
    turn: Turn
    gold: dict[str, Value]
    predicted: dict[str, Value]
    draft: dict[str, Value] | None
    scored: frozenset[str]
    """The slots of either state that the protocol counts."""
    mistakes: dict[str, Mistake]
    updated: list[str]
    """The slots that this turn gives a new gold value."""
    amended: dict[str, str]
    """For each slot that amending changed, whether that "mended" or "broke" it, or "changed" it in vain."""


def judged_turns(corpus: Corpus, pair: Pair, judge: Judge) -> Iterator[Judged]:
    dialogue, prediction = pair
    gold_before: _Meanings = {}
    predicted_before: _Meanings = {}
    mistakes: dict[str, Mistake] = {}
    for number, (turn, labels, guess) in enumerate(
        zip(dialogue.turns, dialogue.labels, prediction.turns, strict=True), 1
    ):
        if labels.state is None:
            continue
        verdict = judge(corpus, labels, guess.state)
        gold, predicted = meanings(corpus, labels.state), meanings(corpus, guess.state)
        earlier, mistakes = mistakes, {}
        for key in sorted(verdict.wrong):
            is_guess_kept = predicted.get(key) == predicted_before.get(key)
            if key in earlier and is_guess_kept and gold.get(key) == gold_before.get(key):
                mistakes[key] = earlier[key]._replace(is_inherited=True)
            elif any(_is_swapped(key, other, gold, predicted) for other in verdict.wrong - {key}):
                mistakes[key] = Mistake("confused with a related slot", is_inherited=False)
            else:
                mistakes[key] = Mistake("not updated" if is_guess_kept else "wrongly updated", is_inherited=False)
        amended = {}
        if guess.draft is not None:
            drafted, were_wrong = meanings(corpus, guess.draft), judge(corpus, labels, guess.draft).wrong
            for key in (key for key in sorted({*drafted, *predicted}) if drafted.get(key) != predicted.get(key)):
                outcomes = {(True, False): "mended", (False, True): "broke"}
                amended[key] = outcomes.get((key in were_wrong, key in mistakes), "changed")
        updated = [key for key in sorted(verdict.gold) if gold[key] != gold_before.get(key)]
        draft = None if guess.draft is None else flatten(guess.draft)
        states = flatten(labels.state), flatten(guess.state), draft
        yield Judged(number, turn, *states, verdict.gold | verdict.predicted, mistakes, updated, amended)
        gold_before, predicted_before = gold, predicted


def _is_swapped(key: str, other: str, gold: _Meanings, predicted: _Meanings) -> bool:
    """One has the value that the other should."""
    return any(
        a in gold and gold[a] not in GENERIC and gold[a] == predicted.get(b) for a, b in ((key, other), (other, key))
    )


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
