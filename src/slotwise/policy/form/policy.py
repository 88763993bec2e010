"""The form policy: ask for what a booking lacks, sum it up, and propose it for recording."""

import logging
from collections.abc import Sequence
from datetime import datetime

from slotwise.dialogue import Row
from slotwise.policy.form.availability.offers import Offers
from slotwise.policy.form.booking import Booking, Bookings, FullError, GoneError, Obstacle, OutdatedError, RefusedError
from slotwise.policy.form.draft import CANCEL, CHANGE, CONFIRM, Draft
from slotwise.policy.form.form import Form
from slotwise.policy.form.state import FormState, Step
from slotwise.policy.nlg import TemplateNLG

_log = logging.getLogger("slotwise")


class FormPolicy:
    """One turn of it. A source of slots fills a `Form`, and calls these methods, which return the reply's sentences.

    It records nothing. After the turn, `state` is its next memory, and `booking` is what the caller must commit.
    `rejection` is why the booking that this same turn proposed was turned down.
    Unless it `confirms`, it proposes a booking as soon as the details are whole.
    """

    def __init__(
        self,
        bookings: Bookings,
        nlg: TemplateNLG,
        state: FormState,
        now: datetime,
        rejection: Exception | None = None,
        *,
        confirms: bool = True,
    ) -> None:
        self.bookings, self.nlg, self.state = bookings, nlg, state.model_copy(deep=True)
        self._now, self._rejection, self._confirms = now, rejection, confirms
        self.booking: Booking | None = None
        self.has_refused = False
        """This turn has said that what the draft asks for is not free."""
        self.asked: str | None = None
        """What the last reply asked. A yes or a bare value answers that only."""
        self.state.draft, self.state.enquiry = map(self._continued, (self.state.draft, self.state.enquiry))

    def _continued(self, draft: Draft | None) -> Draft | None:
        """Return a draft of the last turn, unless the owner has since changed its action too much."""
        if draft is None or (action := self.bookings.actions.get(draft.action)) is None:
            return None
        named = {*draft.details, draft.asked, *(slot for it in draft.offers for slot in it.details)}
        if not named <= {*action.slots, CONFIRM, CANCEL, CHANGE, None}:
            return None
        if draft.action not in self.bookings.timetables:
            draft.when, draft.offers = None, []
            if not draft.reference:
                return None
        self.asked, draft.asked = self.asked or draft.asked, None
        if draft.revision > 1 and not draft.known and (booking := self.bookings.find(draft.reference)):
            draft.known = booking.details  # A conversation of format 1 did not keep them.
        return draft

    def form(self, draft: Draft) -> Form:
        return Form(draft, self.bookings, self.nlg, self._now, self.asked)

    def standing(self) -> list[Form]:
        """Return a form for each confirmed booking that this conversation knows of."""
        bookings = map(self.bookings.find, self.state.references)
        return [self.form(Draft.revising(it)) for it in bookings if it and it.status == "confirmed"]

    def take_up(self, form: Form, row: Row, remarks: Sequence[str], *, is_exact: bool = True) -> list[str]:
        """Begin on the chosen row. `remarks` are about the details that came before it.

        A row that is a slot gives its date and time too, unless it only stands for all the rows of its name.
        """
        draft = form.draft
        if not row:
            self.state.draft = None
            return [form.say("gone")]
        form.put_on(row)
        draft.asks, self.state.enquiry = {}, None
        if is_exact and (timetable := self.bookings.timetables.get(draft.action)) and not draft.when:
            remarks = [*remarks, *(it for row in form.rows.own() for it in form.imply(timetable.details_of(row)))]
        alike = (it for it in self.standing() if (it.draft.action, it.draft.key) == (draft.action, draft.key))
        sentences = [form.say("action_started"), *(it.say("already_recorded") for it in alike)]
        sentences += dict.fromkeys([*remarks, *([form.say("one_at_a_time")] if self.state.wants_several else [])])
        self.state.wants_several = False
        rest = self.proceed(form)
        return [*remarks, *rest] if self.has_refused else sentences + rest

    def proceed(self, form: Form, *, is_asked: bool = False) -> list[str]:
        """Ask for what is needed next. What is not free is said at once, before more is typed in vain.

        If the user `is_asked` what is free, they are told, and nothing is chosen for them.
        """
        draft, sentences = form.draft, list[str]()
        offers, draft.offers = Offers(form) if draft.action in self.bookings.timetables else None, []
        if offers and is_asked and not (offers.is_settled or any(draft.unsure.values())):
            return offers.tell()
        sentences += offers.complete() if offers else []
        needed = form.needed()
        if not form.is_new and draft.details == draft.known and needed == CONFIRM:
            return [self.drop(form)]
        if offers and not draft.unsure and (obstacle := offers.obstacle()):
            return self._refuse(form, offers, obstacle)
        if offers and offers.can_answer(needed):
            return sentences + offers.tell()
        sentences += offers.confirm_free() if offers and is_asked else []
        return sentences + (self.propose(form) if needed == CONFIRM and not self._confirms else form.ask(needed))

    def resume(self, form: Form) -> list[str]:
        """Go back to the booking after a question about something else."""
        if self.asked in (CANCEL, CHANGE):
            return form.ask(self.asked)
        if self.asked == CONFIRM and form.total() == form.draft.quoted:
            form.draft.asked = CONFIRM
            return [form.say("confirm_summed_up")]
        form.draft.asks.pop(self.asked or "", None)
        return self.proceed(form)

    def _refuse(self, form: Form, offers: Offers, obstacle: Obstacle) -> list[str]:
        sentences, self.has_refused = offers.refuse(obstacle), True
        if not form.draft.asked:  # Nothing is left to choose from.
            dropped = self.drop(form)
            sentences += [] if form.is_new else [dropped]
        return sentences

    def repeat(self, form: Form) -> list[str]:
        """Ask the last question again."""
        return form.ask(self.asked or form.needed())

    def drop(self, form: Form) -> str:
        """Give up the draft, and say what then stands."""
        self.state.draft = None
        if form.is_new:
            return form.say("abandoned")
        booking = self.bookings.find(form.draft.reference)
        return form.say("kept" if booking and booking.revision == form.draft.revision - 1 else "outdated")

    def reopen(self, form: Form, is_cancelling: bool) -> list[str]:
        """Make a recorded booking the draft, or else return why it can no longer be changed or cancelled."""
        is_barred = form.is_over or (is_cancelling and form.has_begun)
        self.state.draft = None if is_barred else form.draft
        return [form.say("is_over" if form.is_over else "has_begun"), *self.nlg.referral()] if is_barred else []

    def undo(self) -> list[str]:
        """Take back the last step of an action, or offer to. Return nothing if the last step was the search's."""
        if (draft := self.state.draft) and draft.key:
            form = self.form(draft)
            if form.undo() and (form.is_new or draft.details != draft.known):
                return [self.nlg.say("undone"), *self.proceed(form)]
            return [self.drop(form)]
        if draft or (step := self.state.latest) is None or (booking := self.bookings.find(step.reference)) is None:
            return []
        form = self.form(Draft.revising(booking))
        if booking.status == "cancelled":
            return [form.say("cannot_restore")]
        if refusal := self.reopen(form, is_cancelling=not step.replaced):
            return refusal
        if step.replaced and step.revision == booking.revision:
            return [form.say("change_stands"), *form.fill(step.replaced), *self.proceed(form)]
        return [form.say("still_stands"), *form.ask(CHANGE if step.replaced else CANCEL)]

    def propose(self, form: Form, is_cancelled: bool = False) -> list[str]:
        """Make the form this turn's `booking`, unless something now stands against it."""
        draft, state = form.draft, self.state
        # The day may have turned since the summary, or the owner may have added a slot.
        if barred := self.reopen(form, is_cancelling=is_cancelled or form.moves_start):
            return barred
        complaints = [] if is_cancelled else form.fill({})
        if not is_cancelled and form.needed() != CONFIRM:
            return [*complaints, *form.ask(form.needed())]
        if not (is_cancelled or form.is_new) and draft.details == draft.known:
            return [self.drop(form)]
        if not is_cancelled and form.total() != draft.quoted:
            draft.asks.pop(CONFIRM, None)
            return [form.say("price_changed"), *form.ask(CONFIRM)]
        if self._rejection:
            return self._explain_rejection(form, is_cancelled)
        self.booking, state.draft = form.booking("cancelled" if is_cancelled else "confirmed"), None
        state.remember(draft.reference)
        state.latest = Step(
            reference=draft.reference, revision=draft.revision, replaced={} if form.is_new else draft.known
        )
        if not self._confirms:
            return [form.say("booked", details=form.summary())]
        return [form.say("cancelled" if is_cancelled else "recorded" if form.is_new else "amended")]

    def _explain_rejection(self, form: Form, is_cancelled: bool) -> list[str]:
        match rejection := self._rejection:
            case FullError():
                return self._refuse(form, Offers(form), rejection.obstacle)
            case RefusedError():
                after = [self.drop(form)] if is_cancelled else form.ask(CHANGE)
                return [str(rejection) or form.say("refused"), *self.nlg.referral(), *after]
            case GoneError() | OutdatedError():
                self.state.draft = None
                return [form.say("gone" if isinstance(rejection, GoneError) else "outdated")]
        _log.error("%s", rejection)
        form.draft.asked = self.asked
        return [form.say("failed"), *self.nlg.referral()]
