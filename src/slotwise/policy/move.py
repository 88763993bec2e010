"""One reply about one table."""

from collections.abc import Iterator, Sequence

from slotwise.dialogue import (
    DONTCARE,
    Belief,
    Database,
    Domain,
    Order,
    Row,
    Scalar,
    Slot,
)
from slotwise.policy.nlg import TemplateNLG, is_stray
from slotwise.policy.search import Question, best_question, nearest, satisfiable_part
from slotwise.policy.state import PolicyState, Search

FEW_ROWS = 3
_FEW_OPTIONS = 5
_DETAILS = 3
_RECENT_ROWS = 100
_ORDERINGS = {"number": ("ascending", "descending"), "time": ("earliest", "latest"), "date": ("earliest", "latest")}


def order_for(domain: str, belief: Belief) -> Order | None:
    """The belief's ordering, if it is one of this table."""
    return belief.order if belief.order and belief.order.slot.startswith(f"{domain}.") else None


class Move:
    """Taking its `sentences` leaves the next memory in `after`."""

    def __init__(
        self, nlg: TemplateNLG, database: Database, domain: Domain, belief: Belief, before: PolicyState
    ) -> None:
        self.nlg, self.database, self.domain, self.belief, self.before = nlg, database, domain, belief, before
        self.slots = {slot.name: slot for slot in domain.slots}
        self.last = before.searches.get(domain.name, Search())
        constraints = belief.state.get(domain.name, {})
        self.slots |= {name: nlg.slot_under(domain, name) for name in (*self.last.constraints, *constraints)}
        kept = {slot: value for slot, value in self.last.constraints.items() if constraints.get(slot) == value}
        self.naming = next((it.name for it in domain.slots if it.names_row and it.name in constraints), None)
        # Whoever names a row means that row, so any other constraint gives way first.
        self.constraints = ({self.naming: constraints[self.naming]} if self.naming else {}) | kept | constraints
        self.order = order_for(domain.name, belief)
        self.changed = constraints != self.last.constraints or self.order != self.last.order
        self.matches = database.count(domain.name, constraints)
        # With no match, what is offered and asked about is one of the nearest rows.
        near = None if self.matches else nearest(database, domain, self.constraints, self.order)
        self.pool = (self.constraints, self.order) if self.matches else near
        self.available = self.matches or (database.count(domain.name, self.pool[0]) if self.pool else 0)
        self.search = self.last.model_copy(
            update={"constraints": self.constraints, "order": self.order, "nearest": near, "asks": {**self.last.asks}}
        )
        self.after = PolicyState(domain=domain.name, searches={**before.searches, domain.name: self.search})
        if self.changed:
            self.search.settled, self.search.named = False, 0
        self._put_on_offer(self._position_still_on_offer())

    def sentences(self, opening: bool) -> Iterator[str]:
        # New constraints, or a new table, say more than "no" or "thanks" does.
        newly_named = self.before.domain != self.domain.name and len(self.database.schema.domains) > 1
        act = None if self.changed or (newly_named and self.belief.act == "thanks") else self.belief.act
        offered = self.after.offered
        moving_on = act == "another" or (act == "deny" and offered is not None and not self.search.settled)
        is_pointed_at = self.belief.place is not None and not self.changed and self.available > 0
        if act in ("bye", "thanks") and not self.belief.requests and not is_pointed_at:
            self.search.settled = True
            yield self.nlg.say(act)
            return
        goes_on = is_pointed_at or offered or self.belief.requests or act in ("select", "affirm", "another")
        if not self.matches and (self.changed or not self.available or not goes_on):
            yield from self._explain_no_match()
            return
        if self.changed:
            yield from self._acknowledge()
        if is_pointed_at:
            yield from self._turn_to(self.belief.place or 0)
        elif not self.matches and offered is None and not self.belief.requests:
            yield from self._offer(0)
        elif moving_on or self.belief.requests:
            yield from self._offer_and_answer(moving_on)
        elif act == "deny" and self.last.settled:
            yield self.nlg.say("all_right")
        elif offered is not None:
            yield from self._stay_with(offered)
        else:
            yield from self._narrow(opening)

    def _is_one_named_row(self) -> bool:
        if self.available != 1 or self.pool is None or self.naming is None:
            return False
        return isinstance(name := self.pool[0].get(self.naming), str) and name != DONTCARE

    def _position_still_on_offer(self) -> int | None:
        """A constraint that comes with a question ("has it got parking?") stays with the row on offer, if that fits."""
        position, is_kept = self.last.position, self.matches and self.belief.requests and self.order == self.last.order
        if position is None or (self.changed and not is_kept):
            return None
        if [self.last.key] == [self.domain.key_of(row) for row in self._rows(1, position)]:
            return position
        keys = list(map(self.domain.key_of, self._rows(position + _RECENT_ROWS)))
        return keys.index(self.last.key) if self.last.key in keys else None

    def _put_on_offer(self, position: int | None) -> Row:
        row = {} if position is None else self._rows(1, position)[0]
        self.search.position, self.search.key, self.after.offered = position, self.domain.key_of(row), row or None
        self.search.named = max(self.search.named, 0 if position is None else position + 1)
        return row

    def _turn_to(self, place: int) -> Iterator[str]:
        """As in "the second one". The last one is the last that has been named."""
        nlg, position = self.nlg, place - 1 if place > 0 else max(min(self.search.named, self.available) - 1, 0)
        if position >= self.available:
            yield nlg.say("no_such_place", count=nlg.count(self.available))
            return
        row = self._put_on_offer(position)
        if self.belief.requests:
            yield from self._answer(row, fresh=False)
            return
        self.search.settled, self.after.accepted = False, self.belief.act == "select"
        yield nlg.say("picked", row=nlg.name(self.domain, row))
        yield from self._describe(row)

    def _acknowledge(self) -> Iterator[str]:
        nlg, before = self.nlg, self.last.constraints
        news = {slot: value for slot, value in self.constraints.items() if before.get(slot) != value}
        if list(news) == [self.naming] and before.keys() <= self.constraints.keys() and self._is_one_named_row():
            return  # The offer or the answer names it, which says what was understood.
        if any(value != DONTCARE for value in news.values()) or self.belief.act == "undo":
            yield nlg.say("understood", search=nlg.many(self.domain, self.constraints))
        elif dropped := [slot for slot in before if slot not in self.constraints]:
            yield nlg.say("dropped", slots=nlg.both(self._labels(dropped)))
        if free := [slot for slot, value in news.items() if value == DONTCARE]:
            yield nlg.say("any_will_do", slots=nlg.either(self._labels(free)))
        if self.constraints != before or not self.order:
            yield nlg.say("one_matches" if self.matches == 1 else "several_match", count=nlg.count(self.matches))
        if self.order and self.order != self.last.order and self.matches > 1:
            slot = self.database.schema.slots[self.order.slot]
            messages = _ORDERINGS.get(slot.type, ("sorted", "sorted"))
            yield nlg.say(messages[self.order.descending], slot=slot.spoken_name)

    def _narrow(self, opening: bool) -> Iterator[str]:
        """Ask a question while one is worth asking, and then offer a row."""
        nlg, asked, again = self.nlg, self.before.asked, None
        if not self.changed and self.belief.act not in ("undo", "select"):
            if asked and self.before.domain == self.domain.name:
                again = asked.partition(".")[2]
                yield from [nlg.say("missed"), *nlg.referral()] if self.belief.act is None else []
            elif len(self.database.schema.domains) == 1:
                yield from [nlg.say("hello")] if opening else []
                yield nlg.abilities([self.domain])
            elif self.matches > 1 and not self.constraints:
                yield nlg.say("total", count=nlg.count(self.matches), nouns=nlg.many(self.domain))
        question = None
        if self.matches > FEW_ROWS and not self.order and (self.changed or self.belief.act != "select"):
            question = best_question(self.database, self.domain, self.constraints, self.search.asks, again)
        yield from self._ask(question) if question else self._offer(0)

    def _ask(self, question: Question) -> Iterator[str]:
        slot, tally = question
        self.after.asked = f"{self.domain.name}.{slot.name}"
        self.search.asks[slot.name] = self.search.asks.get(slot.name, 0) + 1
        yield self.nlg.question(slot)
        if slot.type == "boolean":
            return
        if len(tally) <= _FEW_OPTIONS:
            yield self.nlg.say("options", values=self._choice(slot, list(tally)))
        elif slot.type != "string":
            yield self._range("range", slot, list(tally))
        elif self.search.asks[slot.name] > 1:
            yield self.nlg.say("examples", values=self._choice(slot, list(tally)[:_DETAILS]))

    def _offer(self, position: int) -> Iterator[str]:
        nlg = self.nlg
        if self.changed and 1 < self.matches <= FEW_ROWS and not self.belief.requests and (names := self._names()):
            yield nlg.say("listing", rows=nlg.both(names))
        row, self.search.settled = self._put_on_offer(position), False
        message = "offer_next" if position else "offer_only" if self.matches == 1 and self.changed else "offer"
        yield nlg.say(message, row=nlg.name(self.domain, row))
        yield from self._describe(row)

    def _describe(self, row: Row) -> Iterator[str]:
        if details := self._details(row):
            yield self.nlg.say("describe", thing=self.nlg.row(self.domain, row, details))

    def _names(self) -> list[str]:
        """Those of the first few rows, if they tell them apart."""
        names = [self.nlg.name(self.domain, row) for row in self._rows(FEW_ROWS)]
        if len(set(names)) < len(names) or not any(slot.names_row for slot in self.domain.slots):
            return []
        self.search.named = max(self.search.named, len(names))
        return names

    def _details(self, row: Row) -> list[str]:
        """The columns that tell the user most: what they sorted or bounded by, and then what they left open."""
        untold = [
            slot.name
            for slot in self.domain.slots
            if slot.informable and not slot.names_row and slot not in self._requested()
            if (cell := row[slot.name]) is not None
            and not is_stray(slot, cell)
            and cell != self.constraints.get(slot.name)
        ]
        ordered_by = self.order.slot.partition(".")[2] if self.order else None
        ranked = sorted(untold, key=lambda it: (it != ordered_by, self.constraints.get(it, DONTCARE) == DONTCARE))
        return ranked[:_DETAILS]

    def _offer_and_answer(self, moving_on: bool) -> Iterator[str]:
        nlg, position = self.nlg, self.search.position
        fresh = position is None or (moving_on and position + 1 < self.available)
        if fresh:
            yield from self._offer(0 if position is None else position + 1)
        elif moving_on:
            yield nlg.say("no_more" if self.available > 1 else "no_other", count=nlg.count(self.available))
            if limiting := [
                it for it, value in self.constraints.items() if value != DONTCARE and not self.slots[it].names_row
            ]:
                yield nlg.say("loosen", slots=nlg.either(self._labels(limiting)))
        yield from self._answer(self.after.offered or {}, fresh)

    def _answer(self, row: Row, fresh: bool) -> Iterator[str]:
        nlg = self.nlg
        slots = [slot for slot in self._requested() if not (fresh and slot.names_row)]
        if slots:
            yield nlg.answer(self.domain, row, slots, just_named=fresh)
        if not self._requested() and self.belief.requests:
            known = self.database.schema.slots
            labels = dict.fromkeys(known[key].spoken_name if key in known else key for key in self.belief.requests)
            yield nlg.say("no_column", slots=nlg.either(labels), nouns=nlg.many(self.domain))
        if self.belief.requests and not any(row[slot.name] is not None for slot in self._requested()):
            yield from nlg.referral()

    def _stay_with(self, row: Row) -> Iterator[str]:
        nlg, act, name = self.nlg, self.belief.act, self.nlg.name(self.domain, row)
        if act == "select" or (act == "affirm" and not self.search.settled):
            self.search.settled = self.after.accepted = True
            yield nlg.say("accepted", row=name)
            if details := nlg.contact_details(self.domain, row):
                yield nlg.say("can_tell", slots=nlg.either(details[:_DETAILS]))
            return
        if act is None and self.before.domain == self.domain.name:
            yield from [nlg.say("missed"), *nlg.referral()]
        yield nlg.say("next_steps", row=name)

    def _explain_no_match(self) -> Iterator[str]:
        nlg, domain = self.nlg, self.domain
        kept = satisfiable_part(self.database, domain, self.constraints)
        failing = {slot: value for slot, value in self.constraints.items() if slot not in kept}
        absent = {slot: value for slot, value in failing.items() if not self.database.count(domain.name, {slot: value})}
        yield nlg.say("no_match", search=nlg.many(domain, self.constraints))
        if self._is_one_named_row():
            # What the row has in place of the failing constraints, and whatever was asked about it.
            row = self._put_on_offer(0)
            told = [slot for slot in domain.slots if slot.name in failing or slot in self._requested()]
            yield nlg.answer(domain, row, told, just_named=False)
            return
        if absent and any(value != DONTCARE for value in kept.values()):
            phrases = (nlg.constraints(domain, {slot: value}) for slot, value in absent.items())
            yield nlg.say("none_at_all", wish=nlg.either(phrases))
        found = nlg.counted(self.database.count(domain.name, kept), domain, kept)
        yield nlg.say("without_it", slots=nlg.both(self._labels(list(failing))), found=found)
        slot = self.slots[next(iter(failing))]
        if slot.type != "boolean" and (values := list(self.database.tally(domain.name, kept, slot.name))):
            if slot.type == "string" or len(values) <= _DETAILS:
                yield nlg.say("instead", slot=slot.spoken_name, values=self._choice(slot, values[:_DETAILS]))
            else:
                yield self._range("range_instead", slot, values)
        if len(names := self._names()) == 1:
            yield nlg.say("one_nearest", row=names[0])
        elif names:
            yield nlg.say("nearest", rows=nlg.both(names))

    def _requested(self) -> list[Slot]:
        """A request for another table's phone number is one for this table's."""
        names = dict.fromkeys(request.partition(".")[2] for request in self.belief.requests)
        return [self.slots[name] for name in names if name in self.slots]

    def _rows(self, limit: int, offset: int = 0) -> list[Row]:
        if self.pool is None:
            return []
        return self.database.rows(self.domain.name, self.pool[0], order=self.pool[1], limit=limit, offset=offset)

    def _labels(self, names: Sequence[str]) -> list[str]:
        return [self.slots[name].spoken_name for name in names]

    def _choice(self, slot: Slot, values: list[Scalar]) -> str:
        ordered = values if slot.type == "string" else sorted(values)
        return self.nlg.either(self.nlg.value(slot, value) for value in ordered)

    def _range(self, message: str, slot: Slot, values: list[Scalar]) -> str:
        low, high = (self.nlg.value(slot, value) for value in (min(values), max(values)))
        return self.nlg.say(message, slot=slot.spoken_name, low=low, high=high)
