"""What the simulated user knows of a database: its tables, their columns, and words for both."""

from dataclasses import dataclass
from random import Random

from slotwise.dialogue import Database, Domain, Row, Scalar, Slot
from slotwise.errors import unknown
from slotwise.policy.nlg import is_stray
from slotwise.simulation.made_up import MadeUpDatabase
from slotwise.simulation.phrases import Phrasebook, Phraser, literal
from slotwise.simulation.specs import ColumnSpec, Subject, TableWording, common, common_columns
from slotwise.tables import Unit
from slotwise.tables.cells import fold
from slotwise.tables.lists import finest_items_of, items_of

_SAMPLE_ROWS = 500
_YEARS = range(1800, 2101)


@dataclass(frozen=True, eq=False)
class Column:
    key: str
    place: int
    """Among the schema's slots."""
    slot: Slot
    words: ColumnSpec
    kind: str
    """The slot's type, or "year"."""
    values: list[Scalar]
    """Those that the sampled rows hold, in order."""
    shared: frozenset[str]
    """In lower case, the values that the table's other columns hold."""
    alone: bool
    """No other searched column of the table is of this kind and has this unit."""

    def spelling(self, value: Scalar) -> str:
        """The value as the column's spec writes it."""
        return next((it for it in self.words.values if it.lower() == str(value).lower()), str(value))


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    words: Subject
    rows: list[Row]
    naming: Column | None
    """The column that names rows, if a state can hold it."""
    searched: list[Column]
    requestable: list[Column]
    columns: dict[str, Column]
    """All of them, by `domain.slot`."""


def read_topics(database: Database, book: Phrasebook) -> list[Topic]:
    names = [domain.name for domain in database.schema.domains]
    for name in book.tables.keys() - names:
        raise unknown("table", name, names, "the phrasebook")
    return [_topic(database, domain, Phraser(book, Random(0))) for domain in database.schema.domains]


def _topic(database: Database, domain: Domain, phraser: Phraser) -> Topic:
    rows = _sampled_rows(database, domain, phraser.rng)
    subject = Subject(nouns="|".join(map(literal, (domain.spoken_name, *domain.synonyms))))
    if isinstance(database, MadeUpDatabase):
        subject = database.wordings[domain.name]
    given = phraser.book.tables.get(domain.name, TableWording())
    subject = subject.model_copy(update=given.model_dump(include={"nouns", "needs"}, exclude_defaults=True))
    for name in given.columns.keys() - {slot.name for slot in domain.slots}:
        raise unknown("column", name, (slot.name for slot in domain.slots), f"the phrasebook's table {domain.name}")
    places = {key: place for place, key in enumerate(database.schema.slots)}
    cells = {slot.name: _cells(slot, rows) for slot in domain.slots}
    words, measures = {}, {}
    for slot in domain.slots:
        unit = Unit(*slot.unit)
        borrowed = subject.columns.get(slot.name) or _guess_words(slot, unit, phraser)
        words[slot.name] = _reworded(slot, borrowed, own) if (own := given.columns.get(slot.name)) else borrowed
        is_year = slot.type == "number" and not unit.name and all(cell in _YEARS for cell in cells[slot.name])
        measures[slot.name] = ("year" if is_year else slot.type, words[slot.name].unit)
    columns = []
    for slot in domain.slots:
        key, measure = f"{domain.name}.{slot.name}", measures[slot.name]
        others = [other.name for other in domain.slots if other is not slot and other.informable]
        shared = frozenset(str(cell).lower() for other in others for cell in cells[other])
        alone = all(measures[other] != measure for other in others)
        columns.append(Column(key, places[key], slot, words[slot.name], measure[0], cells[slot.name], shared, alone))
    informable = [column for column in columns if column.slot.informable and column.values]
    return Topic(
        domain.name,
        subject,
        rows,
        naming=next((column for column in informable if column.slot.names_row), None),
        searched=[column for column in informable if not column.slot.names_row],
        requestable=[column for column in columns if column.slot.requestable and not column.slot.names_row],
        columns={column.key: column for column in columns},
    )


def _sampled_rows(database: Database, domain: Domain, rng: Random) -> list[Row]:
    """A user asks for one of the values that a cell lists, so each such cell keeps only one."""
    rows = database.rows(domain.name, {}, limit=_SAMPLE_ROWS)
    for slot in (slot for slot in domain.slots if slot.multiple):
        for row in (row for row in rows if row[slot.name]):
            listed = {fold(item) for split in (items_of, finest_items_of) for item in split(row[slot.name] or "")}
            row[slot.name] = rng.choice([it for it in slot.values if fold(str(it)) in listed] or [""])
    return rows


def _cells(slot: Slot, rows: list[Row]) -> list[Scalar]:
    return sorted({cell for row in rows if (cell := row[slot.name]) is not None and not is_stray(slot, cell)})


def _reworded(slot: Slot, borrowed: ColumnSpec, own: ColumnSpec) -> ColumnSpec:
    """Wording borrowed by the column's name gives way whole, but a unit or a feature is the schema's own."""
    kept = ["names", "unit", "feature", *(["before"] if slot.type == "boolean" else [])]
    return own.model_copy(update={name: getattr(own, name) or getattr(borrowed, name) for name in kept})


def _guess_words(slot: Slot, unit: Unit, phraser: Phraser) -> ColumnSpec:
    """Words from the schema alone. A column borrows the wording of a common one that has its name."""
    name = literal(slot.spoken_name)
    known = [(it, it.names.split("|")) for it in phraser.book.columns]
    known = known or [(it, it.names.split("|")[:2]) for it in common_columns().values()]
    alike = (it for it, names in known if it.slot_type == slot.type and {name, slot.name.lower()}.intersection(names))
    words = next(alike, ColumnSpec())
    if words.names and phraser.book.columns and not unit.prefix and unit.name in words.unit:
        return words
    guessed: dict[str, object] = {"names": name}
    if slot.type == "boolean" and not words.names:
        name = phraser.rewrite("no_flag", name)
        guessed = {"names": name, "before" if phraser.book.patterns["adjective"].search(name) else "feature": name}
    elif unit.name:
        money = next((it["money"] for it in common()["currencies"] if it["symbol"] == unit.name), "")
        guessed["unit"] = money or f"{literal(unit.prefix)}{{n}}{literal(unit.suffix)}"
    elif slot.type == "number" and phraser.book.patterns["counted"].search(name):
        guessed |= {"unit": f"{{n}} {name}", "after": words.after or phraser.book.rules["number.counted"][0][0]}
    elif slot.type == "number":
        # The borrowed unit may not be this table's.
        guessed["unit"] = ""
    return words.model_copy(update=guessed)
