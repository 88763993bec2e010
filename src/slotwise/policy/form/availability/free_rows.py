"""The rows that a search goes by: those that are free when the user wants them, with the stock that is left."""

from collections.abc import Mapping
from datetime import date
from functools import reduce
from operator import or_

from slotwise.dialogue import Order, Row, Value
from slotwise.policy.form.availability.diary import ALL_DAY
from slotwise.policy.form.form import Form
from slotwise.tables import SqlDatabase
from slotwise.tables.index import Mask


def free_rows(form: Form, *, is_asked: bool) -> Mask | None:
    """Return, for each row, whether it has room for the draft, or None if nothing is to be left out.

    A row that is a slot always has a date. What is sold out is left out only if the user `is_asked` for what is not.
    """
    draft, capacity, diary = form.draft, form.capacity, form.rows.diary()
    day, time = draft.sure_of(capacity.date), draft.sure_of(capacity.time)
    window = (time, time) if time else (draft.when and draft.when.window) or ALL_DAY
    days = [date.fromisoformat(day)] if day else draft.when.days if draft.when else []
    if days := [it for it in days if it >= form.today]:
        return reduce(or_, (diary.having(it, window) for it in days))
    return diary.having(None) if form.timetable.date_column or (is_asked and capacity.stock is not None) else None


class Remaining(SqlDatabase):
    """A database, for one turn, whose rows show the stock that is left. `form` is any of the action that sells it."""

    def __init__(self, source: SqlDatabase, form: Form) -> None:
        vars(self).update(vars(source), positions=source.positions, meeting=source.meeting)
        self._source, self._form, self._left = source, form, dict[int, int]()

    def rows(
        self, domain: str, constraints: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        rows, form = self._source.rows(domain, constraints, order=order, limit=limit, offset=offset), self._form
        column = str(form.capacity.stock)
        counted = (it for it in rows if domain == form.action.table and type(it.get(column)) is int)
        placed = {place: row for row in counted if (place := form.rows.find(row)) is not None}
        if unread := [it for it in placed if it not in self._left]:
            diary = form.rows.diary(unread, is_new=True)
            self._left |= {it: diary.left(it) for it in unread}
        for place, row in placed.items():
            row[column] = self._left[place]
        return rows
