"""Answers about many rows at once: a column's values, their average, and comparisons."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from slotwise.dialogue import Intent, Row, Scalar, Slot, Subject, Value
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.results import Results
from slotwise.policy.search import position_of
from slotwise.policy.showing import entries

_VALUES_NAMED = 10
_DETAILS_COMPARED = 5


class _Side(NamedTuple):
    name: str
    sentence: str
    position: float | None
    """Where it lies on the column's scale."""


def values(nlg: TemplateNLG, results: Results, slot: Slot) -> list[str]:
    """The choice that there is. Neither the column's own constraint narrows it, nor a row that was named earlier."""
    dropped = {slot.name, results.naming} - results.news.keys()
    scope = {name: value for name, value in results.constraints.items() if name not in dropped}
    domain = results.domain
    tally, search = results.database.tally(domain.name, scope, slot.name), nlg.many(domain, scope)
    fields = {"search": search, "slot": slot.spoken_name, "slots": nlg.plural(slot)}
    if not tally:
        return [nlg.say("no_values", **fields)]
    if slot.type == "boolean":
        some, others = (nlg.counted(tally.get(it, 0), domain, {**scope, slot.name: it}) for it in (True, False))
        return [nlg.say("truth_counts", some=some, others=others)]
    if len(tally) == 1:
        return [nlg.say("only_value", values=nlg.value(slot, *tally), **fields)]
    if slot.is_quantity and (len(tally) > _VALUES_NAMED or slot.role == "price"):
        return [nlg.say("value_range", low=nlg.value(slot, min(tally)), high=nlg.value(slot, max(tally)), **fields)]
    if len(tally) <= _VALUES_NAMED:
        named = (nlg.value(slot, it) for it in (sorted(tally) if slot.is_quantity else tally))
        return [nlg.say("all_values", values=nlg.both(named), **fields)]
    commonest = [*tally.items()][:_VALUES_NAMED]
    named = (nlg.word("tallied").format(value=nlg.value(slot, it), count=nlg.count(rows)) for it, rows in commonest)
    return [nlg.say("commonest_values", count=nlg.count(len(tally)), values=nlg.both(named), **fields)]


def aggregate(nlg: TemplateNLG, results: Results, slot: Slot, name: str) -> list[str]:
    """The average, median or total over the matching rows that have a number there."""
    domain, constraints = results.domain, results.constraints
    tally = results.database.tally(domain.name, constraints, slot.name)
    if not tally:
        return [nlg.say("no_values", slot=slot.spoken_name, search=nlg.many(domain, constraints))]
    rows = sum(tally.values())
    value = _median(tally) if name == "median" else _total(tally) / (rows if name == "average" else 1)
    label = nlg.without_average(slot)
    found, message = nlg.counted(rows, domain, constraints), "sum" if name == "total" else name
    return [nlg.say(message, found=found, slot=label, value=nlg.value(slot, _rounded(value, slot)))]


def comparison(nlg: TemplateNLG, results: Results, intent: Intent, slot: Slot | None) -> list[str]:
    """Each side's value, and which wins. Without a column, the sides' first rows are set side by side."""
    database, table = results.database, results.domain.name
    if slot is None:
        rows = [row for it in intent.subjects for row in database.rows(table, it.constraints, limit=1)]
        return [nlg.say("compared", rows=entries(nlg, results, rows, _DETAILS_COMPARED))]
    sides = [_side(nlg, results, subject, slot) for subject in intent.subjects]
    sentences, positions = [it.sentence for it in sides], [it.position for it in sides if it.position is not None]
    if intent.descending is None or len(positions) < len(sides):
        return sentences
    best = max(positions) if intent.descending else min(positions)
    winners = [side.name for side in sides if side.position == best]
    if len(winners) == len(sides):
        return [*sentences, nlg.say("level", slot=slot.spoken_name)]
    message = (("lower", "higher") if len(sides) == 2 else ("lowest", "highest"))[intent.descending]
    return [*sentences, nlg.say(message, row=nlg.either(winners), slot=slot.spoken_name)]


def _side(nlg: TemplateNLG, results: Results, subject: Subject, slot: Slot) -> _Side:
    database, domain = results.database, results.domain
    rows, tally = database.rows(domain.name, subject.constraints, limit=2), {}
    if slot.is_quantity:
        tally = database.tally(domain.name, subject.constraints, slot.name)
    name = _name(nlg, results, subject.constraints, rows)
    if len(rows) == 1 or len(tally) == 1:
        row: Row = {slot.name: next(iter(tally))} if tally else rows[0]
        position = position_of(slot, *tally) if tally else None
        return _Side(name, nlg.say("side", row=name, facts=nlg.facts(row, [slot])), position)
    if not tally or slot.type != "number":
        held = [*database.tally(domain.name, subject.constraints, slot.name)][:_VALUES_NAMED]
        fields = {"search": name, "slot": slot.spoken_name, "slots": nlg.plural(slot)}
        named = nlg.both(nlg.value(slot, it) for it in held)
        return _Side(name, nlg.say("all_values" if held else "no_values", values=named, **fields), None)
    count = sum(tally.values())
    mean = _total(tally) / count
    low, high, value = (nlg.value(slot, it) for it in (min(tally), max(tally), _rounded(mean, slot)))
    fields = {"slot": nlg.without_average(slot), "value": value, "count": nlg.count(count), "low": low, "high": high}
    return _Side(name, nlg.say("side_average", row=name, **fields), mean)


def _name(nlg: TemplateNLG, results: Results, constraints: Mapping[str, Value], rows: list[Row]) -> str:
    """Rows that all have one name go by it."""
    database, domain = results.database, results.domain
    naming = next((slot.name for slot in domain.slots if slot.names_row), None)
    is_one = len(rows) == 1 or (naming and len(database.tally(domain.name, constraints, naming)) == 1)
    return nlg.name(domain, rows[0]) if is_one and naming else nlg.many(domain, constraints)


def _total(tally: Mapping[Scalar, int]) -> float:
    return sum(float(value) * rows for value, rows in tally.items())


def _median(tally: Mapping[Scalar, int]) -> float:
    ordered, rows = sorted(tally), sum(tally.values())
    reached = list(zip(ordered, accumulate(tally[it] for it in ordered), strict=True))
    return sum(float(next(it for it, upto in reached if upto > at)) for at in ((rows - 1) // 2, rows // 2)) / 2


def _rounded(value: float, slot: Slot) -> float:
    """To two decimals, or to three digits if it is small. From a thousand up, only money has a fraction."""
    if abs(value) < 1:
        return float(f"{value:.3g}")
    return round(value, 2 if abs(value) < 1000 or slot.role == "price" else 0)
