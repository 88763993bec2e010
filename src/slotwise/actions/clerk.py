"""The talk about an action. It runs around the search, which finds the row and answers questions about it."""

import logging
from collections.abc import Iterator

from pydantic import BaseModel

from slotwise.actions.desk import Desk, FullError, GoneError, RefusedError
from slotwise.actions.details import Reading
from slotwise.actions.form import CANCEL, CHANGE, CONFIRM, Draft, Form
from slotwise.actions.ledger import Booking, OutdatedError
from slotwise.actions.message import Message
from slotwise.actions.references import new_reference
from slotwise.dialogue import Belief, Row
from slotwise.errors import SlotwiseError
from slotwise.policy.memory import Recall
from slotwise.policy.wording import Voice

_log = logging.getLogger("slotwise")


class Notes(BaseModel):
    """What the clerk remembers between turns."""

    draft: Draft | None = None
    references: list[str] = []
    """Those that "my booking" may mean."""
    wanted: str | None = None
    """`CANCEL` or `CHANGE`, if the last reply asked of which booking."""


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
        self._complaints: list[str] = []
        if draft := self.notes.draft:
            # A yes or a bare value answers the latest question only.
            self._asked, draft.asked = draft.asked, None
            action = desk.actions.get(draft.action)
            if action is None or not {*draft.details, self._asked} <= {*action.slots, CONFIRM, CANCEL, CHANGE, None}:
                self.notes.draft = self._asked = None

    def hear(self, recall: Recall) -> list[str]:
        message, draft, actions = self._message, self.notes.draft, self._desk.actions
        if message.reference:
            return self._revisit(message.reference)
        if draft and draft.key:
            return list(self._go_on(self._form(draft)))
        if draft and (message.asserts("cancel") or message.declines(actions[draft.action])):
            return [self._drop(self._form(draft))]
        if sentences := self._about_an_earlier_one():
            return sentences
        wanted = [name for name, action in actions.items() if message.starts(action)]
        return self._start(min(wanted, key=lambda it: actions[it].table != recall.domain), recall) if wanted else []

    def follow(self, reply: str, belief: Belief, before: Recall, recall: Recall) -> list[str]:
        """The search's reply with what the action adds, or the action's own in its place."""
        if (draft := self.notes.draft) is None:
            offers = (it for it in self._desk.actions.values() if recall.accepted and it.table == recall.domain)
            return [reply, *(self._voice.say("can_act", verb=action.verbs[0]) for action in offers)][:2]
        form, database = self._form(draft), self._desk.database
        if belief.act in ("bye", "restart"):
            return [self._drop(form), reply]
        is_searching = recall.state != before.state or recall.offered != before.offered or belief.place is not None
        row = recall.offered if recall.domain == form.action.table else None
        is_same_row = row is not None and database.schema.domain(form.action.table).key_of(row) == draft.key
        if draft.key and (is_same_row or not is_searching):
            if is_searching or belief.requests or self._message.is_enquiry:
                return [reply, *form.ask(form.needed())]
            return [form.say("not_read"), *form.ask(self._asked or form.needed())]
        if draft.revision > 1:
            return [self._drop(form), reply]
        draft.key = {}
        is_only_one = database.count(form.action.table, belief.state.get(form.action.table, {})) == 1
        is_meant = not is_searching or is_only_one or belief.place is not None
        is_switching = bool(self._asked and self._message.rows)
        if row and (recall.accepted or ((self._is_starting or is_switching) and is_meant)) and not belief.requests:
            return list(self._take_up(form, row))
        return [*self._complaints, reply, *([form.say("choose_first")] if self._is_starting else [])]

    def _form(self, draft: Draft) -> Form:
        return Form(draft, self._desk.actions[draft.action], self._voice)

    def _read(self, form: Form) -> Reading:
        return self._message.read(
            form.action, self._asked if self._asked in form.action.slots else None, form.draft.details
        )

    def _find(self, reference: str) -> Booking | None:
        return self._desk.find(reference)

    def _standing(self) -> list[Booking]:
        return [it for it in map(self._find, self.notes.references) if it and it.status == "confirmed"]

    def _start(self, name: str, recall: Recall) -> list[str]:
        draft = self.notes.draft
        if draft is None or draft.action != name:
            draft = self.notes.draft = Draft(action=name, reference=new_reference())
        form, self._is_starting = self._form(draft), True
        reading, domain = self._read(form), self._desk.database.schema.domain(form.action.table)
        self._complaints = form.fill(reading.values, self._message.now)
        rest = self._message.without(reading.details, domain)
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
        yield from (*self._complaints, *self._proceed(form))

    def _proceed(self, form: Form) -> Iterator[str]:
        """Ask for what is needed next. A day that is full is said at once, before more is typed in vain."""
        if form.action.capacity and (day := self._desk.full_day(form.booking())):
            yield form.say("full", date=self._voice.date_in_full(day))
            yield from form.ask(CHANGE)
        else:
            yield from form.ask(form.needed())

    def _go_on(self, form: Form) -> Iterator[str]:
        """Nothing, if the message is for the search."""
        message, asked, verbs = self._message, self._asked, form.action.verbs
        firm = message.phrases("cancel") if asked == CANCEL else verbs
        is_first_summary = asked == CONFIRM and form.draft.asks.get(CONFIRM) == 1
        if asked in (CANCEL, CONFIRM) and message.is_yes(also=firm):
            if is_first_summary or message.has("yes") or message.has(firm):
                yield from self._record(form, is_cancelled=asked == CANCEL)
            else:
                form.draft.asked = asked
                yield form.say("plain_answer")
        elif asked == CONFIRM and message.is_only("no") and not message.has("abandon"):
            yield from form.ask(CHANGE)
        elif message.is_enquiry or self._is_about_another_row(form):
            return
        elif (reading := self._read(form)).details and not message.asserts("cancel"):
            yield from form.fill(reading.values, message.now)
            unasked = reading.values.keys() & form.draft.details.keys() - {asked}
            yield from (
                [form.say("noted", details=form.summary(unasked))] if unasked and form.needed() != CONFIRM else []
            )
            yield from self._proceed(form)
        elif message.declines(form.action) or (asked in (CANCEL, CHANGE) and message.is_only("no")):
            yield self._drop(form)
        elif message.asserts("cancel"):
            yield from [self._drop(form)] if form.draft.revision == 1 else form.ask(CANCEL)
        elif reading.named and (asked in (CONFIRM, CHANGE) or message.has("change")):
            yield from form.ask(reading.named[0])
        elif message.starts(form.action) and message.only_starts(form.action, form.draft.row_name):
            yield from self._proceed(form)
        elif asked and not message.is_for_search:
            yield from (form.say("not_read"), *form.ask(asked))

    def _is_about_another_row(self, form: Form) -> bool:
        """A person's name or a free text may hold a row's, so in those only a verb shows it."""
        slot, message = form.action.slots.get(self._asked or ""), self._message
        is_free = slot is not None and slot.type in ("name", "text") and not message.starts(form.action)
        return not is_free and any(name != form.draft.row_name for name in message.whole_rows)

    def _drop(self, form: Form) -> str:
        self.notes.draft = None
        return form.say("abandoned" if form.draft.revision == 1 else "kept")

    def _about_an_earlier_one(self) -> list[str]:
        message, actions = self._message, self._desk.actions.values()
        is_named = any(map(message.names, actions))
        wanted = CANCEL if message.asserts("cancel") else CHANGE if message.asserts("change") else self._wanted
        if not wanted and not any(map(message.recalls, actions)):
            return []
        standing = self._standing()
        meant = [it for it in standing if it.row_name in message.rows] or standing
        readings = (self._read(self._form(Draft.revising(it))) for it in standing)
        is_about_one = (
            is_named
            or not wanted
            or (standing and message.asserts("cancel"))
            or (len(meant) == 1 if self._wanted else any(reading.details or reading.named for reading in readings))
        )
        if not is_about_one:
            return []
        if len(meant) == 1:
            return self._revisit(meant[0].reference)
        self.notes.wanted = wanted or CHANGE
        rows = self._voice.both(f"{it.row_name} ({it.reference})" for it in meant)
        return [self._voice.say("which_booking", rows=rows) if meant else self._voice.say("which_reference")]

    def _revisit(self, reference: str) -> list[str]:
        message = self._message
        if (booking := self._find(reference)) is None:
            return [self._voice.say("unknown_reference", reference=reference), *self._voice.referral()]
        form, self._asked = self._form(Draft.revising(booking)), None
        if booking.status == "cancelled":
            return [form.say("already_cancelled")]
        self.notes.draft, self.notes.references = form.draft, [*dict.fromkeys([*self.notes.references, reference])]
        if message.asserts("cancel") or (self._wanted == CANCEL and not message.has("change")):
            return list(form.ask(CANCEL))
        reading, told = self._read(form), form.say("standing", details=form.summary())
        if reading.details and not message.is_enquiry:
            return [*form.fill(reading.values, message.now), *self._proceed(form)]
        if reading.named and message.has("change"):
            return list(form.ask(reading.named[0]))
        if message.rows and booking.row_name not in message.rows:
            self.notes.draft = None
            return [told, form.say("no_new_row")]
        if message.is_enquiry:
            self.notes.draft = None
            return [told]
        return [told, *form.ask(CHANGE)]

    def _record(self, form: Form, is_cancelled: bool) -> list[str]:
        draft = form.draft
        # The day may have turned since the summary, or the owner may have added a slot.
        complaints = [] if is_cancelled else form.fill({}, self._message.now)
        if not is_cancelled and form.needed() != CONFIRM:
            return [*complaints, *form.ask(form.needed())]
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
        return [form.say("cancelled" if is_cancelled else "recorded" if draft.revision == 1 else "amended")]
