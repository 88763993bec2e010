"""Protocols: the rules by which a predicted state is held against the gold one."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from slotwise.corpora import Corpus
from slotwise.dialogue import DONTCARE, Comparison, Labels, State, Value, flatten
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.normalise import normalise

_THREE_SLOTS = frozenset({"restaurant.food", "restaurant.area", "restaurant.pricerange"})


class Verdict(NamedTuple):
    """One turn's `domain.slot` keys: those set in the gold state, those set in the prediction, and those agreeing."""

    gold: frozenset[str]
    predicted: frozenset[str]
    right: frozenset[str]

    @property
    def wrong(self) -> frozenset[str]:
        return (self.gold | self.predicted) - self.right


Judge = Callable[[Corpus, Labels, State], Verdict]


def strict(corpus: Corpus, labels: Labels, state: State) -> Verdict:
    """Every slot counts, `dontcare` is a value, and values must be equal after the normaliser."""
    gold, predicted = meanings(corpus, labels.state or {}), meanings(corpus, state)

    def accepted(key: str) -> list[Hashable]:
        return [gold[key], *(normalise(wording, corpus.spellings) for wording in labels.wordings.get(key, ()))]

    right = frozenset(key for key in gold.keys() & predicted.keys() if predicted[key] in accepted(key))
    return Verdict(frozenset(gold), frozenset(predicted), right)


def simpletod(corpus: Corpus, labels: Labels, state: State) -> Verdict:
    """As SimpleTOD's first release scored (Hosseini-Asl et al. 2020): `dontcare` is dropped from both sides."""

    def cared_for(state: State) -> frozenset[str]:
        return frozenset(key for key, meaning in meanings(corpus, state).items() if meaning != DONTCARE)

    gold = cared_for(labels.state or {})
    return Verdict(gold, cared_for(state), strict(corpus, labels, state).right & gold)


def three_slots(corpus: Corpus, labels: Labels, state: State) -> Verdict:
    """As NBT, GLAD and the pointer tracker score DSTC2: food, area and price range on every turn, and not the name."""
    if missing := sorted(_THREE_SLOTS - corpus.schema.slots.keys()):
        raise SlotwiseError(f"The three-slots protocol scores {missing[0]}, which {corpus.name} lacks. Use strict.")
    return Verdict(*(keys & _THREE_SLOTS for keys in strict(corpus, labels, state)))


# These have more rules than a judge of states can hold: see `challenge.py`, `sequicity.py` and `zsdg.py`.
CHALLENGE, SEQUICITY, ZSDG = "dstc2", "sequicity", "zsdg"
PROTOCOLS: dict[str, Judge] = {
    "strict": strict,
    "simpletod": simpletod,
    "three-slots": three_slots,
    **dict.fromkeys((CHALLENGE, SEQUICITY, ZSDG), strict),
}


def find_protocol(name: str) -> Judge:
    if name not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)
    return PROTOCOLS[name]


def state_protocol(name: str) -> Judge:
    """One whose whole rule is its judge of states."""
    plain = [each for each in PROTOCOLS if each not in (CHALLENGE, SEQUICITY, ZSDG)]
    if name not in plain:
        raise unknown("protocol", name, plain)
    return PROTOCOLS[name]


def meanings(corpus: Corpus, state: State) -> dict[str, Hashable]:
    """For each `domain.slot` that is set, a key that is equal for values that demand the same."""
    slots = corpus.schema.slots
    return {
        key: meaning
        for key, value in flatten(state).items()
        if (meaning := _meaning(value, slots[key].comparison if key in slots else "eq", corpus.spellings))
    }


def _meaning(value: Value, comparison: Comparison, spellings: Mapping[str, str]) -> Hashable:
    """Equal for values that demand the same, and false for one that is unset."""
    if not isinstance(value, dict):
        return normalise(value, spellings)
    parts: Mapping[str, Any] = value
    demands = {
        (relation, _meaning(item, "eq", spellings))
        for relation, part in parts.items()
        for item in (part if isinstance(part, list) else [part])
    }
    # A bare value is short for the slot's default comparison with it.
    if [relation for relation, _ in demands] == ["any_of" if comparison == "eq" else comparison]:
        return demands.pop()[1]
    return frozenset(demands)
