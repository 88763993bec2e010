"""For the systems that reply: the rows that they speak of, and filling a delexicalised reply from those rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from slotwise.corpora import CHOICE, PLACEHOLDER
from slotwise.dialogue import DONTCARE, Database, Dialogue, Response, Row, Scalar, Schema, Situation, Slot, State, Value
from slotwise.errors import SlotwiseError
from slotwise.policy.nlg import TemplateNLG
from slotwise.systems.saved import TABLES, Tables, read_tables
from slotwise.systems.shared.base import TrainingData
from slotwise.tables import rows_database


def with_databases(data: TrainingData) -> Iterator[tuple[Dialogue, Database]]:
    """Yield each dialogue with the rows that it searches: its own if it has any, as in evaluation."""
    shared = rows_database(data.schema, data.tables)
    for dialogue in data.dialogues:
        yield dialogue, shared if dialogue.tables is None else rows_database(data.schema, dialogue.tables)


def schema_and_tables(datasets: Sequence[TrainingData], start: Path | None) -> tuple[Schema, Tables]:
    """Return a model's schema and rows. It keeps those of the model in `start` only if training brings none."""
    if start and not datasets:
        return read_tables(start)
    tables = tables_of(datasets[0])
    if start and not tables and (start / TABLES).is_file():
        _, tables = read_tables(start)
    return datasets[0].schema, tables


def tables_of(data: TrainingData) -> Tables:
    """Return each domain's rows. Where each dialogue has its own, the first ones stand for them."""
    given = (pair for dialogue in data.dialogues[::-1] for pair in (dialogue.tables or {}).items())
    return {domain: rows for domain, rows in given if rows} | dict(data.tables)


def refuse_without_responses(datasets: Sequence[TrainingData], remedy: str) -> None:
    labels = (each for data in datasets for dialogue in data.dialogues for each in dialogue.labels)
    if datasets and not any(each.response for each in labels):
        raise SlotwiseError(f"No training turn has a `response` to learn from. Add them, or {remedy}.")


_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_ROWS_READ = 50


class _UnfillableError(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


def matches(database: Database, domain: str | None, state: State) -> int | None:
    """Return how many of the domain's rows match the state, or None if it has no table."""
    if domain is None or not database.rows(domain, {}, limit=1):
        return None
    return database.count(domain, state.get(domain, {}))


def fill(template: str, domain: str | None, situation: Situation, found: int | None = None) -> Response:
    """Return `template` with its placeholders filled from the matching rows, or an apology where they cannot be.

    If it needs what no table holds, such as a booking's reference, the whole reply gives way: the rest would speak of a
    booking that was never made. The memory holds the row last spoken of in each domain. `found` is the `matches`
    of the belief's domain, where the caller has counted them.
    """
    _, belief, database, memory = situation
    say = TemplateNLG(database.schema.language).say
    known = {each.name: each for each in database.schema.domains}
    if domain is None or domain not in known:
        is_whole = template and not re.search(r"[\[\]]", template)
        return Response(tidied(template) if is_whole else say("unfilled"), memory, template=template)
    constraints = belief.state.get(domain, {})
    rows = sorted(database.rows(domain, constraints, limit=_ROWS_READ), key=lambda row: row != memory.get(domain))
    columns = [name for row in database.rows(domain, {}, limit=1) for name in row]
    # Booking details may be said back from the state. What a table could tell must come from a row.
    said_back = {name: value for name, value in constraints.items() if name not in columns}
    if found is None or domain != belief.domain:
        found = database.count(domain, constraints) if columns else None
    filler = _Filler(known[domain].slots, rows, said_back, found)

    sentences, lacking = [], []
    for sentence in _SENTENCE_END.split(template):
        try:
            sentences.append(filler.fill(sentence))
        except _UnfillableError as error:
            lacking.append(filler.slots.get(error.name))
    if beyond := [slot for slot in lacking if slot and slot.name not in columns and not slot.informable]:
        sentences = [say("unfilled_no_column", slot=beyond[0].spoken_name)]
    elif lacking and columns and not rows:
        sentences = [say("unfilled_no_rows")]
    elif blank := [slot for slot in lacking if slot and slot.name in columns and rows[0].get(slot.name) is None]:
        sentences.append(say("unfilled_blank", slot=blank[0].spoken_name))
    kept = memory | {domain: filler.spoken_of[0]} if filler.spoken_of else memory
    return Response(" ".join(filter(None, sentences)) or say("unfilled"), kept, domain, template=template)


class _Filler:
    """Facts come from one row until a sentence repeats a placeholder, as in "[name] or [name]": then from another."""

    def __init__(
        self, slots: Sequence[Slot], rows: list[Row], constraints: Mapping[str, Value], count: int | None
    ) -> None:
        self.slots = {slot.name.lower(): slot for slot in slots}
        self.spoken_of: list[Row] = []
        self._rows, self._constraints, self._count = rows, constraints, count

    def fill(self, sentence: str) -> str:
        if re.search(r"[\[\]]", PLACEHOLDER.sub("", sentence)):
            raise _UnfillableError("")
        parts = PLACEHOLDER.split(tidied(sentence))
        names = parts[1::2]
        rows, used = self._rows, []
        said: dict[str, list[Scalar | None]] = {}
        of_this_row: set[str] = set()
        values = []
        for name in names:
            slot = self.slots.get(name)
            if slot and rows and slot.name in rows[0]:
                if name in of_this_row:
                    rows, of_this_row = [row for row in rows if row[slot.name] not in said[name]], set()
                if not rows or (cell := rows[0][slot.name]) is None:
                    raise _UnfillableError(name)
                of_this_row.add(name)
                said.setdefault(name, []).append(cell)
                used.append(rows[0])
                values.append(_shown(cell))
            else:
                values.append(self._without_a_row(name, names.count(name)))
        self.spoken_of += used
        parts[1::2] = values
        # A sentence that starts with "iPhone" keeps its small letter.
        return re.sub(r"^[a-z]+\b", lambda word: word[0].capitalize(), "".join(parts))

    def _without_a_row(self, name: str, times: int) -> str:
        slot = self.slots.get(name)
        value = self._constraints.get(slot.name) if slot else None
        if times == 1 and name == CHOICE and slot is None and self._count is not None:
            return str(self._count)
        if times > 1 or slot is None or value is None or value == DONTCARE or isinstance(value, dict):
            raise _UnfillableError(name)
        return _shown(value)


def _shown(value: Scalar) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def tidied(template: str) -> str:
    """Return a model's text with capitals, and without spaces before punctuation."""
    text = re.sub(r" ([.,?!;:]|'\w)", r"\1", template)
    return re.sub(r"(?:^|(?<=[.?!] ))\w|\bi\b", lambda letter: letter[0].upper(), text)
