"""Caching what is derived from a schema, which for a large table may be a hundred megabytes."""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import TypeVar
from weakref import WeakKeyDictionary

from slotwise.dialogue.schema import Schema

Derived = TypeVar("Derived")


def per_schema(derive: Callable[[Schema], Derived], limit: int | None) -> Callable[[Schema], Derived]:
    """Cache up to `limit` results, each only while its schema is in use. A table that is saved gets a new schema.

    With no limit, every result is kept for good.
    """
    if limit is None:
        return cache(derive)
    results = WeakKeyDictionary[Schema, Derived]()

    def look_up(schema: Schema) -> Derived:
        if (result := results.get(schema)) is None:
            # The result may hold its schema, so it is given a shallow copy, which does not keep the key alive.
            result = derive(copy(schema))
            if len(results) >= limit:
                results.clear()
            results[schema] = result
        return result

    return look_up
