"""Where a text mentions a schema's values, slots and domains."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from slotwise.dialogue import Scalar, Schema, Slot
from slotwise.language import Lexicon, find_quantities
from slotwise.language.measures import Agreement, Scale, units_said
from slotwise.language.wordlists import word_lists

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
        self._quantity_slots: dict[str, list[int]] = {}
        for number, slot in enumerate(self.slots):
            if slot.informable and slot.is_quantity:
                self._quantity_slots.setdefault(slot.type, []).append(number)
        self._scales = {it: Scale(self.slots[it], schema.language) for it in self._quantity_slots.get("number", ())}
        self._weekdays = {it: days for it, slot in enumerate(self.slots) if (days := _weekdays(slot, schema.language))}
        self._lexicon = _lexicon_of(schema)
        self.mentions = lru_cache(cache_size)(self._mentions)

    def _quantities(self, text: str, now: datetime | None) -> Iterator[tuple[Entry, Origin, int, int]]:
        language, read = self.schema.language, set()
        for kind, said, start, end in find_quantities(text, language, now, types=tuple(self._quantity_slots)):
            units = units_said(text, start, end, language)
            for number in self._quantity_slots[kind]:
                value, origin = (said, None) if isinstance(said, str) else self._scales[number].read(said, units)
                is_first = (kind, start) not in read
                yield Entry("value", number, value), (origin or "quantity") if is_first else "other_reading", start, end
            read.add((kind, start))

    def _days_of_dates(
        self, text: str, now: datetime, taken: set[tuple[int, int]]
    ) -> Iterator[tuple[Entry, Origin, int, int]]:
        """For a column of weekdays, "tomorrow" is one of them."""
        for _, day, start, end in find_quantities(text, self.schema.language, now, types=["date"]):
            if not any(start <= left < end for left, _ in taken):
                taken.add((start, end))
                for number, days in self._weekdays.items():
                    if value := days.get(date.fromisoformat(str(day)).weekday()):
                        yield Entry("value", number, value), "exact", start, end

    def _mentions(self, text: str, now: datetime | None) -> list[Mention]:
        found: list[tuple[Entry, Origin, int, int]] = [
            (match.key, match.quality, match.start, match.end) for match in self._lexicon.find(text)
        ]
        if self._quantity_slots:
            found += self._quantities(text, now)
        if self._weekdays and now:
            named = {
                (start, end)
                for entry, _, start, end in found
                if entry.kind == "value" and entry.number in self._weekdays
            }
            found += self._days_of_dates(text, now, named)
        whole = {(start, end) for entry, origin, start, end in found if entry.kind == "value" and origin != "partial"}
        nested = {
            (start, end)
            for start, end in {(start, end) for _, _, start, end in found}
            if any(left <= start and end <= right and right - left > end - start for left, right in whole)
        }
        return [Mention(entry, origin, start, end, (start, end) in nested) for entry, origin, start, end in found]


@lru_cache(maxsize=1)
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


def _weekdays(slot: Slot, language: str) -> dict[int, Scalar]:
    """Its values by their number in the week, if they are all weekdays."""
    known = word_lists(language).weekdays
    days = {known.get(str(value).lower(), -1): value for value in slot.values[:8]} if slot.informable else {}
    return {} if -1 in days else days
