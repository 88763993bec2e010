"""WikiSQL (Zhong et al. 2017), as text2sql-data has its questions, over TabFact's copies of their tables."""

import bz2
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_bytes
from slotwise.corpora.readers.sentences import (
    checked_relation,
    is_held_out,
    number_in,
    places_of,
    places_of_number,
    sentence,
    train_and_dev,
    turn_labels,
    value_of,
)
from slotwise.dialogue import Dialogue, Domain, Edit, Labels, Relation, Schema, Slot, Value

_QUESTIONS = "wikisql.json.bz2"
_DEV_PAGES = 25  # One in this many.
# No table says what its rows are.
_LABELS = ("entry", "item", "listing", "row")
_QUERY = re.compile(r"SELECT (?:(\w+) )?TABLEalias0\.(\S+)_FIELD FROM TABLE AS TABLEalias0(?: WHERE (.*))? ;")
_CONDITION = re.compile(r'TABLEalias0\.(\S+)_FIELD ([=<>]) "?(var\d+)"?')
_RELATIONS: dict[str, Relation] = {"=": "is", "<": "lt", ">": "gt"}
_EXTREMES = {
    "MAX": re.compile(r"\b(highest|largest|biggest|greatest|most|max|maximum|latest)\b", re.IGNORECASE),
    "MIN": re.compile(r"\b(lowest|smallest|(?<!at )least|fewest|min|minimum|earliest)\b", re.IGNORECASE),
}
_MAY_ORDER = re.compile(r"\b(\w{2,}est|most|least|max\w*|min|minim\w+|top|first|last|worst|high|low)\b", re.IGNORECASE)
_COMPARES = re.compile(
    r"[<>]|\b(th[ae]n|over|under|above|below|before|after|prior|since|past|"
    r"more|less|fewer|larger|greater|smaller|least|most)\b",
    re.IGNORECASE,
)
# The highest rank may be the least number or the greatest.
_RANKING = re.compile(r"rank|pos|place|pick|seed|grid|finish")
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u024f]")  # A letter that is not Latin.
_BLANKS = frozenset({"", "-", "n/a", "na", "none", "tba", "unknown"})
_TOKENISERS_SPACES = re.compile(r" (?=[,)%:]|'s\b)|(?<=\() | (?=[-/] \w)|(?<=\w [-/]) ")
_PUNCTUATION = re.compile(r"[\s,'\"()]|\.(?!\d)")
_DASHES = str.maketrans("\u2013\u2014\u2212", "---")


class _Table:
    def __init__(self, text: str) -> None:
        headers, *rows = (line.split("#") for line in _TOKENISERS_SPACES.sub("", text).splitlines())
        self.slots: dict[str, Slot] = {}
        """By `_column_key`."""
        self._cells: dict[str, dict[str, str]] = {}
        self._asked: set[tuple[str, str]] = set()
        keys = list(map(_column_key, headers))
        columns = zip(*(row for row in rows if len(row) == len(headers)), strict=True)
        for key, header, column in zip(keys, headers, columns, strict=False):
            if not key or keys.count(key) > 1:
                continue
            name = re.sub("^of ", "number of ", header.strip(" -"))  # TabFact has removed each "#".
            cells = [cell for cell in dict.fromkeys(column) if cell not in _BLANKS]
            numbers = [number for number in map(number_in, cells) if number is not None]
            if numbers and len(numbers) >= 0.8 * len(cells):
                self.slots[key] = Slot(name, type="number", range=(min(numbers), max(numbers)))
            else:
                self.slots[key], self._cells[name] = Slot(name), {_cell_key(cell): cell for cell in cells}

    def listed(self, slot: Slot, value: str) -> str:
        """List a value as the first question about it spells it, since TabFact has respelt the cells."""
        key = _cell_key(value)
        if (slot.name, key) not in self._asked:
            self._asked.add((slot.name, key))
            self._cells[slot.name][key] = value
        return self._cells[slot.name][key]

    def domain(self, name: str) -> Domain:
        slots = (
            Slot(slot.name, values=tuple(self._cells[slot.name].values())) if slot.type == "string" else slot
            for slot in self.slots.values()
        )
        return Domain(name, tuple(slots), label=_LABELS[sum(name.encode()) % len(_LABELS)])


def is_wikisql(folder: Traversable) -> bool:
    return (folder / _QUESTIONS).is_file() and (folder / "tables").is_dir()


