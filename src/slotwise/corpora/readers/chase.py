"""Chase (Guo et al. 2021): Chinese questions in sequence, whose plain SQL becomes a state over one flattened table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_json
from slotwise.corpora.readers.sentences import checked_relation, places_of, places_of_number, turn_labels, value_of
from slotwise.corpora.values import with_labelled_values
from slotwise.dialogue import Dialogue, Domain, Edit, Labels, Relation, Schema, Slot, Turn, Value

_TABLES = "chase_tables.json"
# Queries are parsed as Spider's are, which numbers its operators.
_BETWEEN = 1
_ALL_COLUMNS, _COMPUTED = 0, -1
_RELATIONS: dict[int, Relation] = {2: "is", 3: "gt", 4: "lt", 5: "gte", 6: "lte", 7: "not"}
_NOT_PLAIN = ("except", "intersect", "union", "groupBy", "having")
_ID = re.compile(r"id$", re.IGNORECASE)
_NAMING = re.compile(r"(名|名称|名字|姓|姓氏|标题)$")
_ORDERING = re.compile("[最排序更高低多少大小早晚]")
_INCLUSIVE = re.compile(r"至少|至多|最少|最多|不[少低小多高大]于|不超过|前[\d一二两三四五六七八九十]")
_YEAR = re.compile(r"年份?$")

_Columns = Mapping[int, Slot]
"""By their numbers in the database."""


def is_chase(folder: Traversable) -> bool:
    return (folder / _TABLES).is_file()


def read_chase(folder: Traversable, name: str) -> Corpus:
    with parsing(folder / _TABLES):
        databases = {it["db_id"]: (_columns(it), _label(it)) for it in read_json(folder / _TABLES)}
    splits: dict[str, list[Dialogue]] = {}
    for split in ("train", "dev"):  # The test split has no queries.
        with parsing(file := folder / f"chase_{split}.json"):
            splits[split] = [
                dialogue
                for number, it in enumerate(read_json(file))
                for dialogue in _dialogues(f"{split}-{number}", it, databases[it["database_id"]][0])
            ]
    every = [dialogue for own in splits.values() for dialogue in own]
    used = dict.fromkeys(str(dialogue.labels[0].domain) for dialogue in every)
    domains = (Domain(it, tuple(databases[it][0].values()), label=databases[it][1]) for it in used)
    # The databases come without rows, so the values that are asked for stand in for the cells.
    schema = with_labelled_values(Schema(tuple(domains), "zh"), every)
    return Corpus(name, schema, {split: own.copy for split, own in splits.items()})


def _label(database: Any) -> str:
    return str(database["table_names"][0])


def _columns(database: Any) -> dict[int, Slot]:
    """All but the keys that join tables. A name that two tables use gets its table's in front."""
    joining = {column for column, _ in database["foreign_keys"]}
    kept = {
        number: (database["table_names"][table], name)
        for number, (table, name) in enumerate(database["column_names"])
        if table >= 0 and number not in joining and not _ID.search(name)
    }
    uses = Counter(name for _, name in kept.values())
    slots: dict[str, tuple[int, Slot]] = {}
    for number, (table, name) in kept.items():
        kind, full = database["column_types"][number], name if uses[name] == 1 else table + name
        is_number = kind == "number" or (kind == "time" and _YEAR.search(name))
        slots.setdefault(
            full, (number, Slot(full, type="number" if is_number else "date" if kind == "time" else "string"))
        )
    return dict(slots.values())


def _dialogues(id_: str, record: Any, columns: _Columns) -> Iterator[Dialogue]:
    """The runs of turns in which each state follows from the one before and the turn's own words."""
    domain = record["database_id"]
    runs: list[list[tuple[Turn, Labels]]] = [[]]
    held: dict[int, list[Edit]] = {}
    before = None
    for turn in record["interaction"]:
        text, conditions = turn["utterance"], _conditions(turn["sql"], columns)
        if conditions is None or not held.keys() <= conditions.keys():
            runs, held = [*runs, []], {}
        found = None if conditions is None else _said(conditions, held, text, columns)
        if conditions is None or found is None:
            runs, held = [*runs, []], {}
        else:
            values, spans = found
            known = {**(runs[-1][-1][1].state or {}).get(domain, {}), **values} if runs[-1] else values
            changed = {number for number in conditions if conditions[number] != held.get(number)}
            requests, order = _requests(turn, before, changed, columns), _order(turn, before, columns)
            runs[-1].append((Turn("", text), replace(turn_labels(domain, known, spans, requests, order), acts=())))
            held = conditions
        before = turn["sql"]
    for number, run in enumerate(filter(None, runs)):
        turns, labels = zip(*run, strict=True)
        yield Dialogue(f"{id_}-{number}", turns, labels, (domain,))


