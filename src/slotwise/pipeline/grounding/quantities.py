"""Amounts and dates: the words that the tracker used, ranges with a gap, and bounds that nothing took."""

import math
from collections.abc import Iterator
from typing import Any, cast

from slotwise.dialogue import DONTCARE, Bounds, Edit, Slot, Value, as_constraint, revise, scalars
from slotwise.language.attributes import attributes_of
from slotwise.language.comparisons import Surroundings
from slotwise.language.expressions import Bound
from slotwise.language.slot_quantities import Option, fits, holds_years
from slotwise.language.words import fold_text
from slotwise.pipeline.grounding.account import Account, Term

_LEAST_SCALE = 100
_MOST_UNIT_WORDS = 2
OPPOSITE: dict[str, Bound] = {"gt": "lte", "gte": "lt", "lt": "gte", "lte": "gt"}


def review_quantity(account: Account, slot: Slot) -> None:
    value, places = account.values[slot.name], account.source(slot.name)
    if places and (_is_of_a_label(account, places) or _is_of_a_story(account, slot, places)):
        account.put(slot.name, account.shown.get(slot.name))
        account.claim(places)
        return
    if places and _is_another_columns_year(account, slot, value):
        account.put(slot.name, account.shown.get(slot.name))
        return
    said = [_places(account, it) for it in _options(account, slot) if {it.first, it.last} & set(scalars(value))]
    for each in filter(None, [places, *said]):
        account.anchors.append(Term(each, "", slot.name))
    if places and slot.type == "number":
        mended = _as_year(account, slot, _rescaled(account, slot, _as_said(account, slot, value, places)), places)
        if mended != value:
            account.put(slot.name, mended)
            account.claim(places, slot.name)


def add_missed_numbers(account: Account) -> None:
    """Take a number that the tracker passed over, if it stands beside a column's name or is one of its years.

    A bound that names no column is that of the column to sort by, as in "the cheapest under 100".
    """
    slots = [it for it in account.slots.values() if it.type == "number" and it.informable]
    for slot in sorted(slots, key=lambda it: not account.naming[it.name]):
        for option in _options(account, slot) if account.values.get(slot.name) == account.shown.get(slot.name) else ():
            places = _places(account, option)
            taken = account.spent | {at for it in (*account.anchors, *account.hints) for at in it.places}
            taken |= {at for it in account.mentions if it.origin == "exact" for at in it.places}
            tag, bound = account.tags[places[0]], _compared(account, slot, places) or _around(account, places).bound
            if tag.is_aside or tag.is_dropped or tag.is_refused or tag.word.spelled or not taken.isdisjoint(places):
                continue
            before = next((at for at in range(places[0])[::-1] if account.tags[at].kind != "function"), -1)
            beside = {places.stop, before, *([before - 1] if bound else [])} & account.naming[slot.name]
            is_year = holds_years(slot) and account.count({slot.name: option.first}) and _stands_alone(account, places)
            is_named = beside and (bound or fits(slot, option)) and not _is_of_a_label(account, places)
            is_sorted = (
                bound and _is_sorted_by(account, slot) and fits(slot, option) and _is_bare(account, slot, places)
            )
            if (is_year or is_named or is_sorted) and option.fit in ("quantity", "in_unit") and not option.is_range:
                account.put(slot.name, revise(account.values.get(slot.name), [Edit(bound or "is", option.first)]))
                account.claim(places, slot.name)
                account.requests = [it for it in account.requests if it != account.key(slot.name)]


def _is_sorted_by(account: Account, slot: Slot) -> bool:
    orders = [it.slot for it in account.turn.hints.orders if it.slot.partition(".")[0] == account.domain.name]
    return orders[:1] == [account.key(slot.name)]


def _is_bare(account: Account, slot: Slot, places: range) -> bool:
    """No word follows that it might count, and no other column's name leads to it."""
    named = {at for name, it in account.naming.items() if name != slot.name for at in it}
    following = account.tags[places.stop : places.stop + 1]
    is_counting = any(it.kind == "content" and it.clause == account.tags[places[0]].clause for it in following)
    return not is_counting and named.isdisjoint(range(places[0] - 3, places[0]))


def add_bounded_times(account: Account) -> None:
    """Take a time whose column and bound stand just before it, as in "leaving after 15:00"."""
    for slot in (it for it in account.slots.values() if it.type == "time" and it.informable and it.comparison == "eq"):
        for option in (it for it in _options(account, slot) if it.fit != "other_reading" and not it.is_range):
            places, value = _places(account, option), account.values.get(slot.name)
            tag, bound = account.tags[places[0]], _around(account, places).bound
            is_missed = value in (account.shown.get(slot.name), option.first) and account.spent.isdisjoint(places)
            is_plain = option.expression.certainty == "clear" and not (tag.is_refused or tag.is_aside)
            if bound and is_missed and is_plain and places[0] - 2 in account.evidence(slot.name):
                account.put(slot.name, revise(account.shown.get(slot.name), [Edit(bound, option.first)]))
                account.claim(range(places[0] - 2, places.stop), slot.name)


