"""Where a text mentions a schema's values, slots and domains."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from slotwise.dialogue import Scalar, Schema
from slotwise.language import Lexicon, find_quantities
from slotwise.language.measures import convert

_UNIT = re.compile(r"(?:[\d.,]+|[零一二两三四五六七八九十百千点]+|[^\W\d]+\b)[ -]?([^\W\d]+)")

Origin = Literal["listed", "exact", "near", "partial", "quantity", "other_reading", "copied"]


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
        self._quantity_slots: dict[str, list[int]] = {}
        for number, slot in enumerate(self.slots):
            if slot.informable and slot.is_quantity:
                self._quantity_slots.setdefault(slot.type, []).append(number)
        self._lexicon = Lexicon(self._entries(), schema.language)
        self.mentions = lru_cache(cache_size)(self._mentions)

    def _entries(self) -> list[tuple[str, Entry]]:
        entries = [
            (noun, Entry("domain", number))
            for number, domain in enumerate(self.schema.domains)
            for noun in (domain.spoken_name, *domain.synonyms)
        ]
        for number, slot in enumerate(self.slots):
            entries.append((slot.spoken_name, Entry("slot", number)))
            words = set(slot.spoken_name.split()) - {slot.spoken_name}
            entries += [(word, Entry("slot_word", number)) for word in sorted(words) if len(word) > 3]
            if slot.informable:
                wordings = [(str(value), value) for value in slot.values if slot.type == "string"]
                entries += [
                    (text, Entry("value", number, value)) for text, value in [*wordings, *slot.synonyms.items()]
                ]
        return entries

    def _in_unit(self, slot: int, value: Scalar, text: str, start: int) -> Scalar:
        """For a column in gigabytes, "1 TB" is 1000."""
        wanted = self.slots[slot].unit[1].strip()
        if not wanted or isinstance(value, str) or not (said := _UNIT.match(text, start)):
            return value
        # Where words are not spaced, the unit is the longest start of what follows.
        units = [said[1]] if said[1].isascii() else [said[1][:2], said[1][:1]]
        return next(filter(None, (convert(value, unit, wanted, self.schema.language) for unit in units)), value)

    def _mentions(self, text: str, now: datetime | None) -> list[Mention]:
        found: list[tuple[Entry, Origin, int, int]] = [
            (match.key, match.quality, match.start, match.end) for match in self._lexicon.find(text)
        ]
        if self._quantity_slots:
            read = set()
            for kind, value, start, end in find_quantities(
                text, self.schema.language, now, types=tuple(self._quantity_slots)
            ):
                origin: Origin = "other_reading" if (kind, start) in read else "quantity"
                read.add((kind, start))
                for number in self._quantity_slots[kind]:
                    found.append(
                        (Entry("value", number, self._in_unit(number, value, text, start)), origin, start, end)
                    )
        whole = {(start, end) for entry, origin, start, end in found if entry.kind == "value" and origin != "partial"}
        nested = {
            (start, end)
            for start, end in {(start, end) for _, _, start, end in found}
            if any(left <= start and end <= right and right - left > end - start for left, right in whole)
        }
        return [Mention(entry, origin, start, end, (start, end) in nested) for entry, origin, start, end in found]
