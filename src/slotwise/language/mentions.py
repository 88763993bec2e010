"""Where a text mentions a schema's values, slots and domains."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from slotwise.dialogue import Scalar, Schema
from slotwise.dialogue.caching import per_schema
from slotwise.language import Lexicon
from slotwise.language.measures import Agreement
from slotwise.language.slot_quantities import QuantityFinder
from slotwise.resources import collector_paused

Origin = Literal["listed", "exact", "near", "partial", Agreement, "other_reading", "copied"]


class Entry(NamedTuple):
    """What a wording in the lexicon stands for. `number` counts slots, or domains for a domain's name."""

    kind: Literal["value", "slot", "slot_word", "domain"]
    number: int
    value: Scalar = ""


class Mention(NamedTuple):
    entry: Entry
    origin: Origin
    start: int
    end: int
    nested: bool
    """It lies inside a longer value, like "north" in "north indian"."""


class MentionFinder:
    def __init__(self, schema: Schema, cache_size: int | None) -> None:
        self.schema = schema
        self.keys = list(schema.slots)
        self.slots = list(schema.slots.values())
        finder = QuantityFinder(schema)
        self.weekdays = finder.weekdays
        self._lexicon = _lexicon_of(schema)
        self.quantities = lru_cache(cache_size)(finder.find)
        self.mentions = lru_cache(cache_size)(self._mentions)

    def _quantities(self, text: str, now: datetime | None, named: set[int]) -> Iterator[tuple[Entry, Origin, int, int]]:
        """A range is mentioned by its ends, and a period by its first value. Weekdays are `named` at these offsets."""
        for option in self.quantities(text, now).options:
            for slot, value, _, fit, said, _ in option.ends or [option]:
                is_named = (
                    slot in self.weekdays and not said.composed and not named.isdisjoint(range(said.start, said.end))
                )
                if not is_named and (said.type == "time" or said.certainty != "possible"):
                    yield Entry("value", slot, value), fit, said.start, said.end

    def _mentions(self, text: str, now: datetime | None) -> list[Mention]:
        found: list[tuple[Entry, Origin, int, int]] = [
            (match.key, match.quality, match.start, match.end) for match in self._lexicon.find(text)
        ]
        named = {start for entry, _, start, _ in found if entry.kind == "value" and entry.number in self.weekdays}
        found += self._quantities(text, now, named)
        whole = {(start, end) for entry, origin, start, end in found if entry.kind == "value" and origin != "partial"}
        nested = {
            (start, end)
            for start, end in {(start, end) for _, _, start, end in found}
            if any(left <= start and end <= right and right - left > end - start for left, right in whole)
        }
        return [Mention(entry, origin, start, end, (start, end) in nested) for entry, origin, start, end in found]


@partial(per_schema, limit=1)
@collector_paused()
def _lexicon_of(schema: Schema) -> Lexicon[Entry]:
    """The assistant and its tracker each have a finder, and a large table's lexicon is slow to build."""
    entries = [
        (noun, Entry("domain", number))
        for number, domain in enumerate(schema.domains)
        for noun in (domain.spoken_name, *domain.synonyms)
    ]
    for number, slot in enumerate(schema.slots.values()):
        entries.append((slot.spoken_name, Entry("slot", number)))
        words = set(slot.spoken_name.split()) - {slot.spoken_name}
        entries += [(word, Entry("slot_word", number)) for word in sorted(words) if len(word) > 3]
        if slot.informable:
            wordings = [(str(value), value) for value in slot.values if slot.type == "string"]
            entries += [(text, Entry("value", number, value)) for text, value in [*wordings, *slot.synonyms.items()]]
    return Lexicon(entries, schema.language)
