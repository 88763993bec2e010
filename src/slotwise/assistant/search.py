"""A search that a program states outright, in the state's value forms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic import TypeAdapter, ValidationError

from slotwise.dialogue import Database, Domain, Order, Row, Scalar, Schema, State, Value, phrases_of, scalars
from slotwise.errors import SlotwiseError, unknown
from slotwise.pipeline.setting import Setting
from slotwise.tables.states import checked_state

MOST_ROWS, DEFAULT_ROWS = 100, 10
MOST_VALUES = 200
"""In one state, bounds and phrases included."""
LONGEST_VALUE = 1000
VALUES_COUNTED = 24

_VALUE: TypeAdapter[Value] = TypeAdapter(Value)
_FORMS = 'Write a value, "dontcare", or an object such as {"any_of": [...]}, {"lt": 100} or {"contains": [...]}.'


@dataclass(frozen=True)
class SearchResult:
    """What `Assistant.search` found."""

    table: str
    constraints: dict[str, Value]
    """As they were searched for: in their shortest form, and spelt as the table spells them."""
    matches: int
    """How many rows satisfy them."""
    rows: list[Row]
    """The page that was asked for."""
    counts: dict[str, list[tuple[Scalar, int]]]
    """For a column, its 24 commonest values among all the matches, each with its number of rows."""


def search(
    database: Database,
    table: str | None,
    constraints: Mapping[str, Value],
    order: Order | str | None,
    limit: int,
    offset: int,
    counts: Sequence[str] | None,
) -> SearchResult:
    """Check a search against the schema, and run it. The arguments are those of `Assistant.search`."""
    schema, domain = database.schema, table_named(database.schema, table)
    if not (type(limit) is type(offset) is int and 0 <= limit <= MOST_ROWS and offset >= 0):
        raise SlotwiseError(f"limit must be a whole number from 0 to {MOST_ROWS}, and offset one from 0 up.")
    checked = given_state(schema, {domain.name: constraints}).get(domain.name, {})
    rows = database.rows(domain.name, checked, order=given_order(schema, domain, order), limit=limit, offset=offset)
    tallies = {name: database.tally(domain.name, checked, name) for name in _counted(domain, counts)}
    commonest = {name: list(islice(tally.items(), VALUES_COUNTED)) for name, tally in tallies.items()}
    return SearchResult(domain.name, checked, database.count(domain.name, checked), rows, commonest)


def given_setting(schema: Schema, state: State, order: Order | str | None, table: str | None) -> Setting:
    """Return the checked arguments of `Conversation.set_state`."""
    domain = table_named(schema, table) if table is not None or len(schema.domains) == 1 else None
    return Setting(given_state(schema, state), given_order(schema, domain, order), domain.name if domain else None)


def table_named(schema: Schema, name: str | None) -> Domain:
    """Return the table that has this name, or for None the only one."""
    names = [domain.name for domain in schema.domains]
    if name is None and len(names) > 1:
        raise SlotwiseError(f"There are several tables. Give `table`: {', '.join(names)}.")
    if name is not None and name not in names:
        raise unknown("table", name, names)
    return schema.domain(name or names[0])


def given_state(schema: Schema, state: Mapping[str, Any]) -> State:
    """Return a caller's state in its shortest form, or refuse it. A hidden column is refused as an unknown one is."""
    shaped: State = {}
    for table, constraints in _items(state, "state", "each table's constraints"):
        domain, columns = table_named(schema, table), _items(constraints, table, "each column's value")
        shaped[table] = {name: _shaped(domain, name, value) for name, value in columns}
    named = [item for own in shaped.values() for value in own.values() for item in _named_by(value)]
    if len(named) > MOST_VALUES or any(len(str(item)) > LONGEST_VALUE for item in named):
        raise SlotwiseError(f"A search takes {MOST_VALUES} values of up to {LONGEST_VALUE:,} characters. Give fewer.")
    return checked_state(schema, shaped)


def given_order(schema: Schema, domain: Domain | None, order: Order | str | None) -> Order | None:
    """Return the order by `table.column`, or by a column of `domain`. A minus before either means descending."""
    if order is None:
        return None
    keys = {key: key for key in schema.slots if domain is None or key.startswith(f"{domain.name}.")}
    names = {key.partition(".")[2]: key for key in keys} if domain else keys
    keys = keys | names
    if isinstance(order, Order):
        name, descending = order
    else:
        descending = order not in keys and order.startswith("-")
        name = order[descending:]
    if name not in keys:
        raise unknown("column", name, names, "order")
    return Order(keys[name], descending)


def _items(given: object, place: str, what: str) -> Iterable[tuple[str, Any]]:
    if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise SlotwiseError(f"{place}: give a dictionary with {what} under its name.")
    return given.items()


def _shaped(domain: Domain, name: str, given: object) -> Value:
    key, slots = f"{domain.name}.{name}", domain.slots_under(name)
    try:
        value = _VALUE.validate_python(given)
    except ValidationError:
        raise SlotwiseError(f"{key}: {given!r:.80} is no constraint. {_FORMS}") from None
    if slots and not any(it.informable or it.keywords for it in slots):
        raise SlotwiseError(f'{key} is shown, but not searched. Give it use = "searched" in a domain file.')
    if slots and not any(it.name == name and it.informable for it in slots) and phrases_of(value) != value:
        raise SlotwiseError(f'{key}: only words can be sought here. Write {{"contains": [...]}}.')
    return value


def _named_by(value: Value) -> list[Scalar]:
    return [*scalars(value), *(phrase for phrases in phrases_of(value).values() for phrase in phrases)]


def _counted(domain: Domain, asked: Sequence[str] | None) -> list[str]:
    """By default, the searched columns that have few values."""
    if asked is None:
        few = (it for it in domain.slots if it.type == "boolean" or 0 < len(it.values) <= VALUES_COUNTED)
        return [it.name for it in few if it.informable and not it.names_row]
    names, asked = [slot.name for slot in domain.slots], [asked] if isinstance(asked, str) else asked
    for name in asked:
        if name not in names:
            raise unknown("column", name, names, "counts")
    return list(dict.fromkeys(asked))
