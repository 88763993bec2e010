"""A database that asks SQL about each wish only once. The policy makes several queries a turn, mostly alike."""

from collections import Counter
from collections.abc import Mapping
from operator import itemgetter

from slotwise.dialogue import Database, Order, Row, Scalar, Value

_MOST_ROWS = 1000


def cached(database: Database) -> Database:
    """Large tables are left to SQL, which searches them faster than Python does."""
    small = all(database.count(domain.name, {}) <= _MOST_ROWS for domain in database.schema.domains)
    return _Cached(database) if small else database


class _Cached:
    def __init__(self, database: Database) -> None:
        self.schema, self._source = database.schema, database
        self._listings: dict[tuple[str, Order | None], list[tuple[int, Row]]] = {}
        self._matches: dict[tuple[str, str, str], set[int]] = {}
        self._tallies: dict[tuple[str, str], dict[Scalar, int]] = {}
        self._numbers: dict[tuple[Scalar | None, ...], int] = {}
        self._last: tuple[object, list[Row]] = (None, [])

    def count(self, domain: str, wanted: Mapping[str, Value]) -> int:
        return len(self._all(domain, wanted, None))

    def rows(
        self, domain: str, wanted: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        return self._all(domain, wanted, order)[offset : offset + limit]

    def tally(self, domain: str, wanted: Mapping[str, Value], slot: str) -> dict[Scalar, int]:
        if (domain, slot) not in self._tallies:
            self._tallies[domain, slot] = self._source.tally(domain, {}, slot)
        counts = Counter(map(itemgetter(slot), self._all(domain, wanted, None))).most_common()
        return {cell: count for cell, count in counts if cell in self._tallies[domain, slot]}

    def _all(self, domain: str, wanted: Mapping[str, Value], order: Order | None) -> list[Row]:
        if (domain, wanted, order) != self._last[0]:
            if (domain, order) not in self._listings:
                self._listings[domain, order] = self._fetch(domain, {}, order)
            each = [self._matching(domain, slot, value) for slot, value in wanted.items()]
            kept = set.intersection(*each) if each else None
            found = [row for number, row in self._listings[domain, order] if kept is None or number in kept]
            self._last = ((domain, dict(wanted), order), found)
        return self._last[1]

    def _matching(self, domain: str, slot: str, value: Value) -> set[int]:
        if (key := (domain, slot, repr(value))) not in self._matches:
            self._matches[key] = {number for number, _ in self._fetch(domain, {slot: value}, None)}
        return self._matches[key]

    def _fetch(self, domain: str, wanted: Mapping[str, Value], order: Order | None) -> list[tuple[int, Row]]:
        """Rows with their numbers. Equal rows share one, as they match the same wishes."""
        rows = self._source.rows(domain, wanted, order=order, limit=_MOST_ROWS)
        return [(self._numbers.setdefault(tuple(row.values()), len(self._numbers)), row) for row in rows]
