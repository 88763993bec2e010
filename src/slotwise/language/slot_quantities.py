"""What the amounts, times and dates of a text would mean for each slot of a schema."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Literal, NamedTuple

from slotwise.dialogue import Scalar, Schema, Slot
from slotwise.language import Expression, Interval, read_values
from slotwise.language.cues import CLAUSE_END, Cues
from slotwise.language.measures import Agreement, Scale
from slotwise.language.wordlists import word_lists

YEARS = range(1500, 2101)  # A column whose numbers all lie here, with no unit, holds years.
_DAYS_IN_A_YEAR = 365

Fit = Literal["exact", Agreement, "other_reading"]


class Option(NamedTuple):
    """One reading of an expression as a value or a range of a slot, in the slot's own unit."""

    slot: int
    first: Scalar
    last: Scalar
    fit: Fit
    expression: Expression
    ends: tuple["Option", ...] = ()

    @property
    def is_range(self) -> bool:
        return self.first != self.last


class Quantities(NamedTuple):
    options: list[Option]
    unread: list[Expression]
    """Those that some slot could take, if it were known what they mean."""


class QuantityFinder:
    def __init__(self, schema: Schema) -> None:
        self._language, self._slots = schema.language, list(schema.slots.values())
        self._by_type: dict[str, list[int]] = {}
        for number, slot in enumerate(self._slots):
            if slot.informable and slot.is_quantity:
                self._by_type.setdefault(slot.type, []).append(number)
        self._scales = {it: Scale(self._slots[it], schema.language) for it in self._by_type.get("number", ())}
        self._years = [it for it in self._scales if holds_years(self._slots[it])]
        self.weekdays = {it: days for it, slot in enumerate(self._slots) if (days := _weekdays(slot, schema.language))}
        """For each column of weekdays, its values by their number in the week."""
        orders = {domain.date_order for domain in schema.domains if domain.date_order}
        self._order = orders.pop() if len(orders) == 1 else None

    def find(self, text: str, now: datetime | None) -> Quantities:
        if not self._by_type and not (self.weekdays and now):
            return Quantities([], [])
        types = {*self._by_type, *(["date"] if self._years or (self.weekdays and now) else [])}
        expressions = list(map(self._with_length, read_values(text, self._language, now, self._order, types=types)))
        asides = [it for it in expressions if it.type == "date" and self._is_small_talk(text, it)]
        expressions = [it for it in expressions if not any(it.overlaps(day.start, day.end) for day in asides)]
        unread = [it for it in expressions if it.problem in ("unreadable", "impossible", "weekday")]
        options: list[Option] = []
        started = set()
        for expression in (it for it in expressions if it not in unread):
            for rank, reading in enumerate(expression.readings):
                is_first = (expression.type, expression.start) not in started
                options += self._options(expression, reading, is_first, rank)
                started.add((expression.type, expression.start))
        unread = [it for it in unread if it.type in self._by_type and it.certainty != "possible"]
        options = [it for it in options if it.slot not in self._years or _may_be_years(it)]
        return Quantities([it for it in options if not self._is_part_of_date(it, options, unread)], unread)

    def _options(self, expression: Expression, reading: Interval, is_first: bool, rank: int) -> Iterator[Option]:
        for slot in self._by_type.get(expression.type, ()):
            if not expression.ends:
                yield self._option(slot, expression, reading, is_first)
            elif is_first:
                low, high = (
                    [self._option(slot, end, it, not at) for at, it in enumerate(end.readings)]
                    for end in expression.ends
                )
                fit = "other_unit" if "other_unit" in (low[0].fit, high[0].fit) else high[0].fit
                yield Option(slot, low[0].first, high[0].last, fit, expression, (*low, *high))
        if expression.type == "date" and not rank:
            first, last = (date.fromisoformat(str(it)) for it in reading)
            for slot, days in self.weekdays.items() if first == last else ():
                if (value := days.get(first.weekday())) and expression.certainty != "possible":
                    yield Option(slot, value, value, "exact", expression)
            if (last - first).days + 1 >= _DAYS_IN_A_YEAR and (expression.composed or last.year > first.year):
                # Beside a column of years that reaches the 1990s, a bare "90s" is no age.
                sure = replace(expression, certainty="likely") if expression.certainty == "possible" else expression
                for slot in () if expression.ends else self._years:
                    option = Option(slot, first.year, last.year, "in_unit", sure)
                    yield from [option] if sure is expression or fits(self._slots[slot], option) else []

    def _is_small_talk(self, text: str, day: Expression) -> bool:
        """As in "I went last year" and "have a nice weekend"."""
        before, after = CLAUSE_END.split(text[: day.start])[-1], CLAUSE_END.split(text[day.end :])[0]
        clause, rest = (Cues(before + it + after, self._language) for it in (text[day.start : day.end], " "))
        is_told = clause.has("pleasantries") or (clause.has("speaking") and clause.has("telling"))
        is_wanted = rest.has("wanting") or rest.start_before("aiming", len(before)) is not None
        return is_told and not is_wanted and not rest.has([it.spoken_name for it in self._slots])

    def _with_length(self, said: Expression) -> Expression:
        """In "for a week from Friday", the week is a range of dates, unless a column takes it as a length."""
        if said.problem != "length" or not said.readings:
            return said
        if "date" not in self._by_type or any(it.read(1, ["day"])[1] == "in_unit" for it in self._scales.values()):
            return replace(said, readings=said.readings[:1], problem=None)
        ends = tuple(replace(said, readings=(it,), problem=None) for it in (said.readings[0], said.readings[-1]))
        whole = Interval(said.readings[0].first, said.readings[-1].last)
        return replace(said, readings=(whole,), problem="ambiguous", ends=ends)

    def _option(self, slot: int, expression: Expression, reading: Interval, is_first: bool) -> Option:
        first, last = reading
        fit: Fit = "quantity"
        if not isinstance(first, str) and not isinstance(last, str):
            (first, fit), (last, _) = (self._scales[slot].read(it, expression.units) for it in (first, last))
        return Option(slot, first, last, fit if is_first else "other_reading", expression)

    def _is_part_of_date(self, option: Option, options: Sequence[Option], unread: Sequence[Expression]) -> bool:
        """As the "two" of "two weeks after Easter" is, or a year that is nothing like the slot's numbers."""
        said = option.expression
        if said.type == "date" or (option.fit == "in_unit" and not holds_years(self._slots[option.slot])):
            return False
        dates = [it.expression for it in options if it.expression.type == "date"] + list(unread)
        for day in (it for it in dates if it.type == "date" and it.overlaps(said.start, said.end)):
            is_decade = day.is_range and not day.composed and len({str(it)[:4] for it in day.readings[0]}) > 1
            if day in unread or ((day.composed or is_decade) and not day.ends and day.certainty != "possible"):
                return True
            is_years = day.is_range and "date" in self._by_type and isinstance(option.first, int | float)
            if is_years and not fits(self._slots[option.slot], option):
                return True
        return False


def holds_years(slot: Slot) -> bool:
    return slot.range is not None and "".join(slot.unit) in ("", "年") and all(it in YEARS for it in slot.range)


def _may_be_years(option: Option) -> bool:
    """Neither "5 years old" nor "900 to 5k" is."""
    ends = (option.first, option.last)
    return all(it in YEARS or (it in range(100) and option.fit != "in_unit") for it in ends)


def fits(slot: Slot, option: Option) -> bool:
    """Whether it is of about the size of the slot's numbers."""
    if slot.range is None or isinstance(option.first, str) or isinstance(option.last, str):
        return True
    low, high = slot.range
    slack = high - low if holds_years(slot) else abs(high)
    return option.last >= low - min(abs(low) / 2, slack) and option.first <= high + slack


def _weekdays(slot: Slot, language: str) -> dict[int, Scalar]:
    """Its values by their number in the week, if they are all weekdays."""
    known = word_lists(language).weekdays
    days = {known.get(str(value).lower(), -1): value for value in slot.values[:8]} if slot.informable else {}
    return {} if -1 in days else days
