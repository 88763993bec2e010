"""A declared action's slots, read from the message.

They are kept from the tracker, so that "3 nights" never becomes three stars. The search still finds the row and
answers questions about it.
"""

from bisect import bisect_left

from slotwise.dialogue import Belief, Database
from slotwise.policy.form.availability.enquiries import Enquiries
from slotwise.policy.form.draft import CANCEL, CHANGE, CONFIRM, Draft
from slotwise.policy.form.filling import SlotFiller
from slotwise.policy.form.form import Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.form.questions import BookingQuestion
from slotwise.policy.form.reading import Reading
from slotwise.policy.form.recorded import Recorded
from slotwise.policy.state import PolicyState, Search


class MessageSlots:
    """For one turn: `before_search`, and if that gives no reply, the search on `rest` and then `after_search`.

    `search` is the search's memory from the turn before.
    """

    def __init__(self, policy: FormPolicy, message: Message, search: PolicyState) -> None:
        timetables = [it for it in policy.bookings.timetables.values() if it.has_slot_rows]
        if any(cell.name in it.names for it in timetables for cell in message.cells):
            named = [
                it._replace(names_row=it.names_row or any(it.name in each.names for each in timetables))
                for it in message.cells
            ]
            message = Message(message.text, message.language, message.now, named, message.nouns)
        self.policy, self._state, self._message, self._search = policy, policy.state, message, search
        self._actions, self._database, self._nlg = policy.bookings.actions, policy.bookings.database, policy.nlg
        self._reading = Reading(policy, message)
        self._enquiries = Enquiries(policy, message, self._reading.read, search)
        self._recorded = Recorded(policy, message, self._reading, self._enquiries)
        self._question = BookingQuestion(policy, message, self._reading.read, search)
        self._rest = message.text
        self.was_heard = False
        """`before_search` has been called."""
        self._is_starting = False
        self._named = ""
        """The row that the message asks to book, if it has nothing else for the search."""
        self._remarks: list[str] = []

    @property
    def rest(self) -> str:
        """What is left of the message for the search."""
        return self._enquiries.heard.rest() if self._enquiries.heard else self._rest

    @property
    def comes_first(self) -> bool:
        """Whether the message is about a booking or what is free, though it may look like a question about the rows."""
        return self._question.topic is not None or self._enquiries.is_raised()

    def before_search(self) -> list[str]:
        """Return the whole reply if the message is only about an action, and otherwise nothing."""
        message, draft, actions, policy = self._message, self._state.draft, self._actions, self.policy
        self.was_heard, enquiries = True, self._enquiries
        if sentences := self._question.answer():
            return sentences
        if place := self._question.place:
            self._rest = message.text[slice(*place[1:])]
            return []
        if draft and self._is_the_text(own := policy.form(draft)):
            return self._reading.take(own, self._reading.read_as_text(own))
        if message.reference:
            return self._recorded.revisit(message.reference)
        if message.is_just("undo") and (sentences := policy.undo()):
            return sentences
        form, is_moving = enquiries.form(), bool(not draft and self._state.references and message.has("change"))
        if form and not is_moving and (sentences := enquiries.choose(form)):
            return sentences
        if draft and draft.key:
            return self._go_on(policy.form(draft))
        if draft and message.only_declines(actions[draft.action]):
            return [policy.drop(policy.form(draft))]
        return self._with_no_row(form, is_moving)

    def _with_no_row(self, form: Form | None, is_moving: bool) -> list[str]:
        """The message may be about a recorded booking, start one, or ask what `form` has free."""
        message, actions = self._message, self._actions
        question = self._enquiries.question(form) if form else None
        is_enquiry = question is not None and question.is_enquiry
        is_of_earlier = is_moving or message.has("cancel") or message.withdraws
        is_of_earlier |= any(map(message.recalls, actions.values()))
        is_of_earlier |= not (is_enquiry or self._state.enquiry) or (
            question is not None and question.filled.is_relative
        )
        if form and question and question.is_rebooking and not (self._state.enquiry or self._state.draft):
            forms = [it for it in self.policy.standing() if not it.is_over and it.draft.action == form.draft.action]
            if len(forms) == 1:
                return self._recorded.revisit(forms[0].draft.reference)
        if is_of_earlier and (sentences := self._recorded.answer()):
            return sentences
        started = [name for name, action in actions.items() if message.starts(action)]
        started += [form.draft.action] if form and question and (question.is_order or question.is_pick) else []
        if started and not is_enquiry:
            return self._start(min(started, key=lambda it: actions[it].table not in self._enquiries.tables))
        if message.has("units") and not message.has("searching"):
            blanks = (self.policy.form(Draft(action=name, reference="")) for name in actions)
            self._state.wants_several |= all(self._reading.read(it).several for it in blanks)
        return self._enquiries.before_search()

    def narrow(self, belief: Belief, *, is_answered: bool) -> tuple[Belief, Database]:
        """Return the belief and the rows that the search is to reply from, which leave out what is not free."""
        return self._enquiries.narrow(belief, is_answered=is_answered), self._enquiries.narrowing.searched

    @property
    def shown(self) -> Database:
        """The rows for the answer."""
        return self._enquiries.narrowing.shown

    def after_search(self, reply: str, belief: Belief, search: PolicyState) -> list[str]:
        """Return the search's reply with what the action adds, or the action's own in its place."""
        before, enquiries = self._search, self._enquiries
        if search.state != before.state:
            self._state.latest = None
        if self._question.place:
            return self._question.answer_of(search.offered) if search.offered and belief.place else [reply]
        if sentences := enquiries.after_search(belief, search, self._is_starting, self._remarks):
            return sentences
        reply = self._nlg.reply([*enquiries.preface(), reply])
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

    def with_row(self, search: PolicyState) -> PolicyState:
        """Return the search's memory with the draft's row on offer, since the ledger may have chosen that row."""
        draft = self._question.quoted or self._state.draft or self._state.enquiry
        if not (draft and draft.key and (self._question.quoted or draft.action in self.policy.bookings.timetables)):
            return search
        if not ((form := self.policy.form(draft)).is_new and (row := form.rows.cells())):
            return search
        table = form.action.table
        last = search.searches.get(table, Search())
        if last.key == draft.key and last.position is not None:
            return search
        position = bisect_left(form.rows.matching(last.constraints), form.rows.own()[0])
        searches = search.searches | {table: last.model_copy(update={"key": draft.key, "position": position})}
        return search.model_copy(update={"offered": row, "domain": table, "searches": searches})

    def after_unreadable(self, reply: str) -> list[str]:
        """The tracker could not read the message, and `reply` says so. A row that is named in full needs no tracker."""
        draft, names = self._state.draft, set(self._message.whole_rows)
        form = self.policy.form(draft) if draft else self._enquiries.form() if self._enquiries.heard else None
        is_free = form and form.is_new and len(names) == 1 and (self._is_starting or not form.draft.key)
        if form and is_free and (sentences := self._about_named(form, names.pop())):
            return sentences
        return self._enquiries.without_tracker() or [
            reply,
            *(self.policy.repeat(form) if form and draft and draft.key else ()),
        ]

    def _about_named(self, form: Form, name: str) -> list[str]:
        """Go on with the row of this name, unless several have it."""
        rows = self._database.rows(form.action.table, {form.naming: name}, limit=2) if form.naming else []
        if rows and (len(rows) == 1 or form.has_slot_rows):
            return self._enquiries.about_row(form, rows[0], self._remarks, is_exact=len(rows) == 1)
        return []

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
            return [reply, *policy.proceed(form)]
        row = search.offered if search.domain == form.action.table else None
        is_same_row = row is not None and database.schema.domain(form.action.table).key_of(row) == draft.key
        if draft.key and (is_same_row or not is_searching):
            if is_searching or belief.requests or self._message.is_enquiry:
                return [reply, *policy.proceed(form)]
            return [form.say("not_read"), *policy.repeat(form)]
        if not form.is_new:
            return [policy.drop(form), reply]
        is_picking = not draft.key and self._picks(form, belief)
        draft.key = {}
        is_only_one = database.count(form.action.table, belief.state.get(form.action.table, {})) == 1
        is_meant = not is_searching or is_only_one or belief.place is not None
        is_switching = is_picking or bool(policy.asked and self._message.rows)
        if not (self._is_starting or self._enquiries.heard) and (
            is_switching or search.accepted
        ):  # "Birch Lodge, then, but for 3 nights."
            policy.asked = None
            self._remarks = form.take(self._reading.read(form))
        if row and (search.accepted or ((self._is_starting or is_switching) and is_meant)) and not belief.requests:
            return policy.take_up(form, row, self._remarks)
        # The search may have found nothing, through a constraint that the name does not meet.
        if self._named and not form.has_slot_rows and (sentences := self._about_named(form, self._named)):
            return sentences
        return [*self._remarks, reply, *([form.say("choose_first")] if self._is_starting else [])]

    def _picks(self, form: Form, belief: Belief) -> bool:
        """Whoever has asked to book, and then just names a row, has chosen it."""
        message = self._message
        is_curious = message.asks or message.is_enquiry or any(map(message.has, ("searching", "no", "unsuitable")))
        is_pointing = bool(message.whole_rows or belief.place) and self._reading.read(form).is_whole
        return is_pointing and not (is_curious or belief.intent)

    def _start(self, name: str) -> list[str]:
        message, search, enquiries = self._message, self._search, self._enquiries
        drafts = (it for it in (self._state.draft, self._state.enquiry) if it and it.action == name)
        self._state.begin(draft := next(drafts, Draft(action=name, reference="")))
        form, self._is_starting = self.policy.form(draft), True
        filled, domain = self._reading.read(form), form.domain
        question = enquiries.question(form) if form.action.capacity else None
        self._remarks = enquiries.put(question, form) if question else form.take(filled)
        self._remarks += form.fill(question.single_item()) if question else []
        self._remarks += [form.say("one_at_a_time")] if message.has_several_rows and not filled.several else []
        rest = message.less_details(filled, form.action, domain, question.cues if question else ())
        is_exact, offered = not draft.key, search.offered if search.domain == domain.name else None
        self._rest, row, draft.earlier, draft.key = rest.text, form.rows.cells() if draft.key else offered, [], {}
        is_bare = question is not None and not (question.others or question.is_about_rows or message.place())
        if row and (
            rest.only_starts(form.action, self._nlg.name(domain, row))
            or (is_bare and (not is_exact or (question and question.is_order)))
        ):
            return self.policy.take_up(form, row, self._remarks, is_exact=is_exact)
        draft.offers = []
        if question and len(names := set(message.whole_rows)) == 1 and question.names_only(name := names.pop()):
            self._rest = self._named = name  # To the tracker, "also" or "order" may be a value of some column.
        elif question and is_bare and question.is_dated and form.has_day and not message.cells:
            enquiries.leave_to_search(question, form)
        return []

    def _is_the_text(self, form: Form) -> bool:
        """Whatever answers a text slot's question is its text, unless it is wholly a command or a change."""
        message = self._message
        if self.policy.asked not in form.action.slots_of("text"):
            return False
        is_command = any(map(message.is_just, ("cancel", "undo", "quitting")))
        if is_command or message.asks_about(self._database.schema.domain(form.action.table)):
            return False
        filled = self._reading.read(form)
        is_change = message.has("change") or (filled.is_change and filled.values.keys() & form.draft.details.keys())
        return not (is_change and filled.is_whole and message.opens_with("amending") and not filled.is_empty)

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
        if self._is_about_another_row(form):
            self._enquiries.about_another(form)
            return []
        return (form.action.capacity and self._enquiries.in_form(form)) or self._answer(form, self._reading.read(form))

    def _answer(self, form: Form, filled: SlotFiller) -> list[str]:
        message, policy, asked = self._message, self.policy, self.policy.asked
        is_answer = asked in filled.details and filled.is_whole and message.opens_with("checking")
        if message.is_enquiry and not is_answer:
            return []
        if not filled.is_empty and not filled.cancels:
            return self._reading.take(form, filled)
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
        is_asking = form.action.capacity is not None and self._enquiries.question(form).is_asked
        is_free = is_name and not (message.starts(form.action) or message.has("replacing") or is_asking)
        return not is_free and any(name != form.draft.row_name for name in message.whole_rows)