def _stands_alone(account: Account, places: range) -> bool:
    """It is not the 2049 of a title."""
    text = account.request.typed(range(max(places[0] - 1, 0), places.stop))
    return not places[0] or not any(account.slots[it].names_row for it in account.index.find(text))


def read_ranges(account: Account) -> None:
    """Give the state what the tracker could not: "under 50 or over 200", "March or May", "not in March"."""
    for unused in [it for it in account.unused if it.reason in ("gap", "excluded")]:
        start = account.request.text.find(unused.words)
        end, choices = start + len(unused.words), {}
        for slot in (it for it in account.slots.values() if it.is_quantity and it.informable):
            options = [it for it in _options(account, slot) if start <= it.expression.start < end]
            options = [it for it in options if it.fit not in ("other_unit", "other_reading") and fits(slot, it)]
            if options and account.values.get(slot.name) == account.shown.get(slot.name):
                is_dates = any(it.expression.type == "date" for it in options)
                is_favoured = account.key(slot.name) in account.belief.distributions
                merit = bool(account.naming[slot.name]), options[0].fit == "in_unit", is_dates, is_favoured
                choices[slot.name] = merit, options
        best = [name for name, (merit, _) in choices.items() if merit == max(it for it, _ in choices.values())]
        if len(best) == 1 and (ranges := _ranges(account, choices[best[0]][1], unused.reason == "excluded")):
            account.put(best[0], None)
            account.ranges[best[0]] = ranges
            account.claim(account.request.within(start, end), best[0])
            account.unused.remove(unused)


def _ranges(account: Account, options: list[Option], is_excluded: bool) -> list[Bounds]:
    """Nothing, if some are wanted and others refused."""
    ranges: list[dict[str, Any]] = []
    refused = {account.tags[_places(account, it)[0]].is_refused for it in options}
    if refused != {is_excluded} or (is_excluded and len(options) > 1):
        return []
    for option in options:
        bound = option.expression.bound or _around(account, _places(account, option)).bound
        if bound and not option.expression.ends and not (is_excluded and option.is_range):
            ranges.append({bound: option.last if bound in ("gt", "lte") else option.first})
        else:
            ranges.append({"gte": option.first, "lte": option.last})
    if is_excluded:
        ranges = [{OPPOSITE[name]: bound} for name, bound in ranges[0].items()]
    return cast(list[Bounds], ranges)


def unused_bounds(account: Account) -> Iterator[range]:
    """As "under 30" is in a table with no such numbers."""
    taken = account.spent | {at for it in account.anchors for at in it.places}
    for slot, value in account.values.items():
        options = _options(account, account.slots[slot])
        taken |= {at for it in options if it.first in scalars(value) for at in _places(account, it)}
    for at, tag in enumerate(account.tags):
        is_open = tag.word.text[0].isdigit() and at not in taken and not tag.is_aside and not tag.is_dropped
        if is_open and not tag.word.spelled and _around(account, range(at, at + 1)).bound:
            yield range(at, at + 1)


def is_bounded(account: Account, at: int) -> bool:
    around = _around(account, range(at, at + 1))
    return around.bound is not None or around.is_approximate


def _around(account: Account, places: range) -> Surroundings:
    return Surroundings(account.request.text, *account.request.span(places), account.language)


def _options(account: Account, slot: Slot) -> list[Option]:
    finder = account.turn.finder
    options = finder.quantities(account.request.text, account.turn.now).options
    return [it for it in options if finder.keys[it.slot] == account.key(slot.name)]


def _places(account: Account, option: Option) -> range:
    return account.request.within(option.expression.start, option.expression.end)


def _is_of_a_label(account: Account, places: range) -> bool:
    """As the "two" is beside a column "cost for two"."""
    pair = " ".join(tag.word.text for tag in account.tags[max(places[0] - 1, 0) : places.stop])
    labels = (f" {fold_text(it.spoken_name, account.language)} " for it in account.slots.values() if it.is_quantity)
    return places[0] > 0 and any(f" {pair} " in it for it in labels)


def _is_of_a_story(account: Account, slot: Slot, places: range) -> bool:
    tag, value = account.tags[places[0]], account.values[slot.name]
    is_odd = tag.is_aside and not isinstance(value, dict) and not account.count({slot.name: value})
    return (tag.is_past or is_odd) and not all(it.is_aside for it in account.tags)


def _is_another_columns_year(account: Account, slot: Slot, value: Value) -> bool:
    """Asked for a mileage, the user may give a year."""
    if isinstance(value, dict) or holds_years(slot) or account.evidence(slot.name) or account.count({slot.name: value}):
        return False
    return any(holds_years(it) and account.count({it.name: value}) for it in account.slots.values())


