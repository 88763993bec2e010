"""The talk about an action. It runs around the search, which finds the row and answers questions about it."""

import logging
from collections.abc import Iterator

from slotwise.actions.desk import Desk, FullError, GoneError, RefusedError
from slotwise.actions.form import CANCEL, CHANGE, CONFIRM, Draft, Form
from slotwise.actions.ledger import Booking, OutdatedError
from slotwise.actions.message import Message
from slotwise.actions.notes import Notes, Step
from slotwise.actions.reading import Context, Reading
from slotwise.actions.references import new_reference
from slotwise.dialogue import Belief, Row
from slotwise.errors import SlotwiseError
from slotwise.policy.memory import Recall
from slotwise.policy.wording import Voice

_log = logging.getLogger("slotwise")


class Clerk:
    """For one turn: `hear`, and if that gives no reply, the search on `rest` and then `follow`."""

    def __init__(
        self, desk: Desk, voice: Voice, notes: Notes, message: Message, rejection: Exception | None = None
    ) -> None:
        """`rejection` is why the booking that this same message proposed could not be recorded."""
        self._desk, self._voice, self._message, self._rejection = desk, voice, message, rejection
        self.notes, self._wanted = notes.model_copy(deep=True, update={"wanted": None}), notes.wanted
        self.rest = message.text
        """What is left of the message for the search."""
        self.recorded: Booking | None = None
        self._asked: str | None = None
        self._is_starting = False
        self._remarks: list[str] = []
        if draft := self.notes.draft:
            # A yes or a bare value answers the latest question only.
            self._asked, draft.asked = draft.asked, None
            action = desk.actions.get(draft.action)
            if action is None or not {*draft.details, self._asked} <= {*action.slots, CONFIRM, CANCEL, CHANGE, None}:
                self.notes.draft = self._asked = None
            elif draft.revision > 1 and not draft.known and (booking := desk.find(draft.reference)):
                draft.known = booking.details  # A conversation of format 1 did not keep them.

    def hear(self, recall: Recall) -> list[str]:
        message, draft, actions = self._message, self.notes.draft, self._desk.actions
        if draft and self._is_the_text(form := self._form(draft)):
            return list(self._take(form, Reading(message.text, self._context(form), is_text=True)))
        if message.reference:
            return self._revisit(message.reference)
        if message.is_just("undo") and (sentences := self.undo()):
            return sentences
        if draft and draft.key:
            return list(self._go_on(self._form(draft)))
        if draft and message.only_declines(actions[draft.action]):
            return [self._drop(self._form(draft))]
        if sentences := self._about_an_earlier_one():
            return sentences
        wanted = [name for name, action in actions.items() if message.starts(action)]
        if wanted:
            return self._start(min(wanted, key=lambda it: actions[it].table != recall.domain), recall)
        if message.has("units") and not message.has("searching"):
            forms = (self._form(Draft(action=name, reference="")) for name in actions)
            self.notes.wants_several |= all(self._read(form).several for form in forms)
        return []

    def undo(self) -> list[str]:
        """Take back the last step of an action, or offer to. Nothing, if the last step was the search's."""
        if (draft := self.notes.draft) and draft.key:
            form = self._form(draft)
            if form.undo() and (form.is_new or draft.details != draft.known):
                return [self._voice.say("undone"), *self._proceed(form)]
            return [self._drop(form)]
        if draft or (step := self.notes.latest) is None or (booking := self._desk.find(step.reference)) is None:
            return []
        form = self._form(Draft.revising(booking))
        if booking.status == "cancelled":
            return [form.say("cannot_restore")]
        if refusal := self._reopen(form, is_cancelling=not step.replaced):
            return refusal
        if step.replaced and step.revision == booking.revision:
            return [form.say("change_stands"), *form.fill(step.replaced), *self._proceed(form)]
        return [form.say("still_stands"), *form.ask(CHANGE if step.replaced else CANCEL)]

    def follow(self, reply: str, belief: Belief, before: Recall, recall: Recall) -> list[str]:
        """The search's reply with what the action adds, or the action's own in its place."""
        if recall.state != before.state:
            self.notes.latest = None
        sentences = self._after_search(reply, belief, before, recall)
        if belief.act in ("undo", "restart"):  # "That's undone" must not be taken to cover a booking.
            forms = (self._form(Draft.revising(it)) for it in self._standing())
            sentences += [form.say("still_stands") for form in forms if not form.is_over]
        return sentences

    def follow_unread(self, reply: str) -> list[str]:
        """The tracker could not read the message, and `reply` says so. A row that is named in full needs no tracker."""
        if (draft := self.notes.draft) is None:
            return [reply]
        form, database, names = self._form(draft), self._desk.database, set(self._message.whole_rows)
        naming = next((it.name for it in database.schema.domain(form.action.table).slots if it.names_row), None)
        if form.is_new and naming and len(names) == 1 and (self._is_starting or not draft.key):
            rows = database.rows(form.action.table, {naming: names.pop()}, limit=2)
            if len(rows) == 1:
                return list(self._take_up(form, rows[0]))
        return [reply, *(form.ask(self._asked or form.needed()) if draft.key else ())]

    def _after_search(self, reply: str, belief: Belief, before: Recall, recall: Recall) -> list[str]:
        if (draft := self.notes.draft) is None:
            offers = (it for it in self._desk.actions.values() if recall.accepted and it.table == recall.domain)
            return [reply, *(self._voice.say("can_act", verb=action.verbs[0]) for action in offers)][:2]
        form, database = self._form(draft), self._desk.database
        if belief.act == "bye" and draft.key and not self._message.has("farewell"):
            return [form.say("not_read"), *form.ask(self._asked or form.needed())]
        if belief.act in ("bye", "restart"):
            return [self._drop(form), reply]
        is_searching = recall.state != before.state or recall.offered != before.offered or belief.place is not None
        row = recall.offered if recall.domain == form.action.table else None
        is_same_row = row is not None and database.schema.domain(form.action.table).key_of(row) == draft.key
        if draft.key and (is_same_row or not is_searching):
            if is_searching or belief.requests or self._message.is_enquiry:
                return [reply, *self._proceed(form, is_checked=True)]
            return [form.say("not_read"), *form.ask(self._asked or form.needed())]
        if not form.is_new:
            return [self._drop(form), reply]
        draft.key = {}
        is_only_one = database.count(form.action.table, belief.state.get(form.action.table, {})) == 1
        is_meant = not is_searching or is_only_one or belief.place is not None
        is_switching = bool(self._asked and self._message.rows)
        if not self._is_starting and (is_switching or recall.accepted):  # "Birch Lodge, then, but for 3 nights."
            self._asked = None
            self._remarks = form.take(self._read(form))
        if row and (recall.accepted or ((self._is_starting or is_switching) and is_meant)) and not belief.requests:
            return list(self._take_up(form, row))
        return [*self._remarks, reply, *([form.say("choose_first")] if self._is_starting else [])]

    def _form(self, draft: Draft) -> Form:
        return Form(draft, self._desk.actions[draft.action], self._voice, self._message.language, self._message.now)

    def _context(self, form: Form) -> Context:
        draft, domain = form.draft, self._desk.database.schema.domain(form.action.table)
        asked = self._asked if self._asked in form.action.slots else None
        return Context(
            form.action,
            self._message.language,
            self._message.now,
            asked,
            held=dict(draft.details),
            options=draft.unsure.get(asked or "", ()),
            night=draft.night,
            order=domain.date_order,
            nouns=(domain.spoken_name, self._voice.many(domain), *domain.synonyms),
        )

    def _read(self, form: Form) -> Reading:
        return self._message.read(self._context(form))

    def _standing(self) -> list[Booking]:
        return [it for it in map(self._desk.find, self.notes.references) if it and it.status == "confirmed"]

    def _start(self, name: str, recall: Recall) -> list[str]:
        draft, message = self.notes.draft, self._message
        if draft is None or draft.action != name:
            draft = self.notes.draft = Draft(action=name, reference=new_reference())
        form, self._is_starting, self.notes.latest = self._form(draft), True, None
        reading, domain = self._read(form), self._desk.database.schema.domain(form.action.table)
        self._remarks = form.take(reading)
        self._remarks += [form.say("one_at_a_time")] if message.has_several_rows and not reading.several else []
        draft.earlier = []
        rest = message.less_details(reading, form.action, domain)
        self.rest, row = rest.text, recall.offered if recall.domain == domain.name else None
        if row and rest.only_starts(form.action, self._voice.name(domain, row)):
            return list(self._take_up(form, row))
        return []

    def _take_up(self, form: Form, row: Row) -> Iterator[str]:
        draft, domain = form.draft, self._desk.database.schema.domain(form.action.table)
        draft.key, draft.row_name, draft.asks = domain.key_of(row), self._voice.name(domain, row), {}
        yield form.say("action_started")
        for earlier in self._standing():
            if (earlier.action, earlier.key) == (draft.action, draft.key):
                yield self._form(Draft.revising(earlier)).say("already_recorded")
        remarks = [*self._remarks, *([form.say("one_at_a_time")] if self.notes.wants_several else [])]
        self.notes.wants_several = False
        yield from (*dict.fromkeys(remarks), *self._proceed(form))

    def _proceed(self, form: Form, is_checked: bool = False) -> Iterator[str]:
        """Ask for what is needed next. A day that is full is said at once, before more is typed in vain."""
        draft = form.draft
        if not form.is_new and draft.details == draft.known and form.needed() == CONFIRM:
            yield self._drop(form)
        elif not (is_checked or draft.unsure) and form.action.capacity and (day := self._desk.full_day(form.booking())):
            yield form.say("full", date=self._voice.date_in_full(day))
            yield from form.ask(CHANGE)
        else:
            yield from form.ask(form.needed())

    def _is_the_text(self, form: Form) -> bool:
        """Whatever answers a text slot's question is its text, unless it is wholly a command or a change."""
        message = self._message
        if self._asked not in form.action.slots_of("text"):
            return False
        is_command = any(map(message.is_just, ("cancel", "undo", "quitting")))
        if is_command or message.asks_about(self._desk.database.schema.domain(form.action.table)):
            return False
        reading = self._read(form)
        is_change = message.has("change") or (reading.is_change and reading.values.keys() & form.draft.details.keys())
        return not (is_change and reading.is_whole and message.opens_with("amending") and not reading.is_empty)

    def _take(self, form: Form, reading: Reading) -> Iterator[str]:
        yield from form.take(reading)
        unasked = {name for name, value in reading.values.items() if form.draft.details.get(name) == value}
        unasked -= {self._asked, *form.draft.unsure}
        if unasked and form.needed() != CONFIRM:
            yield form.say("noted", details=form.summary(unasked))
        yield from self._proceed(form)

    def _go_on(self, form: Form) -> Iterator[str]:
        """Nothing, if the message is for the search."""
        message, asked, draft = self._message, self._asked, form.draft
        firm = message.phrases("cancel") if asked == CANCEL else form.action.verbs
        is_first_summary = asked == CONFIRM and draft.asks.get(CONFIRM) == 1
        if asked in (CANCEL, CONFIRM) and message.is_yes(also=firm):
            if not (is_first_summary or message.has("yes") or message.has(firm)):
                draft.asked = asked
                yield form.say("plain_answer")
            elif asked == CANCEL and form.is_new:
                yield self._drop(form)
            else:
                yield from self._record(form, is_cancelled=asked == CANCEL)
        elif asked == CONFIRM and message.is_only("no") and not message.has("abandon"):
            yield from form.ask(CHANGE)
        elif asked == CANCEL and message.is_only("no"):
            yield from self._proceed(form) if form.is_new else [self._drop(form)]
        elif asked in draft.details and message.is_only("keeping"):
            draft.unsure.pop(str(asked), None)
            yield from self._proceed(form)
        elif not self._is_about_another_row(form):
            yield from self._answer(form, self._read(form))

    def _answer(self, form: Form, reading: Reading) -> Iterator[str]:
        message, asked = self._message, self._asked
        is_answer = asked in reading.details and reading.is_whole and message.opens_with("checking")
        is_cancelling = reading.cancels
        if message.is_enquiry and not is_answer:
            return
        if not reading.is_empty and not is_cancelling:
            yield from self._take(form, reading)
        elif is_cancelling and not form.is_new:
            form.draft.details, form.draft.unsure = dict(form.draft.known), {}
            yield from self._reopen(form, is_cancelling=True) or form.ask(CANCEL)
        elif message.only_declines(form.action) or (asked == CHANGE and message.is_only("no")):
            yield self._drop(form)
        elif (is_cancelling or message.declines(form.action)) and not message.has("supposing"):
            yield from form.ask(CANCEL) if form.is_new else [self._drop(form)]
        elif reading.named and (asked in (CONFIRM, CHANGE) or message.has("change")):
            yield from self._ask_again(form, reading.named[0])
        elif message.starts(form.action) and message.only_starts(form.action, form.draft.row_name):
            yield from self._proceed(form)
        elif asked and not message.is_for_search:
            yield from (form.say("not_read"), *form.ask(asked))

    def _ask_again(self, form: Form, slot: str) -> Iterator[str]:
        form.draft.unsure[slot] = []
        yield from form.ask(slot)

    def _is_about_another_row(self, form: Form) -> bool:
        """A person's name may hold a row's, so there only a verb or a word such as "instead" shows it."""
        message = self._message
        is_name = self._asked in form.action.slots_of("name")
        is_free = is_name and not (message.starts(form.action) or message.has("replacing"))
        return not is_free and any(name != form.draft.row_name for name in message.whole_rows)

    def _drop(self, form: Form) -> str:
        self.notes.draft = None
        if form.is_new:
            return form.say("abandoned")
        booking = self._desk.find(form.draft.reference)
        return form.say("kept" if booking and booking.revision == form.draft.revision - 1 else "outdated")

    def _about_an_earlier_one(self) -> list[str]:
        message, actions = self._message, self._desk.actions.values()
        is_named = any(map(message.names, actions))
        if self.notes.latest and message.is_just("regretting") and (sentences := self.undo()):
            return sentences
        is_cancelling = message.asserts("cancel") or (is_named and message.asserts("undo"))
        wanted = CANCEL if is_cancelling else CHANGE if message.asserts("change") else self._wanted
        standing = [] if self.notes.draft and not is_named else self._standing()
        forms = [self._form(Draft.revising(it)) for it in standing]
        is_recalled = any(map(message.recalls, actions))
        if not wanted and not is_recalled:
            if not any(map(self._is_a_change, forms)):
                return []
            wanted, is_named = CHANGE, True
        meant = [it for it in forms if it.draft.row_name in message.rows]
        meant = meant or [it for it in forms if not it.is_over] or forms
        readings = map(self._read, forms)
        is_about_one = (
            is_named
            or not wanted
            or (standing and is_cancelling)
            or (len(meant) == 1 if self._wanted else any(it.named or not it.is_empty for it in readings))
        )
        if not is_about_one or (self.notes.draft and not standing and not is_recalled):
            return []
        if len(meant) == 1:
            return self._revisit(meant[0].draft.reference)
        self.notes.wanted = wanted or CHANGE
        rows = self._voice.both(f"{it.draft.row_name} ({it.draft.reference})" for it in meant)
        return [self._voice.say("which_booking", rows=rows) if meant else self._voice.say("which_reference")]

    def _is_a_change(self, form: Form) -> bool:
        """Without a word such as "change": "one more night", or just after the booking, "we will be 3"."""
        message = self._message
        if message.is_enquiry or any(name != form.draft.row_name for name in message.whole_rows):
            return False
        reading = self._read(form)
        if message.starts(form.action) or message.has("searching"):
            return reading.is_relative and bool(reading.details) and reading.is_whole
        is_news = reading.doubts or reading.several or reading.values.items() - form.draft.details.items()
        is_latest = self.notes.latest is not None and self.notes.latest.reference == form.draft.reference
        is_search = any(not it.names_row for it in message.cells)
        if is_latest and not is_search and message.asserts("comparing"):  # "We'd like to stay longer."
            return True
        return bool(is_news) and not is_search and (reading.is_change or (is_latest and reading.is_whole))

    def _reopen(self, form: Form, is_cancelling: bool) -> list[str]:
        """Make a recorded booking the draft, or else return why it can no longer be changed or cancelled."""
        is_barred = form.is_over or (is_cancelling and form.has_begun)
        self.notes.draft = None if is_barred else form.draft
        return [form.say("is_over" if form.is_over else "has_begun"), *self._voice.referral()] if is_barred else []

    def _revisit(self, reference: str) -> list[str]:
        message = self._message
        if (booking := self._desk.find(reference)) is None:
            return [self._voice.say("unknown_reference", reference=reference), *self._voice.referral()]
        form, self._asked = self._form(Draft.revising(booking)), None
        if booking.status == "cancelled":
            return [form.say("already_cancelled")]
        self.notes.references = [*dict.fromkeys([*self.notes.references, reference])]
        reading, told = self._read(form), form.say("standing", details=form.summary())
        is_withdrawing = (message.asserts("undo") or self._wanted == CANCEL) and not message.has("change")
        is_cancelling = reading.cancels or (is_withdrawing and not reading.is_relative)
        if message.is_enquiry and not is_cancelling:
            self.notes.draft = None
            return [told]
        if refusal := self._reopen(form, is_cancelling):
            return [told, *refusal]
        if is_cancelling:
            return list(form.ask(CANCEL))
        if any(name != booking.row_name for name in message.whole_rows) or (
            message.rows and booking.row_name not in message.rows and reading.is_empty
        ):
            self.notes.draft = None
            return [told, form.say("no_new_row")]
        if reading.doubts or reading.several or reading.values.items() - booking.details.items():
            return list(self._take(form, reading))
        if reading.named and message.has("change"):
            return list(self._ask_again(form, reading.named[0]))
        return [told, *form.ask(CHANGE)]

    def _record(self, form: Form, is_cancelled: bool) -> list[str]:
        draft = form.draft
        # The day may have turned since the summary, or the owner may have added a slot.
        if barred := self._reopen(form, is_cancelling=is_cancelled or form.moves_start):
            return barred
        complaints = [] if is_cancelled else form.fill({})
        if not is_cancelled and form.needed() != CONFIRM:
            return [*complaints, *form.ask(form.needed())]
        if not (is_cancelled or form.is_new) and draft.details == draft.known:
            return [self._drop(form)]
        booking = form.booking("cancelled" if is_cancelled else "confirmed")
        try:
            if self._rejection:
                raise self._rejection
        except FullError as full:
            return [form.say("full", date=self._voice.date_in_full(full.day)), *form.ask(CHANGE)]
        except RefusedError as refusal:
            after = [self._drop(form)] if is_cancelled else form.ask(CHANGE)
            return [str(refusal) or form.say("refused"), *self._voice.referral(), *after]
        except (GoneError, OutdatedError) as error:
            self.notes.draft = None
            return [form.say("gone" if isinstance(error, GoneError) else "outdated")]
        except SlotwiseError as error:
            _log.error("%s", error)
            draft.asked = self._asked
            return [form.say("failed"), *self._voice.referral()]
        self.notes.draft, self.recorded = None, booking
        self.notes.references = [*dict.fromkeys([*self.notes.references, booking.reference])]
        replaced = {} if form.is_new else draft.known
        self.notes.latest = Step(reference=booking.reference, revision=booking.revision, replaced=replaced)
        return [form.say("cancelled" if is_cancelled else "recorded" if form.is_new else "amended")]
