"""Ranges and composed dates, which the network does not know. It chooses the slot, and the reader gives the value."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from typing import Literal, NamedTuple

from slotwise.dialogue import DONTCARE, Edit, Relation, Scalar, Span, Unused, Value, revise, scalars
from slotwise.language import Expression, Interval, read_values
from slotwise.language.amounts import rounded
from slotwise.language.comparisons import Surroundings
from slotwise.language.cues import Cues
from slotwise.language.wordlists import word_lists
from slotwise.language.words import split_words
from slotwise.systems.quantities import Option, fits, holds_years
from slotwise.systems.ranker.catalogue import Catalogue
from slotwise.systems.ranker.outputs import Outcome
from slotwise.systems.ranker.text import Utterance

ABOUT = 0.1  # "About 90" is this share either way.
ABOUT_A_YEAR = 2
ABOUT_A_DAY = 2
_MOST_DAYS_LISTED = 3
TO_CONFIRM = 0.4  # The probability of a guess, at which the assistant asks before it acts.


class Completion(NamedTuple):
    changes: dict[int, Outcome]
    unused: list[Unused]


class RangeReader:
    """For one utterance of the user's."""

    def __init__(self, catalogue: Catalogue, utterance: Utterance, held: Mapping[int, Value]) -> None:
        self._catalogue, self._utterance, self._held = catalogue, utterance, held
        self._text, self._language = utterance.text, catalogue.schema.language
        self._options, self._unread = catalogue.quantities(utterance.text, utterance.now)
        self._mentions = catalogue.mentions(utterance.text, utterance.now)

    def complete(self, changes: Mapping[int, Outcome], openness: Mapping[int, float]) -> Completion:
        """The network's `changes`, with whole ranges in place of their parts.

        An expression that it gave to no slot goes to one in `openness`, which says how likely each is to change.
        """
        changes = dict(changes)
        unread = [it for it in self._unread if openness and not self._is_listed(it)]
        unused = [self._unused(it, it.problem or "") for it in unread]
        for expression in unread:
            for slot in self._takers(expression, changes):
                del changes[slot]

        # With words that it does not know, the network may pick one of a column's few values at random.
        unknown = [*unread, *(it.expression for it in self._options if self._is_beyond_network(it))] if openness else []
        for slot, (value, _, span) in list(changes.items()):
            is_picked = span is None and value is not None and value != DONTCARE
            if is_picked and any(it.type == self._catalogue.slots[slot].type for it in unknown):
                del changes[slot]

        given: dict[int, list[Option]] = {}
        guessed: set[int] = set()
        for expression in dict.fromkeys(it.expression for it in self._options if self._is_beyond_network(it)):
            if any(
                expression.overlaps(it.expression.start, it.expression.end) for each in given.values() for it in each
            ):
                continue
            options = {it.slot: it for it in reversed(self._options) if it.expression is expression}
            takers = self._takers(expression, changes)
            if self._is_listed(expression) and not options.keys() & takers:
                continue
            own = [slot for slot in takers if slot in options and self._is_beyond_network(options[slot])]
            if len(own) == 1 and len(takers) == 1:
                given.setdefault(own[0], []).append(options[own[0]])
            elif not takers and (free := self._free_slots(options, changes, openness)):
                given.setdefault(free[0], []).append(options[free[0]])
                guessed.update(free[:1] if len(free) > 1 else ())

        for slot, chosen in given.items():
            said = self._with_neighbours(chosen, changes)
            span = self._span(said[0].expression.start, said[-1].expression.end)
            edits = self._edits(said)
            if isinstance(edits, str):
                changes.pop(slot, None)
                unused.append(Unused(self._text[span.start : span.end], edits))
                continue
            is_guess = slot in guessed or any(it.expression.problem == "ambiguous" for it in said)
            value = revise(self._held.get(slot), edits, self._catalogue.slots[slot].comparison)
            changes[slot] = Outcome(value, TO_CONFIRM if is_guess else 1, span)
        return Completion(changes, unused)

    def _is_beyond_network(self, option: Option) -> bool:
        said = option.expression
        if said.type == "time" or option.fit == "other_reading":
            return False
        if said.type == "date":
            is_doubtful = said.certainty == "possible" or said.problem is not None or self._is_approximate(option)
            return option.is_range or said.composed or is_doubtful or self._is_only_request(said)
        if option.ends:
            is_rising = _position(option.first) < _position(option.last) or self._around(said).follows("between")
            return is_rising and not self._is_correction(option)
        if said.composed and self._around(said).bound:
            return True
        return option.is_range or self._is_approximate(option) or self._is_one_of_two_sides(option)

    def _is_correction(self, option: Option) -> bool:
        """As in "change it from 2 to 3"."""
        is_held = option.first in scalars(self._held.get(option.slot, {}))
        is_from = self._around(option.expression).follows("from")
        return is_from and (is_held or Cues(self._text, self._language).has("change"))

    def _is_approximate(self, option: Option) -> bool:
        slot = self._catalogue.slots[option.slot]
        is_plain = slot.comparison == "eq" and slot.type == option.expression.type
        return is_plain and not option.is_range and self._around(option.expression).is_approximate

    def _is_one_of_two_sides(self, option: Option) -> bool:
        """As in "under 50 or over 200"."""
        others = (it for it in self._options if it.slot == option.slot and it.expression.type == "number")
        return any(self._leaves_a_gap(option, it) for it in others)

    def _leaves_a_gap(self, low: Option, high: Option) -> bool:
        if isinstance(low.first, str) or isinstance(high.first, str) or low.first >= high.first:
            return False
        one, other = sorted((low.expression, high.expression), key=lambda it: it.start)
        between = self._text[one.end : other.start]
        if len(between.split()) > 4 or not Cues(between, self._language).has("either"):
            return False
        return self._around(low.expression).bound in ("lt", "lte") and self._around(high.expression).bound in (
            "gt",
            "gte",
        )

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
            if slot not in openness or not self._is_beyond_network(option):
                continue
            if said.type == "number":
                is_meant = slot not in changes and fits(slots[slot], option) and option.fit != "other_unit"
                is_years = option.is_range and holds_years(slots[slot])
                is_meant &= option.fit == "in_unit" or slot in named or is_years or self._is_only_request(said)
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
            is_paired = any(self._leaves_a_gap(it, other) for it in options)
            if is_free and (
                takers == [slot]
                or is_paired
                or (not takers and said.type == "date" == self._catalogue.slots[slot].type)
            ):
                found += [] if self._is_listed(said) else [other]
        return sorted(found, key=lambda it: it.expression.start)

    def _edits(self, options: Sequence[Option]) -> list[Edit] | Literal["gap", "excluded"]:
        """Or else why a state cannot hold what was said: two ranges with a gap between them, or all but a range."""
        if any(self._leaves_a_gap(low, high) for low in options for high in options):
            return "gap"
        cues = Cues(self._text, self._language)
        edits: list[Edit] = []
        wanted: list[tuple[Scalar, Scalar]] = []
        refused: list[tuple[Scalar, Scalar]] = []
        previous_end = 0
        for option in options:
            said, (first, last) = option.expression, self._interval(option)
            lead = Cues(self._text[previous_end:], self._language)
            is_refused = (
                lead.is_negated(said.start - previous_end) or cues.start_before("superseded", said.start) is not None
            )
            previous_end = said.end
            if bound := self._bound(option):
                edits.append(_bounded(option, bound))
            elif is_refused and (values := _each_of(first, last)):
                edits += [Edit("not", value) for value in values]
            elif is_refused:
                refused.append((first, last))
            else:
                wanted.append((first, last))
        # "April, not March" needs no exclusion.
        if any(not wanted or any(_joined([it, other], 0) for other in wanted) for it in refused):
            return "excluded"
        if all(first == last for first, last in wanted):
            adds = len(wanted) == 1 and cues.opens_with("either")
            return [*(Edit("also" if adds else "is", first) for first, _ in wanted), *edits]
        joined = _joined(wanted, int(options[0].expression.type == "date"))
        return [Edit("gte", joined[0]), Edit("lte", joined[1]), *edits] if joined else "gap"

    def _bound(self, option: Option) -> Relation | None:
        said = option.expression
        around = self._around(said)
        bound = said.bound or around.bound
        if not self._catalogue.slots[option.slot].is_quantity or (said.ends and bound in ("gte", "lte")):
            return None  # "From" and "up to" belong to the range itself.
        is_years = said.type == "date" and (self._catalogue.slots[option.slot].type == "number" or _is_decade(option))
        # Films "from the 90s" were made in them.
        return None if is_years and around.follows("from") and not around.is_open_ended else bound

    def _interval(self, option: Option) -> tuple[Scalar, Scalar]:
        if option.expression.anaphoric and (anchored := self._from_held_date(option)):
            return anchored
        if not self._is_approximate(option):
            return min(option.first, option.last), max(option.first, option.last)
        if isinstance(option.first, str):
            day, end = int(_position(option.first)), date.max.toordinal()
            first, last = (date.fromordinal(min(max(day + it, 1), end)) for it in (-ABOUT_A_DAY, ABOUT_A_DAY))
            return first.isoformat(), last.isoformat()
        margin = ABOUT_A_YEAR if holds_years(self._catalogue.slots[option.slot]) else abs(option.first) * ABOUT
        return rounded(option.first - margin), rounded(option.first + margin)

    def _from_held_date(self, option: Option) -> tuple[Scalar, Scalar] | None:
        """As in "a week later", which moves both ends of a range, and "the following month"."""
        held, said = scalars(self._held.get(option.slot, {})), option.expression
        if not held or self._catalogue.slots[option.slot].type != "date":
            return None
        moved: list[Interval] = []
        for day in (min(held), min(held) if option.is_range else max(held)):
            then = datetime.combine(date.fromisoformat(str(day)), time())
            dates = (it for it in read_values(self._text, self._language, then) if it.type == "date")
            moved += next((it.readings[:1] for it in dates if it.start == said.start), ())
        return (moved[0].first, moved[-1].last) if moved else None

    def _around(self, expression: Expression) -> Surroundings:
        return Surroundings(self._text, expression.start, expression.end, self._language)

    def _span(self, start: int, end: int) -> Span:
        return Span(self._utterance.turn, self._utterance.speaker, start, end)

    def _unused(self, expression: Expression, reason: str) -> Unused:
        return Unused(
            self._text[expression.start : expression.end], reason, tuple(it.first for it in expression.readings)
        )


