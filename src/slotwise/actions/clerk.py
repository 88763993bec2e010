"""The talk about an action. It runs around the search, which finds the row and answers questions about it."""

import logging
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from slotwise.actions.desk import Desk, FullError, GoneError, RefusedError
from slotwise.actions.details import Given, Reading
from slotwise.actions.form import CANCEL, CHANGE, CONFIRM, Draft, Form
from slotwise.actions.ledger import Booking, OutdatedError
from slotwise.actions.references import find_reference, new_reference
from slotwise.dialogue import Belief, Row, Scalar
from slotwise.domains.actions import Action
from slotwise.errors import SlotwiseError
from slotwise.language.cues import Cues
from slotwise.policy.memory import Recall
from slotwise.policy.search import MAX_ASKS
from slotwise.policy.wording import Voice

_log = logging.getLogger("slotwise")


class Notes(BaseModel):
    """What the clerk remembers between turns."""

    draft: Draft | None = None
    latest: str | None = None
    """The reference that "my booking" means."""


class Clerk:
    """For one turn: `hear`, and if that gives no reply, the search on `rest` and then `follow`."""

    def __init__(self, desk: Desk, voice: Voice, now: datetime, notes: Notes, text: str) -> None:
        self._desk, self._voice, self._now = desk, voice, now
        self._language = desk.database.schema.language
        self._cues = Cues(text, self._language)
        self.notes = notes.model_copy(deep=True)
        self.rest = text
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
        cues, draft, latest = self._cues, self.notes.draft, self.notes.latest
        if found := find_reference(self.rest):
            reference, self.rest = found
            return self._revisit(reference)
        if draft and draft.key:
            return list(self._go_on(self._form(draft)))
        if draft and cues.asserts("cancel"):
            return [self._drop(self._form(draft))]
        is_named = cues.has([action.label for action in self._desk.actions.values()])
        if cues.asserts("cancel") and (is_named or latest):
            return self._revisit(latest) if latest else [self._voice.say("which_reference")]
        if cues.asserts("change") and latest and (is_named or self._has_details_of(latest)):
            return self._revisit(latest)
        if cues.asserts("change") and is_named:
            return [self._voice.say("which_reference")]
        wanted = [name for name, action in self._desk.actions.items() if cues.asserts(action.verbs)]
        if wanted:
            return self._start(min(wanted, key=lambda name: self._desk.actions[name].table != recall.domain), recall)
        return []

    def follow(self, reply: str, belief: Belief, before: Recall, recall: Recall) -> list[str]:
        """The search's reply with what the action adds, or the action's own in its place."""
        if (draft := self.notes.draft) is None:
            offers = (it for it in self._desk.actions.values() if recall.accepted and it.table == recall.domain)
            return [reply, *(self._voice.say("can_act", verb=action.verbs[0]) for action in offers)][:2]
        form = self._form(draft)
        if belief.act in ("bye", "restart"):
            return [self._drop(form), reply]
        is_searching = recall.state != before.state or recall.offered != before.offered or belief.place is not None
        row = recall.offered if recall.domain == form.action.table else None
        if draft.key and not (is_searching and (row is None or self._key(form, row) != draft.key)):
            if is_searching or belief.requests or self.rest.endswith("?"):
                return [reply, *self._ask_again(form, form.needed())]
            return list(self._not_followed(form))
        if draft.revision > 1:
            return [self._drop(form), reply]
        draft.key = {}
        is_only_one = self._desk.database.count(form.action.table, belief.state.get(form.action.table, {})) == 1
        is_meant = not is_searching or is_only_one or belief.place is not None
        if row and (recall.accepted or (self._is_starting and is_meant)) and not belief.requests:
            return list(self._take_up(form, row))
        return [*self._complaints, *([form.say("choose_first")] if self._is_starting else []), reply]

    def _form(self, draft: Draft) -> Form:
        return Form(draft, self._desk.actions[draft.action], self._voice)

    def _key(self, form: Form, row: Row) -> Row:
        return self._desk.database.schema.domain(form.action.table).key_of(row)

    def _read(self, form: Form) -> Reading:
        asked = self._asked if self._asked in form.action.slots else None
        return Reading(self.rest, form.action, self._language, self._now, asked, form.draft.details)

    def _start(self, name: str, recall: Recall) -> list[str]:
        draft = self.notes.draft
        if draft is None or draft.action != name:
            draft = self.notes.draft = Draft(action=name, reference=new_reference())
        form, self._is_starting = self._form(draft), True
        given = self._read(form).details
        self._complaints = form.fill(_values(given), self._now)
        self.rest = self._without(given, form.action)
        if recall.offered and recall.domain == form.action.table and self._says_no_more(form.action):
            return list(self._take_up(form, recall.offered))
        return []

    def _without(self, given: dict[str, Given], action: Action) -> str:
        """The message less its details, but for a day or a time, if the table is searched by one."""
        searched = {slot.type for slot in self._desk.database.schema.domain(action.table).slots if slot.informable}
        text = self.rest
        for kind, _, start, end in sorted(given.values(), key=lambda it: -it.start):
            if kind == "number" or kind not in searched:
                leads = Cues(text[:start], self._language).spans("lead_in")
                start = next((begin for begin, stop in leads if not text[stop:start].strip(" :")), start)
                text = f"{text[:start]} {text[end:]}"
        return " ".join(text.split())

    def _says_no_more(self, action: Action) -> bool:
        """As "I'd like to book it, please" does."""
        text = self.rest
        for start, end in reversed(Cues(text, self._language).spans("asking")):
            text = f"{text[:start]} {text[end:]}"
        return Cues(text.replace("?", ""), self._language).is_only("yes", also=[*action.verbs, action.label])

    def _take_up(self, form: Form, row: Row) -> Iterator[str]:
        draft, domain = form.draft, self._desk.database.schema.domain(form.action.table)
        draft.key, draft.row_name, draft.asks = domain.key_of(row), self._voice.name(domain, row), {}
        yield form.say("action_started")
        earlier = self._desk.ledger.find(self.notes.latest) if self.notes.latest else None
        if earlier and (earlier.status, earlier.action, earlier.key) == ("confirmed", draft.action, draft.key):
            yield self._form(Draft.revising(earlier)).say("already_recorded")
        yield from self._complaints
        yield from form.ask(form.needed())

    def _go_on(self, form: Form) -> Iterator[str]:
        """Nothing, if the message is for the search."""
        cues, asked = self._cues, self._asked
        if asked == CANCEL and cues.is_only("yes", also=cues.phrases("cancel")):
            yield from self._record(form, is_cancelled=True)
        elif asked == CONFIRM and cues.is_only("yes", also=form.action.verbs):
            yield from self._record(form, is_cancelled=False)
        elif cues.is_only("abandon") or (asked in (CANCEL, CHANGE) and cues.is_only("no")):
            yield self._drop(form)
        elif cues.asserts("cancel"):
            yield from [self._drop(form)] if form.draft.revision == 1 else form.ask(CANCEL)
        elif asked == CONFIRM and cues.is_only("no"):
            yield from form.ask(CHANGE)
        elif (reading := self._read(form)).details:
            yield from form.fill(_values(reading.details), self._now)
            yield from list(self._ask_again(form, form.needed())) or self._give_up(form)
        elif reading.named and (asked in (CONFIRM, CHANGE) or cues.has("change")) and "?" not in self.rest:
            yield from form.ask(reading.named[0])
        elif cues.asserts(form.action.verbs) and self._says_no_more(form.action):
            yield from form.ask(form.needed())

    def _ask_again(self, form: Form, what: str) -> Iterator[str]:
        if form.draft.asks.get(what, 0) < MAX_ASKS:
            yield from form.ask(what)

    def _not_followed(self, form: Form) -> Iterator[str]:
        what = self._asked or form.needed()
        if form.draft.asks.get(what, 0) >= MAX_ASKS:
            yield from self._give_up(form)
            return
        yield form.say("not_read")
        yield from form.ask(what)

    def _give_up(self, form: Form) -> list[str]:
        return [form.say("given_up"), self._drop(form), *self._voice.referral()]

    def _drop(self, form: Form) -> str:
        self.notes.draft = None
        return form.say("abandoned" if form.draft.revision == 1 else "kept")

    def _has_details_of(self, reference: str) -> bool:
        booking = self._desk.ledger.find(reference)
        if booking is None or booking.action not in self._desk.actions:
            return False
        return bool(self._read(self._form(Draft.revising(booking))).details)

    def _revisit(self, reference: str) -> list[str]:
        booking = self._desk.ledger.find(reference)
        if booking is None or booking.action not in self._desk.actions:
            return [self._voice.say("unknown_reference", reference=reference), *self._voice.referral()]
        form, self._asked = self._form(Draft.revising(booking)), None
        if booking.status == "cancelled":
            return [form.say("already_cancelled")]
        self.notes.draft, self.notes.latest = form.draft, reference
        if self._cues.asserts("cancel"):
            return list(form.ask(CANCEL))
        if (reading := self._read(form)).details:
            return [*form.fill(_values(reading.details), self._now), *form.ask(form.needed())]
        if reading.named and self._cues.has("change"):
            return list(form.ask(reading.named[0]))
        return [form.say("summary", details=form.summary()), *form.ask(CHANGE)]

    def _record(self, form: Form, is_cancelled: bool) -> list[str]:
        draft = form.draft
        # The day may have turned since the summary.
        if not is_cancelled and (complaints := form.fill({}, self._now)):
            return [*complaints, *form.ask(form.needed())]
        booking = draft.booking(form.action.table, "cancelled" if is_cancelled else "confirmed")
        try:
            self._desk.record(booking)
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
        self.notes.draft, self.notes.latest, self.recorded = None, booking.reference, booking
        return [form.say("cancelled" if is_cancelled else "recorded" if draft.revision == 1 else "amended")]


def _values(given: dict[str, Given]) -> dict[str, Scalar]:
    return {name: each.value for name, each in given.items()}
