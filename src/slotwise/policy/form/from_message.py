"""A declared action's slots, read from the message.

They are kept from the tracker, so that "3 nights" never becomes three stars. The search still finds the row and
answers questions about it.
"""

from slotwise.dialogue import Belief
from slotwise.policy.form.filling import Context, SlotFiller
from slotwise.policy.form.form import CANCEL, CHANGE, CONFIRM, Draft, Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.form.references import new_reference
from slotwise.policy.state import PolicyState


class MessageSlots:
    """For one turn: `before_search`, and if that gives no reply, the search on `rest` and then `after_search`."""

    def __init__(self, policy: FormPolicy, message: Message) -> None:
        self.policy, self._state, self._message = policy, policy.state, message
        self._actions, self._database, self._nlg = policy.bookings.actions, policy.bookings.database, policy.nlg
        self._pending, self._state.pending = self._state.pending, None
        self.rest = message.text
        """What is left of the message for the search."""
        self._is_starting = False
        self._remarks: list[str] = []

    def before_search(self, search: PolicyState) -> list[str]:
        """Return the whole reply if the message is only about an action, and otherwise nothing."""
        message, draft, actions, policy = self._message, self._state.draft, self._actions, self.policy
        if draft and self._is_the_text(form := policy.form(draft)):
            return self._take(form, SlotFiller(message.text, self._context(form), is_text=True))
        if message.reference:
            return self._revisit(message.reference)
        if message.is_just("undo") and (sentences := policy.undo()):
            return sentences
        if draft and draft.key:
            return self._go_on(policy.form(draft))
        if draft and message.only_declines(actions[draft.action]):
            return [policy.drop(policy.form(draft))]
        if sentences := self._about_an_earlier_one():
            return sentences
        if started := [name for name, action in actions.items() if message.starts(action)]:
            return self._start(min(started, key=lambda it: actions[it].table != search.domain), search)
        if message.has("units") and not message.has("searching"):
            forms = (policy.form(Draft(action=name, reference="")) for name in actions)
            self._state.wants_several |= all(self._read(form).several for form in forms)
        return []

    def after_search(self, reply: str, belief: Belief, before: PolicyState, search: PolicyState) -> list[str]:
        """Return the search's reply with what the action adds, or the action's own in its place."""
        if search.state != before.state:
            self._state.latest = None
        is_help = belief.intent is not None and belief.intent.name == "help"
        if draft := self._state.draft:
            form = self.policy.form(draft)
            if is_help:
                reply = self._nlg.reply([reply, form.say("help_underway" if draft.key else "help_action")])
            sentences = self._with_search(form, reply, belief, before, search)
        elif is_help:
            ways = (self._nlg.say("help_action", verb=it.verbs[0], action=it.label) for it in self._actions.values())
            sentences = [reply, *ways]
        else:
            offers = (it for it in self._actions.values() if search.accepted and it.table == search.domain)
            sentences = [reply, *(self._nlg.say("can_act", verb=action.verbs[0]) for action in offers)][:2]
        if belief.act in ("undo", "restart"):  # "That's undone" must not be taken to cover a booking.
            sentences += [form.say("still_stands") for form in self.policy.standing() if not form.is_over]
        return sentences

    def after_unreadable(self, reply: str) -> list[str]:
        """The tracker could not read the message, and `reply` says so. A row that is named in full needs no tracker."""
        if (draft := self._state.draft) is None:
            return [reply]
        form, database, names = self.policy.form(draft), self._database, set(self._message.whole_rows)
        naming = next((it.name for it in database.schema.domain(form.action.table).slots if it.names_row), None)
        if form.is_new and naming and len(names) == 1 and (self._is_starting or not draft.key):
            rows = database.rows(form.action.table, {naming: names.pop()}, limit=2)
            if len(rows) == 1:
                return self.policy.take_up(form, rows[0], self._remarks)
        return [reply, *(self.policy.repeat(form) if draft.key else ())]

    def _with_search(
        self, form: Form, reply: str, belief: Belief, before: PolicyState, search: PolicyState
    ) -> list[str]:
        draft, database, policy = form.draft, self._database, self.policy
        if belief.act == "bye" and draft.key and not self._message.has("farewell"):
            return [form.say("not_read"), *policy.repeat(form)]
        if belief.act in ("bye", "restart"):
            return [policy.drop(form), reply]
        is_searching = search.state != before.state or search.offered != before.offered or belief.place is not None
        if belief.intent and draft.key and search.state == before.state and belief.place is None:
            return [reply, *policy.proceed(form, is_checked=True)]
        row = search.offered if search.domain == form.action.table else None
        is_same_row = row is not None and database.schema.domain(form.action.table).key_of(row) == draft.key
        if draft.key and (is_same_row or not is_searching):
            if is_searching or belief.requests or self._message.is_enquiry:
                return [reply, *policy.proceed(form, is_checked=True)]
            return [form.say("not_read"), *policy.repeat(form)]
        if not form.is_new:
            return [policy.drop(form), reply]
        draft.key = {}
        is_only_one = database.count(form.action.table, belief.state.get(form.action.table, {})) == 1
        is_meant = not is_searching or is_only_one or belief.place is not None
        is_switching = bool(policy.asked and self._message.rows)
        if not self._is_starting and (is_switching or search.accepted):  # "Birch Lodge, then, but for 3 nights."
            policy.asked = None
            self._remarks = form.take(self._read(form))
        if row and (search.accepted or ((self._is_starting or is_switching) and is_meant)) and not belief.requests:
            return policy.take_up(form, row, self._remarks)
        return [*self._remarks, reply, *([form.say("choose_first")] if self._is_starting else [])]

    def _context(self, form: Form) -> Context:
        draft, domain = form.draft, self._database.schema.domain(form.action.table)
        asked = self.policy.asked if self.policy.asked in form.action.slots else None
        return Context(
            form.action,
            self._message.language,
            self._message.now,
            asked,
            held=dict(draft.details),
            options=draft.unsure.get(asked or "", ()),
            night=draft.night,
            order=domain.date_order,
            nouns=(domain.spoken_name, self._nlg.many(domain), *domain.synonyms),
        )

    def _read(self, form: Form) -> SlotFiller:
        return self._message.read(self._context(form))

    def _start(self, name: str, search: PolicyState) -> list[str]:
        draft, message = self._state.draft, self._message
        if draft is None or draft.action != name:
            draft = self._state.draft = Draft(action=name, reference=new_reference())
        form, self._is_starting, self._state.latest = self.policy.form(draft), True, None
        filled, domain = self._read(form), self._database.schema.domain(form.action.table)
        self._remarks = form.take(filled)
        self._remarks += [form.say("one_at_a_time")] if message.has_several_rows and not filled.several else []
        draft.earlier = []
        rest = message.less_details(filled, form.action, domain)
        self.rest, row = rest.text, search.offered if search.domain == domain.name else None
        if row and rest.only_starts(form.action, self._nlg.name(domain, row)):
            return self.policy.take_up(form, row, self._remarks)
        return []

    def _is_the_text(self, form: Form) -> bool:
        """Whatever answers a text slot's question is its text, unless it is wholly a command or a change."""
        message = self._message
        if self.policy.asked not in form.action.slots_of("text"):
            return False
        is_command = any(map(message.is_just, ("cancel", "undo", "quitting")))
        if is_command or message.asks_about(self._database.schema.domain(form.action.table)):
            return False
        filled = self._read(form)
        is_change = message.has("change") or (filled.is_change and filled.values.keys() & form.draft.details.keys())
        return not (is_change and filled.is_whole and message.opens_with("amending") and not filled.is_empty)

    def _take(self, form: Form, filled: SlotFiller) -> list[str]:
        sentences = form.take(filled)
        unasked = {name for name, value in filled.values.items() if form.draft.details.get(name) == value}
        unasked -= {self.policy.asked, *form.draft.unsure}
        if unasked and form.needed() != CONFIRM:
            sentences.append(form.say("noted", details=form.summary(unasked)))
        return sentences + self.policy.proceed(form)

    def _go_on(self, form: Form) -> list[str]:
        """Return nothing if the message is for the search."""
        message, policy, asked, draft = self._message, self.policy, self.policy.asked, form.draft
        firm = message.phrases("cancel") if asked == CANCEL else form.action.verbs
        is_first_summary = asked == CONFIRM and draft.asks.get(CONFIRM) == 1
        if asked in (CANCEL, CONFIRM) and message.is_yes(also=firm):
            if not (is_first_summary or message.has("yes") or message.has(firm)):
                draft.asked = asked
                return [form.say("plain_answer")]
            return [policy.drop(form)] if asked == CANCEL and form.is_new else policy.propose(form, asked == CANCEL)
        if asked == CONFIRM and message.is_only("no") and not message.has("abandon"):
            return form.ask(CHANGE)
        if asked == CANCEL and message.is_only("no"):
            return policy.proceed(form) if form.is_new else [policy.drop(form)]
        if asked and len(guess := draft.unsure.get(asked, [])) == 1:
            if message.is_yes():
                return [*form.fill({asked: guess[0]}), *policy.proceed(form)]
            if message.is_only("no"):
                return form.ask_afresh(asked)
        if asked in draft.details and message.is_only("keeping"):
            draft.unsure.pop(str(asked), None)
            return policy.proceed(form)
        return [] if self._is_about_another_row(form) else self._answer(form, self._read(form))

    def _answer(self, form: Form, filled: SlotFiller) -> list[str]:
        message, policy, asked = self._message, self.policy, self.policy.asked
        is_answer = asked in filled.details and filled.is_whole and message.opens_with("checking")
        if message.is_enquiry and not is_answer:
            return []
        if not filled.is_empty and not filled.cancels:
            return self._take(form, filled)
        if filled.cancels and not form.is_new:
            form.draft.details, form.draft.unsure = dict(form.draft.known), {}
            return policy.reopen(form, is_cancelling=True) or form.ask(CANCEL)
        if message.only_declines(form.action) or (asked == CHANGE and message.is_only("no")):
            return [policy.drop(form)]
        if (filled.cancels or message.declines(form.action)) and not message.has("supposing"):
            return form.ask(CANCEL) if form.is_new else [policy.drop(form)]
        if filled.named and (asked in (CONFIRM, CHANGE) or message.has("change")):
            return form.ask_afresh(filled.named[0])
        if message.starts(form.action) and message.only_starts(form.action, form.draft.row_name):
            return policy.proceed(form)
        return [form.say("not_read"), *form.ask(asked)] if asked and not message.is_for_search else []

    def _is_about_another_row(self, form: Form) -> bool:
        """A person's name may hold a row's, so there only a verb or a word such as "instead" shows it."""
        message = self._message
        is_name = self.policy.asked in form.action.slots_of("name")
        is_free = is_name and not (message.starts(form.action) or message.has("replacing"))
        return not is_free and any(name != form.draft.row_name for name in message.whole_rows)

    def _about_an_earlier_one(self) -> list[str]:
        message, actions, state = self._message, self._actions.values(), self._state
        is_named = any(map(message.names, actions))
        if state.latest and message.is_just("regretting") and (sentences := self.policy.undo()):
            return sentences
        is_cancelling = message.asserts("cancel") or (is_named and message.asserts("undo"))
        intent = CANCEL if is_cancelling else CHANGE if message.asserts("change") else self._pending
        forms = [] if state.draft and not is_named else self.policy.standing()
        is_recalled = any(map(message.recalls, actions))
        if not intent and not is_recalled:
            if not any(map(self._is_a_change, forms)):
                return []
            intent, is_named = CHANGE, True
        meant = [it for it in forms if it.draft.row_name in message.rows]
        meant = meant or [it for it in forms if not it.is_over] or forms
        is_about_one = (
            is_named
            or not intent
            or (forms and is_cancelling)
            or (len(meant) == 1 if self._pending else any(it.named or not it.is_empty for it in map(self._read, forms)))
        )
        if not is_about_one or (state.draft and not forms and not is_recalled):
            return []
        if len(meant) == 1:
            return self._revisit(meant[0].draft.reference)
        state.pending = intent or CHANGE
        rows = self._nlg.both(f"{it.draft.row_name} ({it.draft.reference})" for it in meant)
        return [self._nlg.say("which_booking", rows=rows) if meant else self._nlg.say("which_reference")]

    def _is_a_change(self, form: Form) -> bool:
        """Without a word such as "change": "one more night", or just after the booking, "we will be 3"."""
        message, latest = self._message, self._state.latest
        if message.is_enquiry or any(name != form.draft.row_name for name in message.whole_rows):
            return False
        filled = self._read(form)
        if message.starts(form.action) or message.has("searching"):
            return filled.is_relative and bool(filled.details) and filled.is_whole
        is_news = filled.doubts or filled.several or filled.values.items() - form.draft.details.items()
        is_latest = latest is not None and latest.reference == form.draft.reference
        is_search = any(not it.names_row for it in message.cells)
        if is_latest and not is_search and message.asserts("comparing"):  # "We'd like to stay longer."
            return True
        return bool(is_news) and not is_search and (filled.is_change or (is_latest and filled.is_whole))

    def _revisit(self, reference: str) -> list[str]:
        message, policy = self._message, self.policy
        if (booking := policy.bookings.find(reference)) is None:
            return [self._nlg.say("unknown_reference", reference=reference), *self._nlg.referral()]
        form, policy.asked = policy.form(Draft.revising(booking)), None
        if booking.status == "cancelled":
            return [form.say("already_cancelled")]
        self._state.remember(reference)
        filled, told = self._read(form), form.say("standing", details=form.summary())
        is_withdrawing = (message.asserts("undo") or self._pending == CANCEL) and not message.has("change")
        is_cancelling = filled.cancels or (is_withdrawing and not filled.is_relative)
        if message.is_enquiry and not is_cancelling:
            self._state.draft = None
            return [told]
        if refusal := policy.reopen(form, is_cancelling):
            return [told, *refusal]
        if is_cancelling:
            return form.ask(CANCEL)
        if any(name != booking.row_name for name in message.whole_rows) or (
            message.rows and booking.row_name not in message.rows and filled.is_empty
        ):
            self._state.draft = None
            return [told, form.say("no_new_row")]
        if filled.doubts or filled.several or filled.values.items() - booking.details.items():
            return self._take(form, filled)
        if filled.named and message.has("change"):
            return form.ask_afresh(filled.named[0])
        return [told, *form.ask(CHANGE)]
