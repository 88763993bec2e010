"""Leaving out of one turn's search the rows that are not free."""

from slotwise.dialogue import Belief, Database
from slotwise.policy.form.availability.free_rows import Remaining, free_rows
from slotwise.policy.form.availability.offers import Offers
from slotwise.policy.form.form import Form
from slotwise.policy.form.state import FormState
from slotwise.policy.results import order_for
from slotwise.policy.state import PolicyState
from slotwise.tables import SqlDatabase
from slotwise.tables.subset import Subset

_OF_ALL_ROWS = ("list", "count", "values", "average", "median", "total")


class Narrowing:
    """`search` is the search's memory from the turn before."""

    def __init__(self, database: Database, state: FormState, search: PolicyState) -> None:
        self._whole, self._state, self._search = database, state, search
        self.searched = database
        """The rows that the search replies from."""
        self.shown = database
        """Those for the answer. They differ if no match is free, since the search must still have rows to speak of."""
        self.is_none_free = False
        self._is_news = False

    def apply(self, form: Form, belief: Belief, *, is_asked: bool, is_searching: bool) -> None:
        """With `is_asked`, this message gave the day or asked what is free. With `is_searching`, rows are sought."""
        if not isinstance(whole := self._whole, SqlDatabase):
            return
        table, search, state = form.action.table, self._search, self._state
        constraints = belief.state.get(table, {})
        matching = whole.positions(table, constraints)
        # Whoever names a row that is full is told so, and not that there is no such row.
        is_named = len(matching) == 1 or (form.naming in constraints and not form.has_slot_rows)
        # But of a chain's branches, which share a name, those that are free are meant.
        is_named &= len(matching) < 2 or len(set(map(form.rows.name_at, matching[:2].tolist()))) > 1
        # Otherwise the rows stay as the user last saw them, and "the second one" is counted among those.
        is_new = (is_asked and belief.place is None) or table not in search.searches
        is_new = is_new or constraints != search.state.get(table, {})
        is_new = is_new or order_for(table, belief) != search.searches[table].order
        is_new = is_new or (belief.intent is not None and belief.intent.name in _OF_ALL_ROWS)
        is_due = is_searching and not is_named and (is_new or state.is_filtered)
        free = free_rows(form, is_asked=form.draft is state.enquiry) if is_due else None
        if is_new and is_searching:
            state.is_filtered = free is not None
        searched = shown = whole
        if free is not None:
            offered = search.offered if search.domain == table and not is_new else None
            if offered and (position := form.rows.find(offered)) is not None:
                free[position] = True
            self._is_news = is_new and len(matching) > 0 and (not free[matching].all() or (is_asked and form.has_day))
            self.is_none_free = self._is_news and not free[matching].any()
            shown = Subset(whole, table, free)
            searched = shown if (free[matching] if len(matching) else free).any() else whole
        has_stock = form.capacity.stock is not None
        self.searched, self.shown = (Remaining(it, form) if has_stock else it for it in (searched, shown))

    def preface(self, form: Form) -> list[str]:
        """Return what goes before the search's own reply."""
        if not self._is_news or self.is_none_free:
            return []
        if form.capacity.stock is not None:
            return [form.say("only_in_stock")]
        return [form.say("only_free", period=Offers(form, []).period()) if form.has_day else form.say("only_to_come")]