def _plain_column(unit: Sequence[Any]) -> int:
    """The column's number, or `_COMPUTED` if there is arithmetic or an aggregate."""
    operator, (aggregate, column, _), _ = unit
    return _COMPUTED if operator or aggregate else int(column)


def _conditions(sql: Any, columns: _Columns) -> dict[int, list[Edit]] | None:
    if any(sql[part] for part in _NOT_PLAIN) or any(kind == "sql" for kind, _ in sql["from"]["table_units"]):
        return None
    conditions: dict[int, list[Edit]] = defaultdict(list)
    for is_negated, operator, unit, first, second in sql["where"][::2]:
        number = _plain_column(unit)
        if is_negated or number not in columns or operator not in (_BETWEEN, *_RELATIONS):
            return None
        pairs: Any = [("gte", first), ("lte", second)] if operator == _BETWEEN else [(_RELATIONS[operator], first)]
        for relation, value in pairs:
            if columns[number].type == "number" and isinstance(value, float):
                conditions[number].append(Edit(relation, int(value) if value.is_integer() else value))
            elif columns[number].type == "string" and isinstance(value, str) and relation in ("is", "not"):
                conditions[number].append(Edit(relation, value.strip("\"'")))
            else:
                return None
    choices = [sum(edit.relation == "is" for edit in own) for own in conditions.values()]
    is_one_choice = choices == [len(sql["where"][::2])] and "and" not in sql["where"]
    return conditions if (is_one_choice if "or" in sql["where"] else max(choices, default=0) < 2) else None


def _said(
    conditions: Mapping[int, list[Edit]], held: Mapping[int, list[Edit]], text: str, columns: _Columns
) -> tuple[dict[str, Value], dict[str, tuple[int, int]]] | None:
    """The values that change and their spans, if the text has them all."""
    values, spans = {}, {}
    for number, own in conditions.items():
        if own == held.get(number):
            continue
        name, edits = columns[number].name, []
        for edit in own:
            relation: Relation | None = edit.relation
            if edit not in held.get(number, ()):
                wanted = edit.value
                places = places_of(wanted, text) if isinstance(wanted, str) else places_of_number(wanted, text, "zh")
                if not places:
                    return None
                spans[name] = places[0]
                if len(own) == len(places) == 1 and not isinstance(wanted, str):
                    relation = checked_relation(edit.relation, text, places[0], "zh")
            if relation is None or (relation in ("gt", "lt") and _INCLUSIVE.search(text)):
                return None
            edits.append(Edit(relation, edit.value))
        if (value := value_of(edits)) is None:
            return None
        values[name] = value
    return values, spans


def _selected(sql: Any) -> set[int]:
    return {_COMPUTED if aggregate else _plain_column(unit) for aggregate, unit in sql["select"][1]} if sql else set()


def _requests(turn: Any, before: Any, changed: set[int], columns: _Columns) -> list[str] | None:
    """The selected columns that the turn mentions. A query also selects the rows' names, and what was asked before."""
    selected = _selected(turn["sql"])
    linked = {link["entity"]["columnId"] for link in turn["schema_linking"] if link["type"] == "column"}
    facts = {it for it in selected if it in columns and not _NAMING.search(columns[it].name)}
    sorted_by = {_plain_column(unit) for units in turn["sql"]["orderBy"][1:] for unit in units}
    asked = facts & linked
    is_doubtful = facts - linked - _selected(before) or asked & (changed | sorted_by) or (facts and not asked)
    if is_doubtful or not selected <= {_ALL_COLUMNS, *columns} or (selected - facts) & linked:
        return None
    if not (asked or changed or sorted_by):
        return None
    return [columns[number].name for number in sorted(asked)]


def _order(turn: Any, before: Any, columns: _Columns) -> str | None:
    ordering = turn["sql"]["orderBy"]
    if not ordering or (before and before["orderBy"] == ordering):
        return None if ordering or "最" in turn["utterance"] else ""
    direction, (unit, *others) = ordering
    number = _plain_column(unit)
    if others or number not in columns or not columns[number].is_quantity or not _ORDERING.search(turn["utterance"]):
        return None
    return f"-{columns[number].name}" if direction == "desc" else columns[number].name
