"""Conversations written out in full, with their labels inline. docs/simulation.md explains the notation."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from slotwise.dialogue import ACTS, Relation, Scalar
from slotwise.errors import SlotwiseError, unknown
from slotwise.files import read_text
from slotwise.language import find_quantities
from slotwise.simulation.specs import ColumnSpec, all_subjects

NOW = datetime(2026, 3, 4, 9)
"""When every script is said, unless its table's dates call for another day."""
ROW = "@"
RELATIONS: dict[str, Relation] = {"=": "is", "+": "also", "!": "not", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_ABOUT_A_COLUMN = ("any", "clear", "ask", "least", "most")
_LABELLED = re.compile(r"\[([^\[\]|]*)\|?([^\[\]]*)\]| ?\{([^{}]*)\}")
_CONSTRAINT = re.compile(r"(\w+) *(<=|>=|[=+!<>])? *(.*)")


class Label(NamedTuple):
    verb: str
    """A relation, an act, or one of `_ABOUT_A_COLUMN`."""
    column: str = ""
    value: Scalar | None = None
    words: str = ""
    """What is said for the value."""
    is_literal: bool = False
    """The words are the value itself, so another can take its place."""


Line = tuple[str | Label, ...]


class Script(NamedTuple):
    lines: tuple[Line, ...]

    @property
    def labels(self) -> list[Label]:
        return [part for line in self.lines for part in line if isinstance(part, Label)]

    @property
    def columns(self) -> set[str]:
        return {label.column for label in self.labels} - {"", ROW}


@cache
def scripts_about(spec: Path, name: str, language: str = "en") -> list[Script]:
    """Return the scripts under a subject's name in the `.txt` file beside its spec."""
    path, columns = spec.with_suffix(".txt"), all_subjects(spec.parent, language)[name].columns
    scripts = []
    for number, text in _sections(path).get(name, ()):
        try:
            scripts.append(parse_script(text, columns, language))
        except SlotwiseError as error:
            raise SlotwiseError(f"{path}, line {number}: {error}") from error
    return scripts


def parse_script(text: str, columns: Mapping[str, ColumnSpec], language: str = "en") -> Script:
    return Script(tuple(tuple(_parts(line.strip(), columns, language)) for line in text.split(" // ")))


@cache
def _sections(path: Path) -> dict[str, list[tuple[int, str]]]:
    sections: dict[str, list[tuple[int, str]]] = {}
    lines: list[tuple[int, str]] = []
    for number, text in enumerate(read_text(path).splitlines() if path.is_file() else (), 1):
        if text.startswith("## "):
            lines = sections.setdefault(text[3:].strip(), [])
        elif text.strip() and not text.startswith("# "):
            lines.append((number, text))
    return sections


def _parts(line: str, columns: Mapping[str, ColumnSpec], language: str) -> Iterator[str | Label]:
    if re.search(r"[\[\]{}|]", _LABELLED.sub("", line)):
        raise SlotwiseError("a bracket has no partner, or a | stands outside one. Mend it.")
    at = 0
    for found in _LABELLED.finditer(line):
        yield line[at : found.start()]
        yield _label(found[1] or "", (found[2] or found[3] or "").strip(), columns, language)
        at = found.end()
    yield line[at:]


def _label(words: str, text: str, columns: Mapping[str, ColumnSpec], language: str) -> Label:
    if words == ROW:
        return Label("is", ROW, words=words)
    if text in ACTS:
        return Label(text, words=words)
    verb, _, name = text.partition(" ")
    if verb in _ABOUT_A_COLUMN and name.isidentifier():
        _column(name, columns)
        return Label(verb, name, words=words)
    if not (found := _CONSTRAINT.fullmatch(text)):
        raise SlotwiseError(f"{text!r} is no label. Write [words|column], or {{column = value}}.")
    name, sign, given = found.groups()
    column, relation = _column(name, columns), RELATIONS[sign or "="]
    if column.pattern or (relation not in ("is", "also", "not") and column.slot_type in ("string", "boolean")):
        raise SlotwiseError(f"the column {name!r} cannot take {sign or 'a value'}. Mend the label.")
    value = _value(given or words, name, column, bool(given), language)
    return Label(relation, name, value, words, is_literal=not given)


def _column(name: str, columns: Mapping[str, ColumnSpec]) -> ColumnSpec:
    if name not in columns:
        raise unknown("column", name, columns)
    return columns[name]


def _value(text: str, name: str, column: ColumnSpec, is_spelt_out: bool, language: str) -> Scalar:
    """A date stays as it was said, since its table's days are not drawn yet."""
    kind = column.slot_type
    if kind == "boolean":
        if text not in ("yes", "no") or not is_spelt_out:
            raise SlotwiseError(f"{name!r} is a yes/no column. Write {{{name} = yes}} or {{{name} = no}}.")
        return text == "yes"
    if kind == "string":
        listed = next((value for value in column.values if value.lower() == text.lower()), None)
        if listed is None and (is_spelt_out or not text):
            raise unknown("value", text, column.values, f"column {name}")
        return listed or text.lower()
    readings = [found.value for found in find_quantities(text, language, now=NOW, types=[kind])]
    if not readings or (kind != "date" and not is_spelt_out and len(set(readings)) > 1):
        raise SlotwiseError(f"{text!r} is not one clear {kind}. Give the value in the label: [words|{name} = VALUE].")
    return text if kind == "date" else readings[0]
