"""Corrupted states, which stand for the first pass's mistakes."""

from collections.abc import Iterable, Sequence
from math import isqrt
from random import Random

from slotwise.dialogue import DONTCARE, Dialogue, Schema, Slot, State, Value, flatten, nest
from slotwise.language.tokens import value_words, words_of

_CONFUSION_RATE = 0.6
# The paper's odds of becoming unset, "don't care" and another value.
_ODDS_IF_SET, _ODDS_IF_DONTCARE, _ODDS_IF_UNSET = (0.6, 0.2, 0.2), (0.8, 0, 0.2), (0, 0.7, 0.3)


class Negatives:
    def __init__(self, schema: Schema, dialogues: Iterable[Dialogue], *, heuristic: bool) -> None:
        slots = {key: slot for key, slot in schema.slots.items() if slot.informable}
        self.partners = {
            key: [other for other in slots if heuristic and _confusable(key, slot, other, slots[other])]
            for key, slot in slots.items()
        }
        # Times and numbers are listed nowhere but in the labels.
        found = {key: dict.fromkeys(slot.values) for key, slot in schema.slots.items()}
        for dialogue in dialogues:
            for labels in dialogue.labels:
                for key, value in flatten(labels.state or {}).items():
                    if not isinstance(value, dict) and value != DONTCARE:
                        found[key][value] = None
        self._values = {key: list(values) for key, values in found.items()}
        self._spelt = {
            key: [(value, f" {' '.join(value_words(value))} ") for value in values] for key, values in found.items()
        }

    def corrupt(self, state: State, previous: State, chance: Random) -> State:
        """In each domain where n slots changed, the square root of n of them go wrong."""
        gold, before = flatten(state), flatten(previous)
        changed: dict[str, list[str]] = {}
        for key in sorted(gold.keys() | before.keys()):
            if gold.get(key) != before.get(key):
                changed.setdefault(key.partition(".")[0], []).append(key)
        chosen = [key for keys in changed.values() for key in chance.sample(keys, isqrt(len(keys)))]
        wrong = {**gold, **{key: self._mistake(key, gold, chance) for key in chosen}}
        return nest({key: value for key, value in wrong.items() if value is not None})

    def corrupt_inherited(self, draft: State, states: Sequence[State], text: str, rng: Random) -> State:
        """Spoil one slot that the latest turn leaves alone, in a way that `text` can reveal.

        `states` are the gold ones, from before `text` to after it. The slot is stale, with the value that it had
        before, or spurious, with a value that the text mentions or that a confusable slot holds.
        """
        first, previous, gold = (flatten(states[at]) for at in (0, -2, -1))
        steady = [
            key for key in self.partners if key.partition(".")[0] in states[-1] and gold.get(key) == previous.get(key)
        ]
        stale = [(key, first.get(key)) for key in steady if first.get(key) != gold.get(key)]
        words = f" {' '.join(words_of(text))} "
        unset = [key for key in steady if key not in gold]
        spurious: list[tuple[str, Value | None]] = [
            *((key, value) for key in unset for value, spelt in self._spelt[key] if spelt in words),
            *((key, gold[other]) for key in unset for other in self.partners[key] if other in gold),
        ]
        if not (kinds := [kind for kind in (stale, spurious) if kind]):
            return draft
        key, wrong = rng.choice(rng.choice(kinds))
        return nest({key: value for key, value in (flatten(draft) | {key: wrong}).items() if value is not None})

    def _mistake(self, key: str, gold: dict[str, Value], chance: Random) -> Value | None:
        right = gold.get(key)
        confused = [gold[other] for other in self.partners.get(key, ()) if gold.get(other, right) != right]
        if confused and chance.random() < _CONFUSION_RATE:
            return chance.choice(confused)
        odds = _ODDS_IF_UNSET if right is None else _ODDS_IF_DONTCARE if right == DONTCARE else _ODDS_IF_SET
        others = [value for value in self._values[key] if value != right]
        choices: list[Value | None] = [None, DONTCARE, chance.choice(others) if others else None]
        return chance.choices(choices, odds)[0]


def _confusable(key: str, slot: Slot, other_key: str, other: Slot) -> bool:
    """Two times or two places in one domain, or the same slot in two."""
    if key.partition(".")[0] != other_key.partition(".")[0]:
        return slot.name == other.name
    shared = len(set(slot.values) & set(other.values))
    alike = slot.type == other.type and (slot.is_quantity or 2 * shared > max(len(slot.values), len(other.values)))
    return key != other_key and alike
