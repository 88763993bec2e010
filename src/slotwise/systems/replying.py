"""What the learners of systems that reply have in common: the rows that they speak of."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from slotwise.dialogue import Database, Dialogue, Schema
from slotwise.errors import SlotwiseError
from slotwise.systems.learning import Material
from slotwise.systems.saved import TABLES, Tables, read_tables
from slotwise.tables import rows_database


def with_databases(material: Material) -> Iterator[tuple[Dialogue, Database]]:
    """Each dialogue with the rows that it searches: its own if it has any, as in evaluation."""
    shared = rows_database(material.schema, material.tables)
    for dialogue in material.dialogues:
        yield dialogue, shared if dialogue.tables is None else rows_database(material.schema, dialogue.tables)


def schema_and_tables(materials: Sequence[Material], start: Path | None) -> tuple[Schema, Tables]:
    """The model's own. It keeps the rows of the model that it starts from only if training brings none."""
    if start and not materials:
        return read_tables(start)
    tables = tables_of(materials[0])
    if start and not tables and (start / TABLES).is_file():
        _, tables = read_tables(start)
    return materials[0].schema, tables


def tables_of(material: Material) -> Tables:
    """Where each dialogue has its own rows, a domain's first ones stand for them."""
    given = (pair for dialogue in material.dialogues[::-1] for pair in (dialogue.tables or {}).items())
    return {domain: rows for domain, rows in given if rows} | dict(material.tables)


def refuse_without_responses(materials: Sequence[Material], remedy: str) -> None:
    labels = (each for material in materials for dialogue in material.dialogues for each in dialogue.labels)
    if materials and not any(each.response for each in labels):
        raise SlotwiseError(f"No training turn has a `response` to learn from. Add them, or {remedy}.")
