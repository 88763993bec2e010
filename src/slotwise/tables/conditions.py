"""A constraint about one column as SQL conditions, for the search that is run and for the one that is shown."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sqlalchemy as sql

from slotwise.dialogue import WORD_RELATIONS, Constraint
from slotwise.errors import unknown

_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}

Condition = sql.ColumnElement[bool]


def conditions(
    column: sql.ColumnElement[Any],
    constraint: Mapping[str, Any],
    holds: Callable[[list[Any]], Condition],
    place: str,
    key_of: Callable[[Any], Any] = lambda item: item,
) -> Iterator[Condition]:
    """`holds` says that a cell has one of some keys. `key_of` gives None for an item that no cell can equal.

    Words inside cells are left to the caller.
    """
    for relation, part in constraint.items():
        items = part if isinstance(part, list) else [part]
        keys = [] if relation == "ranges" else [key_of(item) for item in items]
        if relation == "ranges":
            each = (sql.and_(sql.true(), *conditions(column, it, holds, place, key_of)) for it in items)
            yield sql.or_(sql.false(), *each)
        elif relation == "any_of":
            yield holds(keys)
        elif relation == "all_of":
            yield from (holds([key]) for key in keys)
        elif relation == "none_of":
            yield column.is_(None) | ~holds(keys)
        elif relation in _BOUNDS:
            yield _BOUNDS[relation](column, keys[0]) if keys and keys[0] is not None else sql.false()
        elif relation not in WORD_RELATIONS:
            raise unknown("relation", relation, Constraint.__optional_keys__, place)