def _bounded(option: Option, bound: Relation) -> Edit:
    """ "After May" is after its last day, but "over 50-70k" is over the lesser amount."""
    takes_last = bound in (("gt", "lte") if option.expression.type == "date" else ("lt", "lte"))
    return Edit(bound, option.last if takes_last else option.first)


def _is_decade(option: Option) -> bool:
    return isinstance(option.first, str) and _position(option.last) - _position(option.first) > 3650


def _joined(intervals: list[tuple[Scalar, Scalar]], step: int) -> tuple[Scalar, Scalar] | None:
    """The one interval that they make together, as "May or June" does."""
    (first, last), *rest = sorted(intervals)
    for start, end in rest:
        if _position(start) > _position(last) + step:
            return None
        last = max(last, end, key=_position)
    return first, last


def _each_of(first: Scalar, last: Scalar) -> list[Scalar]:
    """The values of an interval, if they are few enough to list."""
    if first == last:
        return [first]
    days = range(int(_position(first)), int(_position(last)) + 1) if isinstance(first, str) else ()
    return [date.fromordinal(day).isoformat() for day in days] if len(days) <= _MOST_DAYS_LISTED else []


def _position(value: Scalar) -> float:
    return date.fromisoformat(value).toordinal() if isinstance(value, str) else value
