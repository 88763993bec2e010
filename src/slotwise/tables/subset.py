"""A database with some of one table's rows left out, for one turn."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from slotwise.dialogue import Order, Row, Value, phrases_of
from slotwise.tables.database import SqlDatabase
from slotwise.tables.index import Mask


class Subset(SqlDatabase):
    """It shares the whole database's tables and caches. `kept` says, for each row of `table`, whether it is in."""

    def __init__(self, whole: SqlDatabase, table: str, kept: Mask) -> None:
        vars(self).update(vars(whole))
        self._whole, self._table, self._kept = whole, table, kept

    def positions(self, domain: str, constraints: Mapping[str, Value]) -> NDArray[np.intp]:
        found = self._whole.positions(domain, constraints)
        return found[self._kept[found]] if domain == self._table else found

    def meeting(self, domain: str, constraints: Mapping[str, Value]) -> Mask:
        meets = self._whole.meeting(domain, constraints)
        return meets & self._kept if domain == self._table else meets

    def rows(
        self, domain: str, constraints: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        if domain != self._table or order or not any(map(phrases_of, constraints.values())):
            return super().rows(domain, constraints, order=order, limit=limit, offset=offset)
        # The best matches for words are ranked among all the rows.
        table, found = self.tables[domain], self._whole.positions(domain, constraints)
        left_out = {tuple(table.row(it).values()) for it in found[~self._kept[found]].tolist()}
        rows = self._whole.rows(domain, constraints, limit=offset + limit + len(left_out))
        return list(islice((it for it in rows if tuple(it.values()) not in left_out), offset, offset + limit))
