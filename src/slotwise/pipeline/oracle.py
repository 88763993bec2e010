"""The "oracle database" of the end-to-end literature."""

from collections.abc import Mapping
from dataclasses import dataclass

from slotwise.dialogue import Database, Order, Row, Scalar, Schema, State, Value


@dataclass(frozen=True)
class Oracle:
    """It counts the rows that match the gold state, whatever it is asked to count."""

    _database: Database
    _gold: State

    @property
    def schema(self) -> Schema:
        return self._database.schema

    def count(self, domain: str, wanted: Mapping[str, Value]) -> int:
        return self._database.count(domain, self._gold.get(domain, {}))

    def rows(
        self, domain: str, wanted: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        return self._database.rows(domain, wanted, order=order, limit=limit, offset=offset)

    def tally(self, domain: str, wanted: Mapping[str, Value], slot: str) -> dict[Scalar, int]:
        return self._database.tally(domain, wanted, slot)
