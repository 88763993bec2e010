"""Giving a message's values to an action's slots. What is read is always shown before it counts."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from slotwise.actions.values import Given, lexicon, values_in
from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action
from slotwise.language import find_quantities
from slotwise.language.cues import Cues
from slotwise.language.wordlists import word_lists
from slotwise.language.words import split_words

_LONGEST_TEXT = 300


class Reading:
    """`details` has what the message gives each slot, and `named` the slots that it speaks of without a new value."""

    def __init__(
        self, text: str, action: Action, language: str, now: datetime, asked: str | None, held: Mapping[str, Scalar]
    ) -> None:
        self._text, self._action, self._language, self._asked, self._held = text, action, language, asked, held
        self._cues = Cues(text, language)
        names = (
            (word, name) for name, slot in action.slots.items() for word in (action.label_of(name), *slot.synonyms)
        )
        self._labels = lexicon(tuple(names), language).find(text)
        self.details: dict[str, Given] = {}
        self.named = [it.key for it in self._labels]
        if asked and action.slots[asked].type == "text":
            self.details[asked] = Given("text", text[:_LONGEST_TEXT], 0, len(text))
        else:
            values = self._values(now)
            for given in [given for given in values if not self._place_by_label(given)]:
                self._place_by_type(given, sum(it.type == given.type for it in values))
            self._reckon_end_from_start()
        self.named = [name for name in self.named if name not in self.details]

    @property
    def values(self) -> dict[str, Scalar]:
        return {name: given.value for name, given in self.details.items()}

    def _values(self, now: datetime) -> list[Given]:
        """In the order of the text. Of readings that overlap, the likeliest stands."""
        slots, named = self._action.slots, [name for name in self.named if self._action.slots[name].type != "name"]
        expected = {slots[name].type for name in filter(None, (self._asked, *named))}
        found = list(values_in(self._text, self._action, self._language, now, expected))
        values: list[Given] = []
        for given in sorted(found, key=lambda it: not (it.type == "number" and self._label_after(it))):
            if self._slots(given) and all(given.end <= it.start or it.end <= given.start for it in values):
                values.append(given)
        ends = [end for _, end in self._cues.spans("superseded")]
        refused = [it for it in values if self._is_refused(it, values) or any(self._adjoins(end, it) for end in ends)]
        self.named += [slot for it in refused for slot in self._slots(it) if self._held.get(slot) == it.value]
        return sorted((it for it in values if it not in refused), key=lambda given: given.start)

    def _is_refused(self, given: Given, values: list[Given]) -> bool:
        """A negation takes the first value after it: "not Friday but Saturday"."""
        start = max((it.end for it in values if it.end <= given.start), default=0)
        return Cues(self._text[start:], self._language).is_negated(given.start - start)

    def _slots(self, given: Given) -> list[str]:
        slots = ((name, slot) for name, slot in self._action.slots.items() if slot.type == given.type)
        return [name for name, slot in slots if not slot.values or given.value in slot.values]

    def _adjoins(self, end: int, given: Given) -> bool:
        """At most one word and no punctuation lies between."""
        return end <= given.start and bool(re.fullmatch(r"[\s:-]*(?:[^\W\d]+\s+)?", self._text[end : given.start]))

    def _label_after(self, given: Given) -> tuple[str, int] | None:
        after = (it for it in self._labels if it.start >= given.end and it.key in self._slots(given))
        return next(((it.key, it.end) for it in after if not self._text[given.end : it.start].strip(" -")), None)

    def _place_by_label(self, given: Given) -> bool:
        """As in "3 nights", or "check out on Friday"."""
        if given.type == "number" and (label := self._label_after(given)):
            self.details[label[0]] = given._replace(end=label[1])
            return True
        for match in self._labels:
            if match.key in self._slots(given) and match.key not in self.details and self._adjoins(match.end, given):
                self.details[match.key] = given
                return True
        return False

    def _place_by_type(self, given: Given, alike: int) -> None:
        """The message has `alike` values of this type."""
        fitting = self._slots(given)
        alone = len(fitting) == 1
        # "From 2 to 3" and "Saturday to Sunday" replace what a slot holds.
        for name in fitting:
            old = self.details.get(name)
            is_changing = (given.type == "number" and name in self.named) or (alone and self._cues.has("change"))
            if old and self._adjoins(old.end, given) and (old.value == self._held.get(name) or is_changing):
                self.details[name] = given
                return
        free = [name for name in fitting if name not in self.details]
        meant = [name for name in free if name in self.named] + [name for name in free if name == self._asked]
        if given.type == "number":
            # A number is never guessed at: not those of "the one with 4 stars", nor of "4 adults and 2 children".
            is_bare = not re.match(r"\s*[^\W\d]", self._text[given.end :]) or self._is_filler(self._text[given.end :])
            leads = [*self._cues.phrases("count_follows"), *self._action.verbs]
            is_counted = is_bare and alone and self._cues.start_before(leads, given.start) is not None
            free = (meant if is_bare or (alike == 1 and not given.start) else []) or free * is_counted
        else:
            unfilled = [name for name in free if name not in self._held or self._held[name] == given.value]
            free = meant or (free if len(fitting) in (1, alike) else unfilled)
            self.named += [] if free else fitting
        if free:
            self.details[free[0]] = given

    def _is_filler(self, rest: str) -> bool:
        cues = Cues(rest.split()[0], self._language)
        return any(map(cues.has, ("courtesy", "lead_in", "name_ends", "not_in_names")))

    def _reckon_end_from_start(self) -> None:
        """The Thursday of "until Thursday" comes after the first day, and "for 3 days" is counted from it."""
        capacity = self._action.capacity
        if not capacity or not capacity.until or self._action.slots[capacity.until].type != "date":
            return
        if (first := {**self._held, **self.values}.get(capacity.date)) is None:
            return
        start = datetime.combine(date.fromisoformat(str(first)), time())
        if (end := self.details.get(capacity.until)) and str(end.value) < str(first):
            again = find_quantities(self._text[end.start : end.end], self._language, start, types=["date"])
            if again and not any(map(str.isdigit, self._text[end.start : end.end])):
                self.details[capacity.until] = end._replace(value=again[0].value)
        words, units = split_words(self._text, self._language), word_lists(self._language).day_units
        for count, unit in pairwise(words) if not end and start.year < date.max.year - 20 else ():
            if count.text.isdecimal() and len(count.text) < 4 and unit.text in units:
                last = start.date() + timedelta(int(count.text) * units[unit.text])
                self.details = {name: it for name, it in self.details.items() if not it.start <= count.start < it.end}
                self.details[capacity.until] = Given("date", last.isoformat(), count.start, unit.end)
