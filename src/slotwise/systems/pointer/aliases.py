"""Other words for a value, such as "inexpensive" for cheap, mined from training so that they can be pointed at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from slotwise.corpora.values import map_slots
from slotwise.dialogue import DONTCARE, Schema, flatten
from slotwise.language.mentions import MentionFinder
from slotwise.language.tokens import words_of
from slotwise.systems.classic.learner import Example

_FEWEST_TURNS = 2
_LEAST_PRECISION = 0.6


def with_aliases(schema: Schema, examples: Sequence[Example]) -> Schema:
    """A word is an alias if several turns set a value by it without naming that value, and few others have it."""
    finder = MentionFinder(schema, None)
    said: Counter[str] = Counter()
    explains: Counter[tuple[str, str, str]] = Counter()
    for example in examples:
        _, dialogue, number = example
        turn, labels, before = dialogue.turns[number], dialogue.labels[number], example.before.state
        if labels.state is None or before is None:
            continue
        text = turn.user if labels.transcript is None else labels.transcript
        words = dict.fromkeys(filter(str.isalpha, words_of(text)))
        said.update(list(words))
        named = {entry.value for each in (text, turn.system) for entry, *_ in finder.mentions(each, turn.local_now)}
        for key, value in flatten(labels.state).items():
            if isinstance(value, str) and value not in (DONTCARE, flatten(before).get(key), *named):
                explains.update((key, word, value) for word in words)
    aliases: dict[str, dict[str, str]] = {key: {} for key in schema.slots}
    for (key, word, value), count in explains.items():
        if count >= max(_FEWEST_TURNS, _LEAST_PRECISION * said[word]) and value in schema.slots[key].values:
            aliases[key][word] = value
    return map_slots(schema, lambda key, slot: replace(slot, synonyms={**aliases[key], **slot.synonyms}))
