"""Messages about a booking that is recorded: seeing it, changing it and cancelling it."""

from datetime import date

from slotwise.language import read_values
from slotwise.policy.form.availability.enquiries import Enquiries
from slotwise.policy.form.draft import CANCEL, CHANGE, Draft
from slotwise.policy.form.form import Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.form.reading import Reading


class Recorded:
    """For one turn."""

    def __init__(self, policy: FormPolicy, message: Message, reading: Reading, enquiries: Enquiries) -> None:
        self.policy, self._state, self._message = policy, policy.state, message
        self._actions, self._nlg = policy.bookings.actions, policy.nlg
        self._reading, self._enquiries = reading, enquiries
        self._pending, self._state.pending = self._state.pending, None

    def answer(self) -> list[str]:
        """Return the reply if the message is about one of this conversation's bookings, and otherwise nothing."""
        message, actions, state = self._message, self._actions.values(), self._state
        is_named = any(map(message.names, actions))
        if state.latest and message.is_just("regretting") and (sentences := self.policy.undo()):
            return sentences
        is_cancelling = message.asserts("cancel") or (is_named and message.asserts("undo"))
        if message.withdraws and not state.draft:
            is_cancelling |= any(self._reading.read(it).is_empty for it in self.policy.standing() if not it.is_over)
        intent = CANCEL if is_cancelling else CHANGE if message.asserts("change") else self._pending
        forms = [] if state.draft and not is_named else self.policy.standing()
        is_recalled = any(map(message.recalls, actions))
        if not intent and not is_recalled:
            if not any(map(self._is_a_change, forms)):
                return []
            intent, is_named = CHANGE, True
        meant = [it for it in forms if it.draft.row_name in message.rows]
        meant = meant or [it for it in forms if not it.is_over] or forms
        meant = [it for it in meant if meant[1:] and self._has_its_day(it)] or meant
        is_about_one = (
            is_named
            or not intent
            or (forms and is_cancelling)
            or (
                len(meant) == 1
                if self._pending
                else any(it.named or not it.is_empty for it in map(self._reading.read, forms))
            )
        )
        if not is_about_one or (state.draft and not forms and not is_recalled):
            return []
        if len(meant) == 1:
            return self.revisit(meant[0].draft.reference)
        state.pending = intent or CHANGE
        rows = self._nlg.both(it.told_apart(meant) for it in meant)
        return [self._nlg.say("which_booking", rows=rows) if meant else self._nlg.say("which_reference")]

    def _has_its_day(self, form: Form) -> bool:
        """As "my Friday appointment" has, and "move it to Friday" has not."""
        message, day = self._message, form.first_day
        found = read_values(message.text, message.language, message.now, form.domain.date_order, types=["date"])
        days = (it for it in found if it.value and not message.follows("to", message.skip_back("the", it.start)))
        return day is not None and any(
            date.fromisoformat(str(it.value)).weekday() == day.weekday()
            if it.repeats == "week"
            else it.value == str(day)
            for it in days
        )

    def _is_a_change(self, form: Form) -> bool:
        """Without a word such as "change": "one more night", or just after the booking, "we will be 3"."""
        message, latest = self._message, self._state.latest
        if message.is_enquiry or any(name != form.draft.row_name for name in message.whole_rows):
            return False
        filled = self._reading.read(form)
        if message.starts(form.action) or message.has("searching"):
            return filled.is_relative and bool(filled.details) and filled.is_whole
        is_news = filled.doubts or filled.several or filled.values.items() - form.draft.details.items()
        is_latest = latest is not None and latest.reference == form.draft.reference
        is_search = any(not it.names_row for it in message.cells)
        if is_latest and not is_search and message.asserts("comparing"):  # "We'd like to stay longer."
            return True
        return bool(is_news) and not is_search and (filled.is_change or (is_latest and filled.is_whole))

    def revisit(self, reference: str) -> list[str]:
        """Return the reply to a message that is about this booking."""
        message, policy = self._message, self.policy
        if (booking := policy.bookings.find(reference)) is None:
            return [self._nlg.say("unknown_reference", reference=reference), *self._nlg.referral()]
        policy.asked = None
        form = policy.form(Draft.revising(booking))
        if booking.status == "cancelled":
            return [form.say("already_cancelled")]
        self._state.remember(reference)
        enquiry, self._state.enquiry = self._state.enquiry, None
        form.draft.offers = [it for it in (enquiry.offers if enquiry else ()) if it.name == booking.row_name]
        filled, told = self._reading.read(form), self._nlg.reply(form.standing())
        is_withdrawing = (message.asserts("undo") or self._pending == CANCEL) and not message.has("change")
        is_withdrawing |= message.withdraws and filled.is_empty
        is_cancelling = filled.cancels or (is_withdrawing and not filled.is_relative)
        if message.is_enquiry and not (is_cancelling or message.has("free") or message.has("rebooking")):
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
        if form.action.capacity and (sentences := self._enquiries.in_form(form)):
            return sentences
        if (
            filled.doubts
            or filled.several
            or filled.when.window
            or filled.when.days
            or filled.values.items() - booking.details.items()
        ):
            return self._reading.take(form, filled)
        if filled.named and message.has("change"):
            return form.ask_afresh(filled.named[0])
        return [told, *form.ask(CHANGE)]
