"""Reading an action's details from a message, by their types. What is read is always shown before it counts."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action, DetailType
from slotwise.language import Lexicon, find_quantities
from slotwise.language.cues import Cues
from slotwise.language.people import find_emails, find_name, find_phones

_LONGEST_TEXT = 300


class Given(NamedTuple):
    type: DetailType
    value: Scalar
    start: int
    end: int


class Reading:
    """`details` has what the message gives each slot, and `named` the slots that it names without a value."""

    def __init__(
        self, text: str, action: Action, language: str, now: datetime, asked: str | None, filled: Collection[str]
    ) -> None:
        self._text, self._action, self._language, self._asked, self._filled = text, action, language, asked, filled
        self._labels = _labels(action, language).find(text)
        self.details: dict[str, Given] = {}
        if asked and action.slots[asked].type == "text":
            self.details[asked] = Given("text", text[:_LONGEST_TEXT], 0, len(text))
        else:
            values = self._values(now)
            for given in [given for given in values if not self._place_by_label(given)]:
                self._place_by_type(given)
        self.named = [it.key for it in self._labels if it.key not in self.details]

    def _values(self, now: datetime) -> list[Given]:
        """In the order of the text. Of readings that overlap, the one found first stands."""
        values: list[Given] = []
        for given in self._candidates(now):
            if self._slots(given.type) and all(given.end <= it.start or it.end <= given.start for it in values):
                values.append(given)
        ends = [end for _, end in Cues(self._text, self._language).spans("superseded")]
        kept = (it for it in values if not any(self._adjoins(end, it.start) for end in ends))
        return sorted(kept, key=lambda given: given.start)

    def _candidates(self, now: datetime) -> Iterator[Given]:
        text, asked = self._text, self._action.slots[self._asked].type if self._asked else None
        yield from (Given("email", *found) for found in find_emails(text))
        yield from (Given("phone", *found) for found in find_phones(text))
        pronouns = Cues(text, self._language).spans("pronouns")
        read = (Given(*found) for found in find_quantities(text, self._language, now))
        quantities = [it for it in read if not any(start <= it.start < end for start, end in pronouns)]
        # "2 nights" is no time of day, and a bare "7" is one only where a time is asked for.
        yield from (it for it in quantities if it.type == "number" and self._label_after(it))
        yield from (it for it in quantities if it.type == "date")
        named = {self._action.slots[it.key].type for it in self._labels}
        yield from (it for it in quantities if it.type in named or it.type == asked)
        yield from (it for it in quantities if it.type != "date")
        choices = tuple(value for slot in self._action.slots.values() for value in slot.values)
        found = _lexicon(tuple(zip(choices, choices, strict=True)), self._language).find(text)
        longest_first = sorted(found, key=lambda it: (it.quality != "exact", it.start - it.end))
        yield from (Given("choice", it.key, it.start, it.end) for it in longest_first)
        if name := find_name(text, self._language, is_asked=asked == "name"):
            yield Given("name", *name)

    def _slots(self, kind: DetailType, value: Scalar | None = None) -> list[str]:
        slots = self._action.slots.items()
        return [
            name for name, it in slots if it.type == kind and (value is None or not it.values or value in it.values)
        ]

    def _adjoins(self, end: int, start: int) -> bool:
        """At most one word and no punctuation lies between."""
        return end <= start and re.fullmatch(r"[\s:-]*(?:[^\W\d]+\s+)?", self._text[end:start]) is not None

    def _label_after(self, given: Given) -> tuple[str, int] | None:
        after = (
            it for it in self._labels if it.start >= given.end and not self._text[given.end : it.start].strip(" -")
        )
        return next(((it.key, it.end) for it in after if it.key in self._slots("number")), None)

    def _place_by_label(self, given: Given) -> bool:
        """As in "3 nights", or "check out on Friday"."""
        if given.type == "number" and (label := self._label_after(given)):
            self.details[label[0]] = given._replace(end=label[1])
            return True
        fitting = self._slots(given.type, given.value)
        for match in self._labels:
            if match.key in fitting and match.key not in self.details and self._adjoins(match.end, given.start):
                self.details[match.key] = given
                return True
        return False

    def _place_by_type(self, given: Given) -> None:
        fitting = self._slots(given.type, given.value)
        free = [name for name in fitting if name not in self.details]
        named = [it.key for it in self._labels if it.key in free]
        if given.type == "number":
            # A stray number, as in "the one with 4 stars", is no detail.
            is_bare = not re.match(r"\s*[^\W\d]", rest := self._text[given.end :]) or self._is_filler(rest.split()[0])
            free = [name for name in free if is_bare and (name == self._asked or name in named or len(fitting) == 1)]
        elif len(fitting) > 1:
            free = [name for name in free if name == self._asked or name in named or name not in self._filled]
        if free:
            self.details[min(free, key=lambda name: (name not in named, name != self._asked))] = given
        elif len(named := [it.key for it in self._labels if it.key in fitting]) == 1 and self._follows(given, named[0]):
            self.details[named[0]] = given

    def _follows(self, given: Given, slot: str) -> bool:
        """As 3 follows 2 in "change the nights from 2 to 3"."""
        return slot in self.details and self._adjoins(self.details[slot].end, given.start)

    def _is_filler(self, word: str) -> bool:
        cues = Cues(word, self._language)
        return cues.has("courtesy") or cues.has("name_ends") or cues.has("not_in_names")


def _labels(action: Action, language: str) -> Lexicon[str]:
    words = ((word, name) for name, slot in action.slots.items() for word in (action.label_of(name), *slot.synonyms))
    return _lexicon(tuple(words), language)


@lru_cache(maxsize=64)
def _lexicon(entries: tuple[tuple[str, str], ...], language: str) -> Lexicon[str]:
    return Lexicon(entries, language)
