"""A table's schema: which column names the rows, which are searched, and what everything is called."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from slotwise.dialogue import Domain, Role, Scalar, Slot
from slotwise.errors import SlotwiseError, unknown
from slotwise.language import DateOrder
from slotwise.language.slot_quantities import YEARS
from slotwise.tables.cells import fold
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, plain_label, plural, split_unit, suggests, unit_within, words
from slotwise.tables.keys import infer_key
from slotwise.tables.nouns import Evidence, headed_by_things, row_noun
from slotwise.tables.repeats import copies
from slotwise.tables.roles import is_address, is_bookkeeping, prices, role_of
from slotwise.tables.settings import ColumnSettings, TableSettings
from slotwise.tables.units import Unit

_FEW_VALUES = 12
_MANY_NAMES = 25
_MOST_YEARS = 0.8
_SHORT_CODE = re.compile(r"[A-Za-z]{1,3}-?\d{1,5}[A-Za-z]?")


@dataclass
class Findings:
    """What was inferred about a table that its schema does not show, for `init` to tell its owner."""

    noun_from: Evidence = "file"
    prices: list[str] = field(default_factory=list)
    """The headers that may be the price's, the likeliest first."""
    copies: dict[str, str] = field(default_factory=dict)
    """For each column that repeats another, that other."""
    blanks: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column, the cells that were taken for "unknown"."""
    html: list[str] = field(default_factory=list)
    has_variants: bool = False
    picture_rows: int = 0
    """How many rows were left out, since they only gave a product another picture."""


def infer_domain(
    name: str, columns: Sequence[Column], settings: TableSettings, vocabulary: Vocabulary, findings: Findings
) -> Domain:
    """Return the schema of the columns, and add to `findings` how it was chosen."""
    roles = {column.header: role_of(column, vocabulary) for column in columns}
    named = (column for column in columns if column.header == settings.named_by)
    naming = next(named if settings.named_by else _naming_columns(name, columns, roles, vocabulary), None)
    named_by = naming.header if naming else None
    for copy, original in copies(sorted(columns, key=lambda it: it is not naming), roles, vocabulary):
        # What repeats a column that is not searched is the only way to search by it.
        if copy != named_by and settings.of(original).use in (None, "searched", "keywords"):
            roles[copy] = "copy"
            findings.copies.setdefault(copy, original)
    free = [it for it in columns if not roles[it.header] and settings.of(it.header).use != "ignored"]
    findings.prices = [settings.price] if settings.price else prices(free, vocabulary)
    for price in findings.prices[:1]:
        if any(column.header == price and column.type != "number" for column in columns):
            raise SlotwiseError(f'column {price!r} is the `price`, but holds no numbers. Give it type = "number".')
        if suggests(price, vocabulary, "retail_price"):  # Then a budget is not meant for what the seller paid.
            roles |= {it: "junk" for it in findings.prices if suggests(it, vocabulary, "trade_price")}
        roles[price] = "price"
    noun = row_noun(name, columns, naming, vocabulary)
    findings.noun_from = noun.evidence
    labels = _labels(columns, noun.word, vocabulary)
    slots = tuple(
        _slot(it, labels[it.header], roles[it.header], it is naming, settings.of(it.header), vocabulary)
        for it in columns
    )
    label, synonyms = settings.label or noun.word, settings.synonyms or (() if settings.label else noun.synonyms)
    key = settings.key or infer_key([column for column in columns if not column.joins], named_by, vocabulary)
    orders = (order for order in get_args(DateOrder) if any(it.convention == order for it in columns))
    return Domain(name, slots, settings.description, label, synonyms, key, settings.dates or next(orders, None))


def _naming_columns(
    name: str, columns: Sequence[Column], roles: Mapping[str, Role], vocabulary: Vocabulary
) -> Iterator[Column]:
    """Yield the columns by which rows might be called, the likeliest first."""

    def headed(among: Sequence[Column], role: str) -> list[Column]:
        return [column for column in among if suggests(column.header, vocabulary, role)]

    texts = [
        it for it in columns if it.type == "string" and it.distinct and not it.items and roles[it.header] != "link"
    ]
    plain = [it for it in texts if not it.is_constant and it.cells.count(None) < 0.3 * len(it.cells)]
    varied = [column for column in texts if len(column.distinct) >= 0.8 * len(column.cells)]
    named = [it for it in headed(plain, "name") if not suggests(it.header, vocabulary, "other_name", "bookkeeping")]
    named.sort(key=lambda column: suggests(column.header, vocabulary, "second_name"))
    # Under "Wine" or "Product", cells that mostly differ are names, and a few that recur are kinds.
    many = [it for it in plain if not roles[it.header] and len(it.distinct) >= min(0.5 * len(it.cells), _MANY_NAMES)]
    yield from (column for column in named if column in varied)
    yield from (column for column in named if " " not in words(column.header))
    yield from (column for column in named if len(column.distinct) >= 0.3 * len(column.cells))
    # Two cells that recur, as a short timetable's destinations do, are too few to tell.
    yield from headed_by_things([it for it in many if it in varied or it.distinct[2:]], name, vocabulary)
    yield from (it for it in varied if not roles[it.header] and not it.is_constant)
    yield from sorted(named, key=lambda column: -len(column.distinct))
    yield from headed(plain, "model_number")
    addresses = (column for column in varied if is_address(column, vocabulary))
    yield from (it for it in addresses if it.cells.count(None) == 0 and " " in str(it.cells[0]).strip())
    yield from (column for column in headed(texts, "name") if not column.is_constant)
    yield from headed(texts, "identifier")
    yield from varied


def _labels(columns: Sequence[Column], noun: str, vocabulary: Vocabulary) -> dict[str, str]:
    """Return each header in plain words, unless that would make it the same as another."""
    prefix = f"{noun} "
    is_prefixed = sum(words(column.header).startswith(prefix) for column in columns) > 2
    starts = Counter(words(column.header).partition(" ")[0] for column in columns if " " in words(column.header))
    foreign = [word for word, thing in vocabulary["nouns"]["english"].items() if thing == noun and starts[word] > 2]
    literal, plain = {}, {}
    for column in columns:
        label = words(split_unit(column.header, vocabulary)[0] if column.type == "number" else column.header)
        if column.type == "time":  # The times that were parted from "Start date" are start times.
            label = re.sub(vocabulary["date_before_time"], "", label)
        literal[column.header] = vocabulary["labels"].get(label, label) or column.header
        label = label.removeprefix(f"{foreign[0]} ") if foreign else label
        rest, unit = unit_within(label, vocabulary)
        label = plain_label(rest if unit.name and unit == column.unit else label, vocabulary, noun)
        label = label.removeprefix(prefix) if is_prefixed else label
        label = plural(label) if column.joins else label
        plain[column.header] = vocabulary["labels"].get(label, label) or column.header
    times = Counter(plain.values())
    return {header: label if times[label] == 1 else literal[header] for header, label in plain.items()}


def _slot(
    column: Column, label: str, role: Role, names_row: bool, settings: ColumnSettings, vocabulary: Vocabulary
) -> Slot:
    use = settings.use or _use(column, role, names_row, vocabulary)
    searched = use == "searched"
    if use == "ignored":
        role = role if role in ("link", "copy") else "junk"
    elif names_row or (role in ("link", "copy", "junk") and use != "shown"):
        role = ""
    values = _values(column) if searched else ()
    implied = vocabulary.get("implied_units", {}).get(label) if column.type == "number" and not settings.type else None
    unit = Unit.named(implied) if implied and not column.unit.name else column.unit
    label = settings.label or label
    return Slot(
        name=column.header,
        description=settings.description or (f"{label} ({unit.name})" if unit.name else ""),
        type=column.type,
        values=values,
        closed=column.type == "boolean",
        range=_range(column, vocabulary) if searched else None,
        unit=unit,
        synonyms=_synonyms(column, settings),
        informable=searched,
        requestable=use != "ignored",
        comparison=settings.comparison,
        names_row=names_row,
        label=label,
        multiple=bool(column.items),
        wording=settings.model_dump(include={"ask", "constraint", "fact"}, exclude_defaults=True),
        role=role,
        keywords=column.type == "string" and use in ("searched", "keywords"),
    )


def _holds_short_codes(column: Column) -> bool:
    """People ask for a bus or a flight by a code such as N4. A bare number they would mean as a quantity."""
    return bool(column.distinct) and all(_SHORT_CODE.fullmatch(str(cell)) for cell in column.distinct)


def _is_searched(column: Column, role: Role) -> bool:
    return role in ("", "price") and not column.is_constant and not column.is_incidental


def _use(column: Column, role: Role, names_row: bool, vocabulary: Vocabulary) -> str:
    if _is_searched(column, role):
        return "searched"
    if names_row and (
        role == "prose" or suggests(column.header, vocabulary, "name", "model_number") or _holds_short_codes(column)
    ):
        return "searched"
    # People do ask for an id or a position, but not for a shop's tax class.
    is_the_owners = is_bookkeeping(column, vocabulary) or suggests(column.header, vocabulary, "trade_price")
    if not names_row and (role == "copy" or (role == "junk" and is_the_owners)):
        return "ignored"
    has_words = role in ("", "prose") or (role == "contact" and is_address(column, vocabulary))
    return "keywords" if has_words and column.type == "string" else "shown"


def _values(column: Column) -> tuple[Scalar, ...]:
    if column.type == "boolean":
        return (True, False)
    if column.items:
        return tuple(dict.fromkeys(item for items in column.items.values() for item in items))
    if column.type == "string":
        return tuple(column.distinct)
    return tuple(sorted(column.distinct)) if len(column.distinct) <= _FEW_VALUES else ()


def _range(column: Column, vocabulary: Vocabulary) -> tuple[float, float] | None:
    numbers = list(map(float, column.distinct)) if column.type == "number" else []
    if numbers and suggests(column.header, vocabulary, "year"):
        # Years are known by their range, so a few ancient ones, or noughts for "unknown", are left out of it.
        cells = [cell for cell in column.cells if isinstance(cell, int | float)]
        years = [float(cell) for cell in cells if cell in YEARS]
        numbers = years if len(years) >= _MOST_YEARS * len(cells) else numbers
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
