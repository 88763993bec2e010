"""Ranges and composed dates, which the network does not know. It chooses the slot, and the reader gives the value."""

from collections.abc import Mapping
from typing import NamedTuple

from slotwise.dialogue import DONTCARE, Span, Unused, Value, revise, scalars
from slotwise.language import Expression
from slotwise.language.cues import Cues
from slotwise.language.dates import is_calendar_word
from slotwise.language.slot_quantities import Option, fits, holds_years
from slotwise.language.wordlists import word_lists
from slotwise.language.words import split_words
from slotwise.systems.ranker.candidates import Catalogue
from slotwise.systems.ranker.constraints import ConstraintReader
from slotwise.systems.ranker.outputs import Outcome
from slotwise.systems.ranker.text import Utterance

TO_CONFIRM = 0.4  # The probability of a guess, at which the assistant asks before it acts.


class Completion(NamedTuple):
    changes: dict[int, Outcome]
    unused: list[Unused]


class RangeReader:
    """For one utterance of the user's."""

    def __init__(self, catalogue: Catalogue, utterance: Utterance, held: Mapping[int, Value]) -> None:
        self._catalogue, self._utterance, self._held = catalogue, utterance, held
        self._text, self._language = utterance.text, catalogue.schema.language
        self._reader = ConstraintReader(self._text, self._language, catalogue.slots, held)
        self._options, unread = catalogue.quantities(utterance.text, utterance.now)
        self._mentions = catalogue.mentions(utterance.text, utterance.now)
        self._unread = [it for it in unread if not self._is_listed(it)]
        self._unknown = [it for it in self._options if self._is_beyond_network(it)]

    def complete(self, changes: Mapping[int, Outcome], openness: Mapping[int, float]) -> Completion:
        """The network's `changes`, with whole ranges in place of their parts.

        An expression that it gave to no slot goes to one in `openness`, which says how likely each is to change.
        That is empty for an older utterance.
        """
        changes = self._without_guesses(changes) if openness else dict(changes)
        unused = [self._unused(it) for it in self._unread]
        for slot, (chosen, probability) in self._assigned(changes, openness).items():
            said = self._with_neighbours(chosen, changes)
            span = self._span(said[0].expression.start, said[-1].expression.end)
            edits = self._reader.edits(said)
            if isinstance(edits, str):
                changes.pop(slot, None)
                unused.append(Unused(self._text[span.start : span.end], edits))
                continue
            is_guess = any(it.expression.problem == "ambiguous" for it in said) or self._has_leftovers(said, changes)
            value = revise(self._held.get(slot), edits, self._catalogue.slots[slot].comparison)
            changes[slot] = Outcome(value, TO_CONFIRM if is_guess else probability, span)
        return Completion(changes, unused)

    def _without_guesses(self, changes: Mapping[int, Outcome]) -> dict[int, Outcome]:
        """Given words that it does not know, the network may take a part of them, or any of a column's few values."""
        parts = {slot for expression in self._unread for slot in self._takers(expression, changes)}
        types = {it.type for it in self._unread} | {it.expression.type for it in self._unknown}
        unsaid = {slot for slot, it in changes.items() if it.span is None and it.value not in (None, DONTCARE)}
        guesses = parts | {slot for slot in unsaid if self._catalogue.slots[slot].type in types}
        return {slot: outcome for slot, outcome in changes.items() if slot not in guesses}

    def _assigned(
        self, changes: Mapping[int, Outcome], openness: Mapping[int, float]
    ) -> dict[int, tuple[list[Option], float]]:
        """For each slot, the expressions that are meant for it, and the probability that they are."""
        assigned: dict[int, tuple[list[Option], float]] = {}
        used: list[Expression] = []
        for expression in dict.fromkeys(it.expression for it in self._unknown):
            options = {it.slot: it for it in reversed(self._unknown) if it.expression == expression}
            takers = self._takers(expression, changes)
            if any(expression.overlaps(it.start, it.end) for it in used):
                continue
            if len(takers) == 1 and takers[0] in options:
                slot = takers[0]
                probability = openness.get(slot, 1) if expression.type == "number" else 1
            elif (
                not takers
                and not self._is_listed(expression)
                and (free := self._free_slots(options, changes, openness))
            ):
                slot, probability = free[0], TO_CONFIRM if len(free) > 1 else 1
            else:
                continue
            assigned.setdefault(slot, ([], probability))[0].append(options[slot])
            used.append(expression)
        return assigned

    def _has_leftovers(self, said: list[Option], changes: Mapping[int, Outcome]) -> bool:
        """Whether a date stands beside words of the calendar, or digits, that nothing else accounts for."""
        dates = [it.expression for it in said if it.expression.type == "date"]
        if not dates:
            return False
        lists, words = word_lists(self._language), split_words(self._text, self._language)
        used = [(it.start, it.end) for it in dates]
        used += [(it.start, it.end) for it in self._mentions if it.entry.kind != "value" or it.origin == "exact"]
        used += [it.span[2:] for slot, it in changes.items() if it.span and slot != said[0].slot]
        content = [it for it in words if it.text not in lists.function_words or it.text == "for"]
        for date in dates:
            before = [it for it in content if it.end <= date.start][-2:]
            after = [it for it in content if it.start >= date.end][:2]
            # "For 2" and "2 people" are counts.
            neighbours = before[-1:] if all(it.text != "for" for it in before) else []
            neighbours += after[:1] if not after[1:] or after[1].text[0].isdecimal() or after[0].text.isalpha() else []
            for word in (it for it in neighbours if not any(start <= it.start < end for start, end in used)):
                gap = self._text[min(word.end, date.end) : max(word.start, date.start)]
                is_digits = word.text.isdecimal() and not word.spelled and not any(map(str.isalpha, gap))
                if is_digits or (word.text != "day" and is_calendar_word(word.text, self._language)):
                    return True
        return False

    def _far_sides(self, option: Option) -> list[Option]:
        """The other one of "under 50 or over 200"."""
        others = (it for it in self._options if it.slot == option.slot)
        return [it for it in others if self._reader.leaves_a_gap(option, it) or self._reader.leaves_a_gap(it, option)]

    def _is_beyond_network(self, option: Option) -> bool:
        said = option.expression
        if said.type == "time" or option.fit == "other_reading":
            return False
        if said.type == "date":
            is_doubtful = (
                said.certainty == "possible" or said.problem is not None or self._reader.is_approximate(option)
            )
            is_bounded = self._catalogue.slots[option.slot].comparison == "eq" and self._reader.around(said).bound
            is_refused = Cues(self._text, self._language).start_before("superseded", said.start) is not None
            is_known = not (option.is_range or said.composed or is_doubtful or is_bounded or is_refused)
            return not is_known or self._is_only_request(said) or self._has_leftovers([option], {})
        if option.ends:
            is_rising = float(option.first) < float(option.last) or self._reader.around(said).follows("between")
            return is_rising and not self._is_correction(option)
        is_dated = holds_years(self._catalogue.slots[option.slot]) and self._reader.around(said).follows("age")
        if (said.composed or is_dated) and self._reader.around(said).bound:
            return True
        return option.is_range or self._reader.is_approximate(option) or bool(self._far_sides(option))

    def _is_correction(self, option: Option) -> bool:
        """As in "change it from 2 to 3"."""
        is_held = option.first in scalars(self._held.get(option.slot, {}))
        is_from = self._reader.around(option.expression).follows("from")
        return is_from and (is_held or Cues(self._text, self._language).has("change"))

    def _is_only_request(self, expression: Expression) -> bool:
        """The message has nothing else but small words and the name of the table: "events on the 18th"."""
        lists = word_lists(self._language)
        skipped = [(it.start, it.end) for it in self._mentions if it.entry.kind == "domain"]
        skipped.append((expression.start, expression.end))
        words = (it for it in split_words(self._text, self._language) if not any(a <= it.start < b for a, b in skipped))
        return all(it.text in lists.date_leads for it in words)

    def _is_listed(self, expression: Expression) -> bool:
        """The words are one of the table's own, as "Christmas" may be a theme, or "Next Day" a kind of delivery."""
        listed = (it for it in self._mentions if it.origin == "exact" and it.entry.kind != "domain")
        listed = (it for it in listed if it.entry.kind != "value" or it.entry.number not in self._catalogue.weekdays)
        return any(it.start <= expression.start and expression.end <= it.end for it in listed)

    def _takers(self, expression: Expression, changes: Mapping[int, Outcome]) -> list[int]:
        """The slots that took their new values from its words."""
        here = (self._utterance.turn, self._utterance.speaker)
        spans = ((slot, it.span) for slot, it in changes.items() if it.span and it.span[:2] == here)
        return [slot for slot, span in spans if expression.overlaps(span.start, span.end)]

    def _free_slots(
        self, options: Mapping[int, Option], changes: Mapping[int, Outcome], openness: Mapping[int, float]
    ) -> list[int]:
        """Those that it could be meant for, likeliest first."""
        slots = self._catalogue.slots
        named = {it.entry.number for it in self._mentions if it.entry.kind in ("slot", "slot_word")}
        free = []
        for slot, option in options.items():
            said = option.expression
            if slot not in openness:
                continue
            if said.type == "number":
                is_led = self._reader.around(said).follows_name(slots[slot].spoken_name)
                is_meant = slot not in changes and (is_led or fits(slots[slot], option)) and option.fit != "other_unit"
                is_years = option.is_range and holds_years(slots[slot])
                is_marked = option.fit == "in_unit" or slot in named or is_years
                is_meant &= is_marked or self._is_only_request(said) or self._reader.around(said).follows("between")
            else:
                is_meant = said.certainty != "possible" or self._is_only_request(said)
            free += [slot] if is_meant else []
        return sorted([it for it in free if it in named] or free, key=lambda it: -openness[it])

    def _with_neighbours(self, options: list[Option], changes: Mapping[int, Outcome]) -> list[Option]:
        """With the message's other values for the same slot, as in "after 3 March but before May"."""
        slot, found = options[0].slot, list(options)
        for other in self._options:
            said = other.expression
            if other.slot != slot or other.fit == "other_reading" or said.certainty == "possible":
                continue
            takers = self._takers(said, changes)
            is_free = not any(said.overlaps(it.expression.start, it.expression.end) for it in found)
            is_paired = any(other in self._far_sides(it) for it in options)
            if is_free and (
                takers == [slot]
                or is_paired
                or (not takers and said.type == "date" == self._catalogue.slots[slot].type)
            ):
                found += [] if self._is_listed(said) else [other]
        return sorted(found, key=lambda it: it.expression.start)

    def _span(self, start: int, end: int) -> Span:
        return Span(self._utterance.turn, self._utterance.speaker, start, end)

    def _unused(self, expression: Expression) -> Unused:
        return Unused(
            self._text[expression.start : expression.end],
            expression.problem or "",
            tuple(it.first for it in expression.readings),
        )
