"""Answers about many rows at once: a column's values, their average, and comparisons."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from slotwise.dialogue import Intent, Row, Scalar, Slot, Subject
from slotwise.policy.nlg import TemplateNLG, is_named
from slotwise.policy.results import Results
from slotwise.policy.search import position_of
from slotwise.policy.showing import entries

_VALUES_NAMED = 10
_DETAILS_COMPARED = 5


class _Side(NamedTuple):
    name: str
    phrase: str
    position: float | None
    """Where it lies on the column's scale."""


def values(nlg: TemplateNLG, results: Results, slot: Slot) -> list[str]:
    """The choice that there is. Neither the column's own constraint narrows it, nor a row that was named earlier."""
    dropped = {slot.name, results.naming} - results.news.keys()
    scope = {name: value for name, value in results.constraints.items() if name not in dropped}
    domain = results.domain
    tally, search = results.database.tally(domain.name, scope, slot.name), nlg.many(domain, scope)
    among = nlg.word("among").format(search) if scope or len(results.database.schema.domains) > 1 else ""
    fields = {"among": among, "slot": slot.spoken_name, "slots": nlg.plural(slot)}
    if not tally:
        return [nlg.say("no_values", search=search, slot=slot.spoken_name)]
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
    return [nlg.say(message, found=found, slot=label, be=nlg.be(label), value=nlg.value(slot, _rounded(value, slot)))]


def comparison(nlg: TemplateNLG, results: Results, intent: Intent, slot: Slot | None) -> list[str]:
    """Each side's value, and which wins. Without a column, the sides' first rows are set side by side."""
    database, table = results.database, results.domain.name
    if slot is None:
        rows = [row for it in intent.subjects for row in database.rows(table, it.constraints, limit=1)]
        listed = entries(nlg, results, rows, _DETAILS_COMPARED)
        return [nlg.say("compared", rows=listed) if len(rows) > 1 else nlg.say("answer_plainly", facts=listed)]
    sides = [_side(nlg, results, subject, slot) for subject in intent.subjects]
    sentences = [
        nlg.say("sides", slot=slot.spoken_name, be=nlg.be(slot.spoken_name), values=nlg.both(it.phrase for it in sides))
    ]
    positions = [it.position for it in sides if it.position is not None]
    if intent.descending is None or len(positions) < max(len(sides), 2):
        return sentences
    best = max(positions) if intent.descending else min(positions)
    winners = [side.name for side in sides if side.position == best]
    if len(winners) == len(sides):
        return [*sentences, nlg.say("level")]
    messages = ("lower", "higher") if slot.type == "number" and not nlg.is_year(slot) else ("earlier", "later")
    return [*sentences, nlg.say(messages[intent.descending], row=nlg.both(winners))]


def _side(nlg: TemplateNLG, results: Results, subject: Subject, slot: Slot) -> _Side:
    """Where it is several rows with several numbers, their average stands for it."""
    database, table = results.database, results.domain.name
    name = _name(nlg, results, subject, database.rows(table, subject.constraints, limit=2))
    tally = database.tally(table, subject.constraints, slot.name)
    if slot.type == "number" and len(tally) > 1:
        mean = _total(tally) / sum(tally.values())
        low, high, value = (nlg.value(slot, it) for it in (min(tally), max(tally), _rounded(mean, slot)))
        return _Side(name, nlg.word("side_average").format(row=name, value=value, low=low, high=high), mean)
    held = nlg.word("between_items").join(nlg.value(slot, it) for it in [*tally][:_VALUES_NAMED])
    position = position_of(slot, *tally) if slot.is_quantity and len(tally) == 1 else None
    return _Side(name, nlg.word("side").format(row=name, value=held or nlg.word("not_listed")), position)


def _name(nlg: TemplateNLG, results: Results, subject: Subject, rows: list[Row]) -> str:
    """Rows that all have one name go by it."""
    database, domain, constraints = results.database, results.domain, subject.constraints
    naming = next((slot.name for slot in domain.slots if slot.names_row), None)
    is_one = len(rows) == 1 or (naming and len(database.tally(domain.name, constraints, naming)) == 1)
    if is_one and is_named(domain, rows[0]):
        return nlg.name(domain, rows[0])
    return nlg.word("quoted").format(subject.words) if len(rows) == 1 else nlg.many(domain, constraints)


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
