"""The owner's rules, which a booking must pass as it is recorded: the row, its capacity and the callback."""

import logging
import runpy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from slotwise.actions.ledger import Booking, Ledger
from slotwise.dialogue import Row, Scalar
from slotwise.domains.actions import Capacity
from slotwise.domains.file import DomainFile
from slotwise.errors import SlotwiseError
from slotwise.policy.wording import Voice
from slotwise.tables import SqlDatabase
from slotwise.tables.cells import read_amount
from slotwise.tables.headers import words

_log = logging.getLogger("slotwise")


class RefusedError(Exception):
    """A callback raises this to turn a booking down. Its message, if it has one, is told to the user."""


class FullError(Exception):
    def __init__(self, day: date) -> None:
        self.day = day


class GoneError(Exception):
    """The row is no longer in the table."""


class Desk:
    def __init__(self, file: DomainFile, folder: Path, database: SqlDatabase, ledger: Ledger) -> None:
        self.database, self.ledger = database, ledger
        names = dict(zip(file.tables, database.tables, strict=True))
        self.actions = {
            name: action.model_copy(update={"table": names[file.table_of(name)], "label": action.label or words(name)})
            for name, action in file.actions.items()
        }
        self._callbacks = {name: _load(folder, it.callback) for name, it in file.actions.items() if it.callback}

    def record(self, booking: Booking) -> None:
        """It raises `FullError`, `GoneError`, `RefusedError`, `OutdatedError` or `SlotwiseError`, or else is done."""
        self.ledger.write(booking, partial(self._approve, booking))

    def full_day(self, booking: Booking, rivals: Sequence[Booking] | None = None) -> date | None:
        """The first on which there is no room for it."""
        row, capacity = self._whole_row(booking), self.actions[booking.action].capacity
        if not (row and capacity and booking.holds):
            return None
        taken = Counter(booking.holds)
        for each in self.ledger.rivals(booking) if rivals is None else rivals:
            taken.update(each.holds or holds_of(each.details, capacity))
        return next((date.fromisoformat(day) for day in booking.holds if taken[day] > _room(row, capacity)), None)

    def _approve(self, booking: Booking, rivals: Sequence[Booking]) -> None:
        row = self._whole_row(booking)
        if booking.status == "confirmed" and not row:
            raise GoneError
        if booking.status == "confirmed" and (day := self.full_day(booking, rivals)):
            raise FullError(day)
        if callback := self._callbacks.get(booking.action):
            _ask(callback, booking, row)

    def _whole_row(self, booking: Booking) -> Row:
        """With its hidden cells, or empty if it is gone."""
        table = self.database.tables.get(booking.table)
        if table is None or set(booking.key) != set(table.domain.key):
            return {}
        found = self.database.positions(table.name, {name: {"any_of": [it or 0]} for name, it in booking.key.items()})
        if len(found) != 1:
            return {}
        row = table.row(found[0])
        # A key that has passed to another row since the summary is not what the user agreed to.
        if booking.revision == 1 and Voice(table.language).name(table.domain, row) != booking.row_name:
            return {}
        return row | {header: cells[found[0]] for header, cells in table.hidden.items()}


def holds_of(details: Mapping[str, Scalar], capacity: Capacity | None) -> dict[str, int]:
    """How much is taken on each day. A slot that is not given counts as one."""
    if capacity is None or capacity.date not in details:
        return {}
    first, until = date.fromisoformat(str(details[capacity.date])), details.get(capacity.until, 1)
    length = (date.fromisoformat(until) - first).days if isinstance(until, str) else int(until)
    days = range(min(max(length, 1), (date.max - first).days + 1))
    return {(first + timedelta(day)).isoformat(): int(details.get(capacity.takes, 1)) for day in days}


def _room(row: Row, capacity: Capacity) -> float:
    """A cell that is no number leaves none."""
    if not isinstance(capacity.per_day, str):
        return capacity.per_day
    cell = row[capacity.per_day] or 0
    return int(cell) if isinstance(cell, bool) else amount.number if (amount := read_amount(cell, ".")) else 0


def _ask(callback: Callable[[Booking, Row], object], booking: Booking, row: Row) -> None:
    try:
        verdict = callback(deepcopy(booking), row)
    except RefusedError:
        raise
    except Exception as error:
        _log.exception("The callback of %s failed.", booking.action)
        raise SlotwiseError(f"The callback of {booking.action} failed, so nothing was recorded.") from error
    if verdict is False:
        raise RefusedError
    if verdict is not None and verdict is not True:
        raise SlotwiseError(
            f"The callback of {booking.action} returned a {type(verdict).__name__}, so nothing was recorded. "
            "Return True to accept, and return False or raise slotwise.RefusedError to refuse."
        )


def _load(folder: Path, name: str) -> Callable[[Booking, Row], object]:
    file, _, function = name.rpartition(":")
    try:
        found = runpy.run_path(str(folder / file)).get(function)
    except Exception as error:
        raise SlotwiseError(f"{folder / file}: {type(error).__name__}: {error}. Correct the callback.") from error
    if not callable(found):
        raise SlotwiseError(f"{folder / file} has no function {function!r}. Write it, or correct `callback`.")
    return found  # type: ignore[no-any-return]
