"""A first `domain.toml` for some table files: what was inferred, written out with comments, to edit.

It holds no cell, since a column may yet be hidden.
"""

import json
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from slotwise.dialogue import Slot
from slotwise.domains.decisions import use_of
from slotwise.errors import SlotwiseError
from slotwise.files import atomically, refuse_existing
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables import Table, TableSettings, Unit, read_table
from slotwise.tables.columns import Column
from slotwise.tables.headers import unit_within
from slotwise.tables.readers import SeveralTablesError

_TEMPLATE = Path(__file__).with_name("starting.txt")


class Source(NamedTuple):
    path: Path
    settings: TableSettings
    table: Table

    def unread(self) -> Iterator[str]:
        """Each cell that is filled in and cannot be searched, by its place in the file."""
        place = f"{self.path}, sheet {self.settings.sheet!r}" if self.settings.sheet else self.path
        cells = ((at, column, text) for column in self.table.columns for at, text in column.unread.items())
        for at, column, text in sorted(cells, key=lambda cell: cell[0]):
            fate = "is taken for a blank" if column.cells[at] is None else f"is no {column.type}: shown, never matched"
            yield f"{place}, row {self.table.numbers[at]}, column {column.header!r}: {text!r} {fate}"


def start_domain(
    paths: Sequence[Path], out: Path, settings: TableSettings, language: str | None = None
) -> list[Source]:
    """Write `out`, which must be new. A file with several sheets gives a table for each.

    Without a `language`, the domain has that of its first table.
    """
    refuse_existing(out)
    sources: dict[str, Source] = {}
    for source in _all_sources(paths, settings, language):
        if (first := sources.setdefault(source.table.name, source)) is not source:
            raise SlotwiseError(f"{first.path} and {source.path} would both be {source.table.name!r}. Rename one.")
    first_name = next(iter(sources))
    text = Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        name=_value("-".join([*re.findall(r"\w+", first_name[:40]), secrets.token_hex(3)])),
        tables="\n".join(line for source in sources.values() for line in _table(source, out.parent)),
        table=_value(first_name),
        language=_value(sources[first_name].table.language),
    )
    with atomically(out) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return list(sources.values())


def _all_sources(paths: Sequence[Path], settings: TableSettings, language: str | None) -> Iterator[Source]:
    for path in paths:
        try:
            yield Source(path, settings, table := read_table(path, settings, language=language))
            language = table.language
        except SeveralTablesError as several:
            for each in (settings.model_copy(update={"sheet": name}) for name in several.names):
                yield Source(path, each, table := read_table(path, each, name=each.sheet, language=language))
                language = table.language


def _table(source: Source, folder: Path) -> Iterator[str]:
    path, settings, table = source
    domain, heading = table.domain, f"tables.{_key(table.name)}"
    given = {
        "file": Path(os.path.relpath(path, folder)).as_posix(),
        **settings.model_dump(include={"sheet", "dates", "decimal"}),
        "label": domain.label,
        "named_by": next((slot.name for slot in domain.slots if slot.names_row), ""),
        "price": domain.price and domain.price.name,
        "key": list(domain.key),
        "variants": table.findings.has_variants,
    }
    yield f"[{heading}]"
    yield from (f"{key} = {_value(value)}" for key, value in given.items() if value)
    yield 'description = ""  # What the table is for.'
    yield f"synonyms = {_value(domain.synonyms)}  # What else people call a row."
    yield 'other_columns = "hidden"  # A column that is added to the file stays private until it is listed here.'
    for slot, column in zip(domain.slots, table.columns, strict=True):
        yield from ["", f"[{heading}.columns.{_key(slot.name)}]", *_column(slot, column, table)]
    yield ""


def _column(slot: Slot, column: Column, table: Table) -> Iterator[str]:
    yield f"type = {_value('list' if slot.multiple else slot.type)}"
    yield f"use = {_value(use_of(slot))}"
    yield f"label = {_value(slot.label)}"
    if slot.informable:
        yield f"description = {_value(slot.description)}"
    given = {"joins": column.joins, "blank": table.findings.blanks.get(slot.name)}
    yield from (f"{key} = {_value(value)}" for key, value in given.items() if value)
    if slot.type == "number":
        # A unit among a header's words is a guess, which is made only where no type is declared.
        is_guess = column.unit.name and unit_within(slot.name, load_phrasebook(table.language, "tables"))[1].name
        yield f"{'' if is_guess or slot.unit != column.unit else '# '}unit = {_value(Unit(*slot.unit).name)}"
    elif slot.type == "string" and slot.values and not slot.names_row:
        yield "synonyms = {}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    """JSON's strings and lists of them are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
