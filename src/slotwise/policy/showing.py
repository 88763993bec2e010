"""Showing rows: a few side by side, one in a sentence, or one in full."""

from collections.abc import Sequence

from slotwise.dialogue import DONTCARE, Domain, Row, Scalar, Slot
from slotwise.language.attributes import attributes_of
from slotwise.policy.nlg import TemplateNLG, is_stray, is_worth_saying
from slotwise.policy.results import Results
from slotwise.tables.index import tokens_of

_DETAILS = 3
_ALL_DETAILS = 12
_LONGEST_BRIEF, _LONGEST_PROSE = 60, 300  # Characters.


def entries(nlg: TemplateNLG, results: Results, rows: Sequence[Row], most: int = _DETAILS) -> str:
    """The rows' names, each with the cells that tell it from the others."""
    slots = [slot for slot in _by_interest(results) if any(_is_told(slot, row) for row in rows)]
    slots = [it for it in slots if all(len(str(row[it.name])) <= _LONGEST_BRIEF or it.multiple for row in rows)]
    notable = attributes_of(results.database.schema)[results.domain.name].notable
    differing = [slot for slot in slots if len({row[slot.name] for row in rows}) > 1]
    slots = [slot for slot in slots if not _repeats_name(results.domain, slot, rows)]
    # The price and what they are sorted by are worth saying even where they are alike.
    telling = [it for it in slots if it in differing or it.role == "price" or it == results.sorted_by or len(rows) == 1]
    telling = telling or [it for it in slots if it.name in notable and it.name not in results.constraints][:1]
    # A column that nobody chooses by does not make up the number.
    details = [it for at, it in enumerate(telling[:most]) if at < most - 1 or it.type != "number" or it.name in notable]

    def distinct(details: list[Slot]) -> int:
        return len({nlg.entry(results.domain, row, details) for row in rows})

    for slot in differing if distinct(details) < len(rows) else ():
        if len(details) <= most and distinct([*details, slot]) > distinct(details):
            details.append(slot)
    return nlg.both(nlg.entry(results.domain, row, details) for row in rows)


def description(nlg: TemplateNLG, results: Results, row: Row) -> list[str]:
    """A sentence with the few cells that the user has neither given nor asked for."""
    details = [
        slot.name
        for slot in _by_interest(results)
        if _is_told(slot, row)
        and slot not in results.requested
        and not _is_longer_name(results.domain, slot, row)
        and row[slot.name] != results.constraints.get(slot.name)
    ]
    return [nlg.say("describe", thing=nlg.row(results.domain, row, details[:_DETAILS]))] if details else []


def in_full(nlg: TemplateNLG, results: Results, row: Row) -> list[str]:
    """All that is worth knowing of a row, and then its description, if the table has one."""
    slots = dict.fromkeys(it.name for it in (*results.requested, *_by_interest(results), *results.domain.slots))
    told = [it for it in map(results.slots.__getitem__, slots) if row[it.name] is not None and not it.names_row]
    told = [slot for slot in told if slot.is_described or slot in results.requested]
    told.sort(key=lambda slot: row[slot.name] is False and slot not in results.requested)
    details = [
        (slot.spoken_name, nlg.cell(slot, cell))
        for slot in told
        if (cell := row[slot.name]) is not None and slot.role != "prose" and len(str(cell)) <= _LONGEST_PROSE
    ]
    name = nlg.name(results.domain, row)
    picked = nlg.say("picked", row=name)
    listed = nlg.say("about_row", row=name, details=nlg.summary(details[:_ALL_DETAILS])) if details else picked
    prose = [nlg.excerpt(slot, str(row[slot.name]), _LONGEST_PROSE) for slot in told if slot.role == "prose"]
    return [nlg.aside(listed, nlg.reply([picked, *description(nlg, results, row)])), *map(nlg.aside, prose[:1])]


def _by_interest(results: Results) -> list[Slot]:
    """What the user sorted or bounded by, then the price, and then what customers choose by."""
    notable = attributes_of(results.database.schema)[results.domain.name].notable

    def rank(slot: Slot) -> tuple[bool, bool, bool, int, bool]:
        is_open = results.constraints.get(slot.name, DONTCARE) == DONTCARE
        # Of a timetable, the times matter most.
        place = -1 if slot.type == "time" else notable.index(slot.name) if slot.name in notable else len(notable)
        return slot != results.sorted_by, is_open or slot.multiple, slot.role != "price", place, slot.type != "string"

    slots = (it for it in results.domain.slots if it.is_described and it.role != "prose" and not it.names_row)
    return sorted((it for it in slots if it.informable or it.role == "price" or it == results.sorted_by), key=rank)


def _repeats_name(domain: Domain, slot: Slot, rows: Sequence[Row]) -> bool:
    """As a brand within each product's name does, or a second title that adds the series."""
    is_within = all(_words(row[slot.name]) in _name(domain, row) for row in rows if row[slot.name] is not None)
    return slot.type == "string" and (
        is_within or sum(_is_longer_name(domain, slot, row) for row in rows) > len(rows) / 2
    )


def _is_longer_name(domain: Domain, slot: Slot, row: Row) -> bool:
    name = _name(domain, row)
    return bool(name.strip()) and slot.type == "string" and not slot.multiple and name in _words(row[slot.name])


def _name(domain: Domain, row: Row) -> str:
    return _words(next((row[slot.name] for slot in domain.slots if slot.names_row), None))


def _words(cell: Scalar | None) -> str:
    return f" {' '.join(tokens_of(str(cell or '')))} "


def _is_told(slot: Slot, row: Row) -> bool:
    return is_worth_saying(cell := row[slot.name]) and not is_stray(slot, cell)
