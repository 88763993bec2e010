"""The rows that a search finds, and how far the talk has got among them."""

from slotwise.dialogue import DONTCARE, Belief, Database, Domain, Order, Row, Slot, Value
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.search import nearest
from slotwise.policy.state import Search

_RECENT_ROWS = 100


def order_for(domain: str, belief: Belief) -> Order | None:
    """The belief's ordering, if it is one of this table."""
    return belief.order if belief.order and belief.order.slot.startswith(f"{domain}.") else None


class Results:
    """One turn's search of one table. `last` is the memory of the turn before, and `search` that for the next."""

    def __init__(self, nlg: TemplateNLG, database: Database, domain: Domain, belief: Belief, last: Search) -> None:
        self.database, self.domain, self.last = database, domain, last
        self.slots = {slot.name: slot for slot in domain.slots}
        constraints = belief.state.get(domain.name, {})
        self.slots |= {name: nlg.slot_under(domain, name) for name in (*last.constraints, *constraints)}
        kept = {slot: value for slot, value in last.constraints.items() if constraints.get(slot) == value}
        self.naming = next((it.name for it in domain.slots if it.names_row and it.name in constraints), None)
        # Whoever names a row means that row, so any other constraint gives way first.
        self.constraints = ({self.naming: constraints[self.naming]} if self.naming else {}) | kept | constraints
        self.order = order_for(domain.name, belief)
        self.changed = constraints != last.constraints or self.order != last.order
        self.matches = database.count(domain.name, constraints)
        # With no match, what is offered and asked about is one of the nearest rows.
        near = None if self.matches else nearest(database, domain, self.constraints, self.order)
        self._pool = (self.constraints, self.order) if self.matches else near
        self.available = self.matches or (database.count(domain.name, self._pool[0]) if self._pool else 0)
        # A request for another table's phone number is one for this table's.
        names = dict.fromkeys(request.partition(".")[2] for request in belief.requests)
        self.requested = [self.slots[name] for name in names if name in self.slots]
        self.search = last.model_copy(
            update={"constraints": self.constraints, "order": self.order, "nearest": near, "asks": {**last.asks}}
        )
        if self.changed:
            self.search.settled, self.search.named, self.search.page = False, 0, 0
        self.offered: Row | None = None
        self.put_on_offer(self._position_still_on_offer(is_asked_about=bool(belief.requests)))

    @property
    def news(self) -> dict[str, Value]:
        """The constraints that this turn gave."""
        return {slot: value for slot, value in self.constraints.items() if self.last.constraints.get(slot) != value}

    @property
    def sorted_by(self) -> Slot | None:
        return self.slots.get(self.order.slot.partition(".")[2]) if self.order else None

    @property
    def is_one_named_row(self) -> bool:
        if self.available != 1 or self._pool is None or self.naming is None:
            return False
        if not self.constraints.keys() <= {slot.name for slot in self.domain.slots}:
            return False  # No one cell says what the row has in place of words that are sought in several.
        return isinstance(name := self._pool[0].get(self.naming), str) and name != DONTCARE

    def rows(self, limit: int, offset: int = 0) -> list[Row]:
        if self._pool is None:
            return []
        return self.database.rows(self.domain.name, self._pool[0], order=self._pool[1], limit=limit, offset=offset)

    def turn_page(self, limit: int, offset: int) -> list[Row]:
        """Return some rows to list, and remember that they were."""
        rows = self.rows(limit, offset)
        self.search.page, self.search.named = offset, offset + len(rows)
        return rows

    def put_on_offer(self, position: int | None) -> Row:
        row = {} if position is None else self.rows(1, position)[0]
        self.search.position, self.search.key, self.offered = position, self.domain.key_of(row), row or None
        self.search.named = max(self.search.named, 0 if position is None else position + 1)
        return row

    def labels(self, names: list[str]) -> list[str]:
        return [self.slots[name].spoken_name for name in names]

    def _position_still_on_offer(self, is_asked_about: bool) -> int | None:
        """A constraint that comes with a question ("has it got parking?") stays with the row on offer, if that fits."""
        position, is_kept = self.last.position, self.matches and is_asked_about and self.order == self.last.order
        if position is None or (self.changed and not is_kept):
            return None
        if [self.last.key] == [self.domain.key_of(row) for row in self.rows(1, position)]:
            return position
        keys = list(map(self.domain.key_of, self.rows(position + _RECENT_ROWS)))
        return keys.index(self.last.key) if self.last.key in keys else None
