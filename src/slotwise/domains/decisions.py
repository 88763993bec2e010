"""What was inferred about a table, and what was only a guess, in lines for its owner to read."""

from collections.abc import Iterable, Iterator

from slotwise.dialogue import Slot
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables import Table
from slotwise.tables.headers import suggests
from slotwise.tables.lists import finest_items_of

_USES = {"searched": "searched", "keywords": "searched by their words", "shown": "shown", "ignored": "ignored"}
_SAMPLE = 200


def use_of(slot: Slot) -> str:
    """Return a column's `use`, as a domain file gives it."""
    if slot.informable or slot.keywords:
        return "searched" if slot.informable else "keywords"
    return "shown" if slot.requestable else "ignored"


def decisions(table: Table) -> Iterator[str]:
    """Yield what was decided."""
    domain, findings = table.domain, table.findings
    yield f"a row is: {domain.label}"
    groups = {
        "named by": [slot.name for slot in domain.slots if slot.names_row],
        "price": findings.prices[:1],
        **{title: [slot.name for slot in domain.slots if use_of(slot) == use] for use, title in _USES.items()},
        "lists": [slot.name for slot in domain.slots if slot.multiple],
        "HTML, shown as text": findings.html,
    }
    yield from (f"{title}: {', '.join(headers)}" for title, headers in groups.items() if headers)
    for column in table.columns:
        if repeating := [copy for copy, original in findings.copies.items() if original == column.header]:
            title = (
                f"joined in the list {column.header}" if column.joins else f"ignored, since {column.header} is there"
            )
            yield f"{title}: {', '.join(repeating)}"
    if findings.has_variants:
        yield "a row without a name is a variant of the product above it"
    if findings.picture_rows:
        yield f"rows left out, since they only add a picture: {findings.picture_rows:,}"


def doubts(table: Table) -> Iterator[str]:
    """Yield each guess that had little to go by, with the key that settles it."""
    domain, findings, vocabulary = table.domain, table.findings, load_phrasebook(table.language, "tables")
    if findings.noun_from != "file":
        yield f"the file's name does not say what a row is, so replies say {domain.label!r}. Check `label`."
    naming = next((slot.name for slot in domain.slots if slot.names_row), None)
    if naming is None:
        yield "no column seems to name the rows. If one does, give it as `named_by`."
    elif not suggests(naming, vocabulary, "name"):
        yield f"no plain header says which column names the rows, so {naming!r} does. Check `named_by`."
    if others := findings.prices[1:]:
        yield f"the price is taken to be {findings.prices[0]!r}, and not {_quoted(others)}. Check `price`."
    for mark in sorted({mark for marks in findings.blanks.values() for mark in marks}):
        headers = (header for header, marks in findings.blanks.items() if mark in marks)
        yield f"{mark!r} is taken for a blank in {_quoted(headers)}. If it is a value, remove `blank`."
    for column, slot in zip(table.columns, domain.slots, strict=True):
        if slot.informable and slot.type == "string" and not slot.multiple and not slot.names_row:
            sample = column.distinct[:_SAMPLE]
            if sum(len(finest_items_of(cell)) > 1 for cell in sample) > len(sample) / 5:
                yield f'each cell of {slot.name!r} is taken for one value. If it lists several, set type = "list".'


def _quoted(headers: Iterable[str]) -> str:
    return ", ".join(map(repr, headers))
