"""Answering questions about what is free, in a booking or before one, and taking up what they were offered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from slotwise.dialogue import Belief, Intent, Row, Value
from slotwise.policy.form.availability.choice import choice_of
from slotwise.policy.form.availability.narrowing import Narrowing
from slotwise.policy.form.availability.offers import Offers
from slotwise.policy.form.availability.question import Question
from slotwise.policy.form.draft import CHANGE, Draft
from slotwise.policy.form.filling import SlotFiller
from slotwise.policy.form.form import Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.form.subject import tables_meant
from slotwise.policy.state import PolicyState


class Enquiries:
    """For one turn. Until the user asks to book, what they have in mind is a draft with no reference.

    `read` gives the message's details for a form, and `search` is the search's memory from the turn before.
    """

    def __init__(
        self, policy: FormPolicy, message: Message, read: Callable[[Form], SlotFiller], search: PolicyState
    ) -> None:
        self._policy, self._state, self._message, self._read = policy, policy.state, message, read
        self._bookings, self._nlg, self._search = policy.bookings, policy.nlg, search
        self.narrowing = Narrowing(policy.bookings.database, policy.state, search)
        self.heard: Question | None = None
        """The question that this turn has put to the draft, where the search must say which rows it is about."""
        self._remarks: list[str] = []

    @cached_property
    def tables(self) -> list[str]:
        """Those that the message may be about."""
        enquiry = self._state.enquiry
        in_view = self._bookings.actions[enquiry.action].table if enquiry and enquiry.offers else self._search.domain
        return tables_meant(self._message, self._bookings.database, self._nlg, in_view)

    def form(self) -> Form | None:
        """Return the form that a question about what is free would be put to."""
        actions, timetables, state = self._bookings.actions, self._bookings.timetables, self._state
        if state.draft:
            return self._policy.form(state.draft) if state.draft.action in timetables else None
        names = [name for name in timetables if actions[name].table in self.tables]
        names = [it for it in names if self._message.has([actions[it].label, *actions[it].verbs])] or names
        stocked = [it for it in names if timetables[it].capacity.stock is not None]
        names = (self._message.has("free_of_stock") and stocked) or sorted(names, key=stocked.__contains__)
        if state.enquiry and state.enquiry.action in names:
            return self._policy.form(state.enquiry)
        # A date that may be another table's is left for the tracker.
        is_told = len(self.tables) == 1 or (len({actions[it].table for it in names}) == 1 and self._message.has("free"))
        return self._policy.form(Draft(action=names[0], reference="")) if names and is_told else None

    def question(self, form: Form) -> Question:
        return Question(self._message, self._read(form), form)

    def is_raised(self) -> bool:
        """Whether the message is about what is free, may answer an offer, or orders goods by name."""
        if (form := self.form()) is None:
            return False
        question = self.question(form)
        if question.is_order and self._message.whole_rows:
            return True
        return question.is_open or question.is_dated or (bool(form.draft.offers) and not question.strange)

    def put(self, question: Question, form: Form) -> list[str]:
        """Give the draft the question's details. Return what must be said of them."""
        form.draft.asks = {}
        remarks = form.take(question.filled)
        question.put_to(form)
        return remarks

    def choose(self, form: Form) -> list[str]:
        """Return the reply if the message takes or turns down what the last reply offered, and otherwise nothing."""
        draft, message, policy = form.draft, self._message, self._policy
        is_open = draft.offers or (policy.asked and not draft.reference)
        if is_open and not draft.reference and message.is_just("abandon"):
            self._state.enquiry = None
            return [self._nlg.say("all_right")]
        if not is_open or message.has("cancel") or message.has("abandon"):
            return []
        if message.is_only("no"):
            draft.offers = []
            return form.ask(CHANGE) if draft.reference and draft.key else [self._nlg.say("all_right")]
        question = self.question(form)
        is_question = question.is_enquiry and not (question.place and draft.offers[1:])
        if is_question or question.strange or (question.filled.is_relative and not draft.reference):
            return []
        if len(guess := draft.unsure.get(policy.asked or "", [])) == 1 and message.is_yes():
            self._remarks = form.fill({str(policy.asked): guess[0]})
            return self._without_search(question, form)
        choice = choice_of(question, draft.offers)
        # Whoever answers "what time?" with one that was not offered has begun to book all the same.
        is_answer = (question.filled.values or message.is_yes()) and not (question.others or question.end)
        if choice is None and not (
            is_answer and draft.key and not (draft.reference or message.is_enquiry or message.asks)
        ):
            return []
        is_underway = draft.reference and draft.key and choice and choice.opening.name == draft.row_name
        remarks = [] if choice and choice.is_by_place else form.take(question.filled)
        if choice:
            form.choose(choice.opening)
        if choice and choice.opening.details and form.lacks_details:
            remarks.append(form.say("noted", details=form.summary(choice.opening.details)))
        if is_underway:
            return [*remarks, *policy.proceed(form)]
        self._state.begin(draft)
        return policy.take_up(form, form.rows.cells(), remarks, is_exact=False)

    def in_form(self, form: Form) -> list[str]:
        """Return the reply if the message asks what is free for the booking that is under way."""
        question = self.question(form)
        if not (question.is_open and question.names_only(form.draft.row_name)):
            return []
        is_about_others = question.is_about_rows and form.is_new and form.capacity.stock is None
        if is_about_others and question.is_dated:
            form.draft.forget_implied()
        remarks = self.put(question, form)
        if is_about_others:
            return [*remarks, *self._of_others(form, form.draft.row_name)]
        return [*remarks, *self._policy.proceed(form, is_asked=question.is_enquiry)]

    def about_another(self, form: Form) -> None:
        """A new booking may move to a row that the message names, which the search will then find."""
        if not (form.action.capacity and form.is_new and form.action.table in self.tables):
            return
        asked, self._policy.asked = self._policy.asked, None  # The row's name is not the user's.
        question = self.question(form)
        if question.strange or not (question.is_open or question.is_dated or form.has_slot_rows):
            self._policy.asked = asked
            return
        self._remarks = self.put(question, form)
        self.leave_to_search(question, form)

    def before_search(self) -> list[str]:
        """With no row being booked. Return the reply if it needs no search. If it does, `heard` is set."""
        if (form := self.form()) is None or not self._is_for_the_ledger(question := self.question(form), form):
            return []
        draft = form.draft
        if self._message.has("any_day") and not (draft.key or draft.reference or question.is_dated or question.others):
            self._state.enquiry = None
            return [self._nlg.say("any_will_do", slots=form.action.label_of(form.capacity.date))]
        self._remarks = self.put(question, form)
        if not draft.reference:
            self._state.enquiry, self._state.latest = draft, None
        if slot := next((it for it, options in draft.unsure.items() if options), None):
            self._remarks += form.ask(slot)
        if not question.needs_search:
            is_stuck = self._remarks and (draft.asked or not (draft.when or form.has_day))
            if sentences := self._remarks if is_stuck else self._without_search(question, form):
                return sentences
        self.leave_to_search(question, form)
        return []

    def narrow(self, belief: Belief, *, is_answered: bool) -> Belief:
        """Work out `narrowing`, and return the belief that the search is to reply to."""
        if belief.act in ("restart", "undo"):
            self._state.enquiry = None
        if belief.domain and not (self.heard or is_answered):
            self.tables = [belief.domain]
        if (form := self.form()) is None or (belief.act == "restart" and self._state.draft):
            return belief
        if self.heard and not is_answered:
            belief = self._listing(belief, form, self.heard)
        is_searching = not is_answered or (not form.draft.key and bool(self.heard or form.draft.offers))
        self.narrowing.apply(form, belief, is_asked=self.heard is not None, is_searching=is_searching)
        return belief

    def after_search(self, belief: Belief, search: PolicyState, is_starting: bool, remarks: list[str]) -> list[str]:
        """Return what the ledger says of the rows that the search found, or nothing if the search's reply will do."""
        if (form := self.form()) is None or (form.draft.reference and form.draft.key):
            return []
        draft, table, is_none_free = form.draft, form.action.table, self.narrowing.is_none_free
        is_changed = belief.state.get(table, {}) != self._search.state.get(table, {})
        is_due = self.heard or is_starting or is_none_free
        is_due = is_due or (is_changed and (draft is self._state.enquiry or form.has_day))
        # What was offered stands through a question about the row, but not once the search has moved on.
        is_aside = belief.requests or (belief.intent and belief.intent.name == "faq")
        if is_due or is_changed or (not is_aside and (search.offered != self._search.offered or belief.intent)):
            draft.key, draft.offers = {}, []
        if not is_due or search.domain != table:
            return []
        if self.heard and belief.place is not None and search.offered:
            return self.about_row(form, search.offered, remarks, is_exact=True)
        rows = form.rows.matching(constraints := self._constraints(form, belief))
        if belief.place is not None or search.accepted or not rows or (belief.requests and not self.heard):
            return []
        remarks = [*remarks, *map(self._nlg.not_used, belief.unused)]
        if form.rows.are_one(rows):
            draft.among, is_meant = constraints, form.has_slot_rows or self.heard or not draft.reference
            return self.about_row(form, form.rows.at(rows[0]), remarks, is_exact=not rows[1:]) if is_meant else []
        is_of_cells = belief.order is not None or (belief.intent is not None and belief.intent.name != "list")
        if is_none_free or (self._wants_openings(form) and not is_of_cells):
            return [*remarks, *self._remarks, *self._across(form, rows, constraints)]
        return []

    def without_tracker(self) -> list[str]:
        """Return the reply to a question that names no rows, though the tracker could not read it."""
        if not self.heard or self.heard.needs_search or (form := self.form()) is None:
            return []
        constraints = self._constraints(form)
        return [*self._remarks, *self._across(form, form.rows.matching(constraints), constraints)]

    def preface(self) -> list[str]:
        """Return what goes before the search's own reply."""
        return [*self._remarks, *(self.narrowing.preface(form) if (form := self.form()) else ())]

    def about_row(self, form: Form, row: Row, remarks: Sequence[str], *, is_exact: bool) -> list[str]:
        """Go on with the one row that is meant: book it if the user has asked to, and otherwise say what it has."""
        draft, remarks = form.draft, [*remarks, *self._remarks]
        if draft.reference:
            return self._policy.take_up(form, row, remarks, is_exact=is_exact)
        form.put_on(row)
        draft.offers = []
        if draft.asked:  # Which date or time is meant.
            return remarks
        return [*remarks, *Offers(form).tell(counts=self._message.has("free_count"))]

    def leave_to_search(self, question: Question, form: Form) -> None:
        """Have the search say which rows the question is about."""
        form.draft.forget_implied()
        form.draft.key, form.draft.offers, self.heard = {}, [], question

    def _is_for_the_ledger(self, question: Question, form: Form) -> bool:
        message, draft, values = self._message, form.draft, question.filled.values
        if question.is_open:
            return True
        if message.has("pleasantries") or (message.has("telling") and not message.has("wanting")):
            return False
        is_follow_up = (draft is self._state.enquiry or bool(draft.reference)) and not question.others
        if is_follow_up and (question.is_dated or values or message.has("any_day")):
            return True
        if form.capacity.date not in values and not question.filled.when.days:
            return False
        # The search can take a date for a column of its own.
        has_dates = any(slot.type == "date" and slot.informable for slot in form.domain.slots)
        if message.asks_about(form.domain) if form.has_slot_rows else has_dates:
            self._state.enquiry = None
            return False
        is_past = str(values.get(form.capacity.date, date.max)) < form.today.isoformat()
        is_of_a_cell = question.strange or message.asks_about(form.domain) or message.has("free_if_open")
        return not (is_past or (message.is_enquiry and is_of_a_cell and not message.opens_with("having")))

    def _without_search(self, question: Question, form: Form) -> list[str]:
        """Answer about the row in view, or about the rows of the search as it stands, unless it should list them."""
        draft, search, message = form.draft, self._search, self._message
        rows = form.rows.matching(constraints := self._constraints(form))
        is_one = form.rows.are_one(rows)
        if question.is_about_rows and form.capacity.stock is not None:
            return []
        if question.is_about_rows and is_one and len(rows) < len(form.timetable.table):
            is_of_others = message.has("free_others")
            return [*self._remarks, *self._of_others(form, form.rows.name_at(rows[0]))] if is_of_others else []
        is_of_offer = message.has("free_pronouns") or (question.is_asked and not form.has_slot_rows)
        offered = search.offered if is_of_offer and search.domain == form.action.table else None
        row = form.rows.cells() if draft.key else form.rows.at(rows[0]) if is_one else offered
        if row and (is_one or not question.is_about_rows):
            draft.among = draft.among if draft.key else constraints
            return self.about_row(form, row, [], is_exact=False)
        self.heard = question
        if not (rows and self._wants_openings(form)):
            return []
        draft.key = {}
        return [*self._remarks, *self._across(form, rows, constraints)]

    def _wants_openings(self, form: Form) -> bool:
        """Whether times, or the earliest day, say more than a list of the rows that are free."""
        question, when, capacity = self.heard, form.draft.when, form.capacity
        if capacity.stock is not None or (when and when.end):
            return capacity.stock is None
        if question is None or not question.is_open:
            return form.has_slot_rows and form.has_day
        lacks_time = bool(capacity.time) and not form.draft.sure_of(capacity.time)
        return form.has_slot_rows or not form.has_day or (lacks_time and not question.is_about_rows)

    def _across(self, form: Form, rows: Sequence[int], constraints: dict[str, Value]) -> list[str]:
        """Offer what several rows have."""
        form.draft.among = constraints
        return Offers(form, rows).tell() if form.capacity.stock is None else [self._nlg.say("all_sold_out")]

    def _of_others(self, form: Form, name: str) -> list[str]:
        """Offer what the rows have that are not of this name: those of the search, if it has any, or else all."""
        kept = {slot: it for slot, it in self._constraints(form).items() if slot != form.naming}
        each = ([it for it in form.rows.matching(some) if form.rows.name_at(it) != name] for some in (kept, {}))
        return self._across(form, next(filter(None, each), []), {})

    def _constraints(self, form: Form, belief: Belief | None = None) -> dict[str, Value]:
        """The search's, less any on a slot's own date or time, which pass to the draft if it has none."""
        day, time = form.timetable.date_column, form.timetable.time_column
        constraints = (belief or self._search).state.get(form.action.table, {})
        for column in (day,) if self.heard else (day, time):
            is_open = column not in form.draft.details and not (form.draft.when and form.draft.when.days)
            if is_open and isinstance(value := constraints.get(column), str) and value[0].isdigit():
                form.fill({column: value})
        return {slot: it for slot, it in constraints.items() if slot not in (day, time)}

    def _listing(self, belief: Belief, form: Form, question: Question) -> Belief:
        """Have the search name its rows, though nothing but the day may have changed."""
        table, constraints, intent = form.action.table, self._constraints(form, belief), belief.intent
        if question.is_about_rows and not question.needs_search and form.rows.are_one(form.rows.matching(constraints)):
            constraints = {}  # Whoever named a row now wants to hear of the others.
        if intent is None or intent.name in ("unclear", "greeting"):
            intent = None if belief.order or belief.place else Intent("list")
        state = {name: it for name, it in {**belief.state, table: constraints}.items() if it}
        return replace(belief, state=state, domain=table, intent=intent, act=belief.act if belief.place else None)
