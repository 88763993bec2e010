"""What a message asks of a slot with its ranges, composed dates and approximate amounts."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from typing import Literal

from slotwise.dialogue import Edit, Relation, Scalar, Slot, Value, scalars
from slotwise.language import Expression, Interval, read_values
from slotwise.language.amounts import rounded
from slotwise.language.comparisons import ABOUT, ABOUT_A_YEAR, Surroundings
from slotwise.language.cues import Cues
from slotwise.language.slot_quantities import Option, holds_years

# How many days "about" reaches either way.
ABOUT_A_DAY = 2
_MOST_DAYS_LISTED = 3


class ConstraintReader:
    def __init__(self, text: str, language: str, slots: Sequence[Slot], held: Mapping[int, Value]) -> None:
        """`held` is the state before the message, by each slot's place in `slots`."""
        self._text, self._language, self._slots, self._held = text, language, slots, held
        self._surroundings: dict[tuple[int, int], Surroundings] = {}

    def edits(self, options: Sequence[Option]) -> list[Edit] | Literal["gap", "excluded"]:
        """Or else why a state cannot hold what was said: two ranges with a gap between them, or all but a range."""
        if any(self.leaves_a_gap(low, high) for low in options for high in options):
            return "gap"
        cues = Cues(self._text, self._language)
        edits: list[Edit] = []
        accepted: list[tuple[Scalar, Scalar]] = []
        refused: list[tuple[Scalar, Scalar]] = []
        previous_end = 0
        for option in options:
            said, (first, last) = option.expression, self._interval(option)
            lead = Cues(self._text[previous_end:], self._language)
            is_refused = (
                lead.is_negated(said.start - previous_end) or cues.start_before("superseded", said.start) is not None
            )
            between, previous_end = self._text[previous_end : said.start], said.end
            if bound := self._bound(option):
                edits.append(_bounded(option, bound))
            elif is_refused and (values := _each_of(first, last)):
                edits += [Edit("not", value) for value in values]
            elif is_refused:
                refused.append((first, last))
            elif accepted and Cues(between, self._language).has("replacing"):  # "March, or rather April"
                accepted = [(first, last)]
            else:
                accepted.append((first, last))
        # "April, not March" needs no exclusion.
        if any(not accepted or any(_joined([it, other], 0) for other in accepted) for it in refused):
            return "excluded"
        if all(first == last for first, last in accepted):
            adds = len(accepted) == 1 and cues.opens_with("either")
            return [*(Edit("also" if adds else "is", first) for first, _ in accepted), *edits]
        joined = _joined(accepted, int(options[0].expression.type == "date"))
        return [Edit("gte", joined[0]), Edit("lte", joined[1]), *edits] if joined else "gap"

    def is_approximate(self, option: Option) -> bool:
        slot = self._slots[option.slot]
        is_plain = slot.comparison == "eq" and slot.type == option.expression.type
        return is_plain and not option.is_range and self.around(option.expression).is_approximate

    def leaves_a_gap(self, low: Option, high: Option) -> bool:
        if isinstance(low.first, str) or isinstance(high.first, str) or low.first >= high.first:
            return False
        one, other = sorted((low.expression, high.expression), key=lambda it: it.start)
        between = self._text[one.end : other.start]
        if len(between.split()) > 4 or not Cues(between, self._language).has("either"):
            return False
        below, above = self.around(low.expression).bound, self.around(high.expression).bound
        return below in ("lt", "lte") and above in ("gt", "gte")

    def around(self, expression: Expression) -> Surroundings:
        span = expression.start, expression.end
        if span not in self._surroundings:
            self._surroundings[span] = Surroundings(self._text, *span, self._language)
        return self._surroundings[span]

    def _bound(self, option: Option) -> Relation | None:
        said = option.expression
        around = self.around(said)
        bound = said.bound or around.bound
        if not self._slots[option.slot].is_quantity or (said.ends and bound in ("gte", "lte")):
            return None  # "From" and "up to" belong to the range itself.
        if said.type == "date" and not said.bound and around.follows("during"):
            return None
        is_years = said.type == "date" and (self._slots[option.slot].type == "number" or _is_decade(option))
        # Films "from the 90s" were made in them.
        return None if is_years and around.follows("from") and not around.is_open_ended else bound

    def _interval(self, option: Option) -> tuple[Scalar, Scalar]:
        if option.expression.anaphoric and (anchored := self._from_held_date(option)):
            return anchored
        if not self.is_approximate(option):
            return min(option.first, option.last), max(option.first, option.last)
        if isinstance(option.first, str):
            day, end = int(_position(option.first)), date.max.toordinal()
            first, last = (date.fromordinal(min(max(day + it, 1), end)) for it in (-ABOUT_A_DAY, ABOUT_A_DAY))
            return first.isoformat(), last.isoformat()
        margin = ABOUT_A_YEAR if holds_years(self._slots[option.slot]) else abs(option.first) * ABOUT
        return rounded(option.first - margin), rounded(option.first + margin)

    def _from_held_date(self, option: Option) -> tuple[Scalar, Scalar] | None:
        """As in "a week later", which moves both ends of a range, and "the following month"."""
        held, said = scalars(self._held.get(option.slot, {})), option.expression
        if not held or self._slots[option.slot].type != "date":
            return None
        moved: list[Interval] = []
        for day in (min(held), min(held) if option.is_range else max(held)):
            then = datetime.combine(date.fromisoformat(str(day)), time())
            dates = (it for it in read_values(self._text, self._language, then) if it.type == "date")
            moved += next((it.readings[:1] for it in dates if it.start == said.start), ())
        return (moved[0].first, moved[-1].last) if moved else None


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
