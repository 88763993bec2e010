"""A table's schema: which column names the rows, which are searched, and what everything is called."""

import re
from collections.abc import Sequence
from typing import get_args

from slotwise.dialogue import Domain, Role, Scalar, Slot
from slotwise.errors import SlotwiseError, unknown
from slotwise.language import DateOrder
from slotwise.tables.cells import fold
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, row_noun, split_unit, suggests, words
from slotwise.tables.keys import infer_key
from slotwise.tables.roles import price_header, role_of
from slotwise.tables.settings import ColumnSettings, TableSettings

_FEW_VALUES = 12
_SHORT_CODE = re.compile(r"[A-Za-z]{1,3}-?\d{1,5}[A-Za-z]?")


def infer_domain(name: str, columns: Sequence[Column], settings: TableSettings, vocabulary: Vocabulary) -> Domain:
    roles = {column.header: role_of(column, vocabulary) for column in columns}
    naming = settings.named_by or _naming_header(columns, roles, vocabulary)
    if price := settings.price or price_header([it for it in columns if not roles[it.header]], vocabulary):
        roles[price] = "price"
    slots = tuple(
        _slot(it, roles[it.header], it.header == naming, settings.columns.get(it.header, ColumnSettings()), vocabulary)
        for it in columns
    )
    kinds = (str(it.distinct[0]) for it in columns if _is_constant(it) and suggests(it.header, vocabulary, "kind"))
    label = settings.label or row_noun(name, next(kinds, ""), vocabulary)
    key = settings.key or infer_key(columns, naming, vocabulary)
    orders = (order for order in get_args(DateOrder) if any(it.convention == order for it in columns))
    return Domain(
        name, slots, settings.description, label, settings.synonyms, key, settings.dates or next(orders, None)
    )


def _naming_header(columns: Sequence[Column], roles: dict[str, Role], vocabulary: Vocabulary) -> str | None:
    texts = [column for column in columns if column.type == "string" and column.distinct and not column.items]
    named = [column for column in texts if suggests(column.header, vocabulary, "name") and not _is_constant(column)]
    varied = [column for column in texts if len(column.distinct) >= 0.8 * len(column.cells)]
    candidates = [
        *(column for column in named if column in varied),
        *(column for column in named if " " not in words(column.header)),
        *(column for column in varied if _is_searched(column, roles[column.header])),
        *named,
        *(column for column in texts if suggests(column.header, vocabulary, "identifier")),
        *varied,
    ]
    return candidates[0].header if candidates else None


def _slot(column: Column, role: Role, names_row: bool, settings: ColumnSettings, vocabulary: Vocabulary) -> Slot:
    use = settings.use or _use(column, role, names_row, vocabulary)
    searched = use == "searched"
    if use == "ignored":
        role = role if role in ("link", "copy") else "junk"
    elif role in ("link", "copy", "junk") and (use != "shown" or names_row):
        role = ""
    values = _values(column) if searched else ()
    label = words(split_unit(column.header, vocabulary)[0] if column.type == "number" else column.header)
    if column.type == "time":  # The times that were parted from "Start date" are start times.
        label = re.sub(vocabulary["date_before_time"], "", label)
    label = settings.label or vocabulary["labels"].get(label, label) or column.header
    return Slot(
        name=column.header,
        description=settings.description or (f"{label} ({column.unit.name})" if column.unit.name else ""),
        type=column.type,
        values=values,
        closed=column.type == "boolean",
        range=_range(column) if searched else None,
        unit=column.unit,
        synonyms=_synonyms(column, settings),
        informable=searched,
        comparison=settings.comparison,
        names_row=names_row,
        label=label,
        multiple=bool(column.items),
        wording=settings.model_dump(include={"ask", "constraint", "fact"}, exclude_defaults=True),
        role=role,
        keywords=column.type == "string" and use in ("searched", "keywords"),
    )


def _is_constant(column: Column) -> bool:
    return len(column.cells) > 1 and len(set(column.cells)) == 1 and bool(column.distinct)


def _holds_short_codes(column: Column) -> bool:
    """People ask for a bus or a flight by a code such as N4. A bare number they would mean as a quantity."""
    return bool(column.distinct) and all(_SHORT_CODE.fullmatch(str(cell)) for cell in column.distinct)


def _is_searched(column: Column, role: Role) -> bool:
    return role in ("", "price") and not _is_constant(column) and not column.is_incidental


def _use(column: Column, role: Role, names_row: bool, vocabulary: Vocabulary) -> str:
    if _is_searched(column, role):
        return "searched"
    if names_row and (suggests(column.header, vocabulary, "name") or _holds_short_codes(column)):
        return "searched"
    if role in ("copy", "junk"):
        return "shown" if names_row else "ignored"
    has_words = role in ("", "prose") or (role == "contact" and suggests(column.header, vocabulary, "address"))
    return "keywords" if has_words and column.type == "string" else "shown"


def _values(column: Column) -> tuple[Scalar, ...]:
    if column.type == "boolean":
        return (True, False)
    if column.items:
        return tuple(dict.fromkeys(item for items in column.items.values() for item in items))
    if column.type == "string":
        return tuple(column.distinct)
    return tuple(sorted(column.distinct)) if len(column.distinct) <= _FEW_VALUES else ()


def _range(column: Column) -> tuple[float, float] | None:
    numbers = list(map(float, column.distinct)) if column.type == "number" else []
    return (min(numbers), max(numbers)) if numbers else None


def _synonyms(column: Column, settings: ColumnSettings) -> dict[str, str]:
    if not settings.synonyms:
        return {}
    if column.type != "string":
        raise SlotwiseError(f"column {column.header!r} is a {column.type}, and only text has synonyms. Remove them.")
    known = {fold(str(value)): str(value) for value in _values(column)}
    for value in settings.synonyms:
        if fold(value) not in known:
            raise unknown("value", value, known.values(), f"synonyms of column {column.header!r}")
    return {wording: known[fold(value)] for value, wordings in settings.synonyms.items() for wording in wordings}