def _as_said(account: Account, slot: Slot, value: Value, places: range) -> Value:
    """The word lists know which way "no bigger than 8" goes, and that "8 and up" includes 8."""
    held = account.shown.get(slot.name)
    new = [it for it in scalars(value) if it not in scalars(held or DONTCARE)]
    if len(new) == 1 and (bound := _compared(account, slot, places)):
        is_right = as_constraint(value).get(bound) == new[0]
        return value if is_right else revise(held, [Edit(bound, new[0])]) or value
    around = _around(account, places)
    said = around.bound
    is_plain = not account.tags[places[0]].is_refused and (around.is_open_ended or not around.follows("from"))
    if said and is_plain and holds_years(slot) and isinstance(value, int | float) and slot.comparison == "eq":
        return revise(held, [Edit(said, value)]) or value
    if isinstance(value, dict) and len(value) == 1 and said in ("gte", "lte") and said[:2] in value:
        return cast(Value, {said: scalars(value)[0]})
    return value


def _compared(account: Account, slot: Slot, places: range) -> Bound | None:
    """The bound that a comparative puts on an amount: "not bigger than 14", "5 years or older"."""
    request, tags = account.request, account.tags
    attributes = attributes_of(account.turn.schema)[account.domain.name]
    if places[0] > 1 and request.is_after("than", places[0]):
        at = places[0] - 2
        is_upward = attributes.is_upward(tags[at].word.text, slot)
        is_denied = request.is_after("refusing", at) or request.is_plainly_refused(at)
        if is_upward is None or (not is_denied and (tags[at].is_refused or request.is_negated(tags[at].word.start))):
            return None
        return ("lte" if is_upward else "gte") if is_denied else ("gt" if is_upward else "lt")
    for at in range(places.stop + 1, min(places.stop + _MOST_UNIT_WORDS + 2, len(tags))):
        is_last = at + 1 == len(tags) or not request.is_after("than", min(at + 2, len(tags) - 1))
        is_own = all(it.kind != "number" and it.clause == tags[at].clause for it in tags[places.stop : at])
        is_upward = attributes.is_upward(tags[at].word.text, slot)
        if request.is_after("or_beyond", at) and is_upward is not None and is_last and is_own:
            is_plain = not tags[at].is_refused and not _around(account, places).follows("comparison")
            is_plain &= all(it.kind != "content" or it.clause != tags[at].clause for it in tags[at + 1 : at + 2])
            return ("gte" if is_upward else "lte") if is_plain else None
    return None


def bounding_words(account: Account, slot: Slot, places: range) -> range:
    """The words that bound a value in a column of amounts that are held as text, such as "5 years or older"."""
    is_amounts = sum(str(it)[:1].isdigit() for it in slot.values) * 2 > len(slot.values) and not slot.names_row
    around, request = _around(account, places), account.request
    if not (is_amounts and around.bound) or request.is_after("source", places[0]):
        return range(0)
    if around.is_open_ended:
        return range(places[0], min(places.stop + 2, len(account.tags)))
    return range(max(places[0] - 1 - request.is_after("than", places[0]), 0), places.stop)


def _rescaled(account: Account, slot: Slot, value: Value) -> Value:
    """After "under 40k", "make it 55" means 55k, if nothing costs so little as 55."""
    held = [it for it in scalars(account.shown.get(slot.name, DONTCARE)) if isinstance(it, int | float) and it > 0]
    new = [it for it in scalars(value) if isinstance(it, int | float) and it > 0 and it not in held]
    if not slot.range or not held or len(new) != 1 or new[0] >= slot.range[0] or holds_years(slot):
        return value
    scale = 10 ** round(math.log10(max(held) / new[0]))
    if scale < _LEAST_SCALE:
        return value
    meant: int = round(new[0] * scale)
    if not isinstance(value, dict):
        return meant
    return cast(Value, {name: meant if part == new[0] else part for name, part in value.items()})


def _as_year(account: Account, slot: Slot, value: Value, places: range) -> Value:
    """A year with no word of comparison is that year, which the tracker may take for a limit as it would a price."""
    parts = as_constraint(value)
    if not holds_years(slot) or slot.name in account.shown or len(parts) != 1 or not parts.keys() <= OPPOSITE.keys():
        return value
    others = account.in_clause(range(len(account.tags)), places) - set(places)
    known = {at for it in account.mentions for at in it.places} | account.nouns | account.naming[slot.name]
    refusals = {at for span in account.request.spans("refusing") for at in account.request.within(*span)}
    is_plain = all(account.tags[at].kind == "function" or at in known or at in refusals for at in others - {0})
    if not is_plain or len(places) > 1 or _around(account, places).bound or "+" in account.request.text:
        return value
    (year,) = scalars(value)
    return {"none_of": [year]} if account.tags[places[0]].is_refused else year