def read_wikisql(folder: Traversable, name: str) -> Corpus:
    files = {file.name.removesuffix(".html.csv"): file for file in (folder / "tables").iterdir()}
    tables: dict[str, _Table] = {}
    with parsing(folder / _QUESTIONS):
        records = json.loads(bz2.decompress(read_bytes(folder / _QUESTIONS)))
        dialogues = list(_dialogues(records, files, tables))
    used = dict.fromkeys(str(dialogue.labels[0].domain) for dialogue in dialogues)
    schema = Schema(tuple(tables[table].domain(table) for table in used))
    # A table's id is its kind, its Wikipedia page and its place on the page.
    return Corpus(name, schema, train_and_dev(dialogues, lambda it: is_held_out(it.id.split("-")[1], _DEV_PAGES)))


def _dialogues(records: Any, files: Mapping[str, Traversable], tables: dict[str, _Table]) -> Iterator[Dialogue]:
    for number, record in enumerate(records):
        examples = {variable["name"]: variable["example"] for variable in record["variables"]}
        for place, question in enumerate(record["sentences"]):
            table, text = question["table-id"], " ".join(question["original"].split())
            if question["question-split"] != "train" or table not in files or _OTHER_SCRIPT.search(text):
                continue
            if table not in tables:
                with parsing(files[table]):
                    tables[table] = _Table(read_bytes(files[table]).decode())
            # A value that a question repeats is missing from its variables. The examples are the first question's.
            variables = examples | question["variables"] if place == 0 else question["variables"]
            if labels := _labels(text, record["sql"][0], variables, table, tables[table]):
                yield sentence(f"{table}-{number}-{place}", text, labels)


def _labels(text: str, sql: str, variables: Mapping[str, str], name: str, table: _Table) -> Labels | None:
    if not (query := _QUERY.fullmatch(sql)) or not (selected := table.slots.get(_column_key(query[2]))):
        return None
    edits: dict[str, list[Edit]] = defaultdict(list)
    spans = {}
    for part in query[3].split(" AND ") if query[3] else ():
        if not (condition := _CONDITION.fullmatch(part)) or not (slot := table.slots.get(_column_key(condition[1]))):
            return None
        wording = variables.get(condition[3], "").strip(' "').lower()
        if not (found := _edit(text, table, slot, _RELATIONS[condition[2]], wording)):
            return None
        edit, places = found
        edits[slot.name].append(edit)
        if len(places) == 1:
            spans[slot.name] = places[0]
    values: dict[str, Value] = {}
    for column, own in edits.items():
        if (value := value_of(own)) is None or sum(edit.relation == "is" for edit in own) > 1:
            return None
        values[column] = value
    aggregate = query[1]
    requests = None if aggregate in ("COUNT", "SUM", "AVG") else [selected.name]
    return replace(turn_labels(name, values, spans, requests, _order(text, aggregate, selected)), acts=())


def _edit(
    text: str, table: _Table, slot: Slot, relation: Relation, wording: str
) -> tuple[Edit, list[tuple[int, int]]] | None:
    """The condition and its places, if the question spells it out."""
    if slot.type == "string":
        places = places_of(wording, text)
        is_plain = places and relation == "is" and _column_key(wording)
        return (Edit("is", table.listed(slot, wording)), places) if is_plain else None
    if (number := number_in(wording)) is None or (relation != "is" and not _COMPARES.search(text)):
        return None
    places = places_of(wording, text) or places_of_number(number, text)
    checked = (checked_relation(relation, text, place) for place in places)
    return next(((Edit(it, number), places) for it in checked if it), None)


def _order(text: str, aggregate: str | None, selected: Slot) -> str | None:
    """Many questions have a MIN or MAX that their words do not ask for."""
    if not _MAY_ORDER.search(text):
        return ""
    said = [name for name, words in _EXTREMES.items() if words.search(text)]
    if said != [aggregate] or selected.type != "number" or _RANKING.search(selected.name):
        return None
    return f"-{selected.name}" if aggregate == "MAX" else selected.name


def _column_key(header: str) -> str:
    return "".join(filter(str.isalnum, header.lower()))


def _cell_key(cell: str) -> str:
    return _PUNCTUATION.sub("", cell if cell.isascii() else cell.translate(_DASHES))
