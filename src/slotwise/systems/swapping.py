"""Training dialogues whose values are replaced by others, so that a model copies values and does not recall them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from random import Random

from slotwise.dialogue import Dialogue, Scalar, Schema, Slot, flatten, nest

# A slot with fewer values is often paraphrased ("downtown"), and the paraphrase would keep the old value.
_MANY_VALUES = 12


def swap_values(dialogue: Dialogue, schema: Schema, rate: float, chance: Random) -> Dialogue:
    """Only a value that was said in so many words when it was set is replaced."""
    if not rate:
        return dialogue
    states = [flatten(labels.state or {}) for labels in dialogue.labels]
    swaps: dict[str, str] = {}
    seen = set()
    for turn, state in zip(dialogue.turns, states, strict=True):
        for key, value in state.items():
            if isinstance(value, dict):
                return dialogue
            others = swaps_for(schema.slots[key])
            if isinstance(value, str) and value not in seen:
                seen.add(value)
                said = _whole_words([value]).search(f"{turn.system} {turn.user}")
                if said and value in others and chance.random() < rate:
                    swaps[value.lower()] = str(chance.choice(others))
    return with_swaps(dialogue, swaps, seen) if swaps else dialogue


def with_swaps(dialogue: Dialogue, swaps: Mapping[str, str], values: Iterable[str]) -> Dialogue:
    """All of `values` are matched, swapped or not, so that "european" is not replaced inside "modern european"."""
    states = [flatten(labels.state or {}) for labels in dialogue.labels]
    pattern = _whole_words(sorted(values, key=lambda value: (-len(value), value)))

    def reworded(text: str) -> str:
        return pattern.sub(lambda match: swaps.get(match[0].lower(), match[0]), text)

    turns = [
        replace(
            turn,
            system=reworded(turn.system),
            user=reworded(turn.user),
            system_acts=turn.system_acts and tuple(act._replace(value=reworded(act.value)) for act in turn.system_acts),
        )
        for turn in dialogue.turns
    ]
    swapped = [{key: swaps.get(str(value).lower(), value) for key, value in state.items()} for state in states]
    labels = [
        each if each.state is None else replace(each, state=nest(state))
        for each, state in zip(dialogue.labels, swapped, strict=True)
    ]
    return replace(dialogue, turns=tuple(turns), labels=tuple(labels))


def swaps_for(slot: Slot) -> tuple[Scalar, ...]:
    return slot.values if len(slot.values) > _MANY_VALUES else ()


def _whole_words(values: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, values))})(?!\w)", re.IGNORECASE)
