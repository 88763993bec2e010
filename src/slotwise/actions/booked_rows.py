"""Which of today's rows a booking is for. The table may have been edited in any way since it was made."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from slotwise.actions.ledger import Sold
from slotwise.dialogue import Row
from slotwise.policy.form import Booking
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables import Table
from slotwise.tables.keys import loose, loose_key


class Match(NamedTuple):
    """Rows, by position."""

    held: list[int]
    """Those on which the booking takes room. In doubt they are all that it might mean, so that none is overbooked."""
    row: int | None
    """The one that the user booked, if that can be told."""
    is_exact: bool
    """One row has both its key and its name."""


class BookedRows:
    """`naming` is the column that says what is booked, where that is not the one that names the rows."""

    def __init__(self, table: Table, naming: str | None = None) -> None:
        self.table, self._nlg = table, TemplateNLG(table.language)
        named_by = next((slot.name for slot in table.domain.slots if slot.names_row), None)
        self._names, self._is_renamed = naming or named_by, naming not in (None, named_by)
        self._name_at: dict[int, str] = {}

    def match(self, booking: Booking | Sold) -> Match:
        keyed, name = self._by_key.get(loose_key(booking.key.values()), []), loose(booking.row_name)
        if exact := [position for position in keyed if self._is_called(position, name)]:
            # Loosely, "013" is "13" and (1, 2) is (2, 1), and a table may have both.
            exact = [position for position in exact if self.key(position) == booking.key] or exact
            return Match(exact, exact[0] if len(exact) == 1 else None, is_exact=len(exact) == 1)
        named = self._by_name.get(name, [])
        return Match([*keyed, *named], named[0] if len(named) == 1 else None, is_exact=False)

    def key(self, position: int) -> Row:
        return self.table.domain.key_of(self.table.row(position))

    def name(self, position: int) -> str:
        if position not in self._name_at:
            self._name_at[position] = self.name_of(self.table.row(position))
        return self._name_at[position]

    def name_of(self, row: Row) -> str:
        if self._is_renamed and (cell := row[str(self._names)]) is not None:
            return str(cell)
        return self._nlg.name(self.table.domain, row)

    def named(self, name: str) -> list[int]:
        """The rows that have this name."""
        return self._by_name.get(loose(name), [])

    def whole(self, position: int) -> Row:
        """The row with its hidden cells."""
        return self.table.row(position) | {header: cells[position] for header, cells in self.table.hidden.items()}

    def _is_called(self, position: int, name: str) -> bool:
        """Any cell will do, since the owner may have chosen another column to name the rows."""
        return name == loose(self.name(position)) or name in map(loose, self.whole(position).values())

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        keys = zip(*(it.cells for it in self.table.columns if it.header in self.table.domain.key), strict=True)
        found = defaultdict(list)
        for position, key in enumerate(keys):
            found[loose_key(key)].append(position)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for column in (it for it in self.table.columns if it.header == self._names):
            for position, cell in enumerate(column.cells):
                if cell is not None:
                    found[loose(self.name_of({column.header: cell}))].append(position)
        return found
