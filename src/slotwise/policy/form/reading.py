"""Reading a message's details against a form, and going on from them."""

from dataclasses import replace
from datetime import date

from slotwise.policy.form.filling import Context, SlotFiller
from slotwise.policy.form.form import Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy


class Reading:
    """For one turn."""

    def __init__(self, policy: FormPolicy, message: Message) -> None:
        self.policy, self._message = policy, message

    def read(self, form: Form) -> SlotFiller:
        """Return the details that the message gives this form."""
        context = self._context(form)
        slot = self._count_meant(form, context)
        return self._message.read(replace(context, asked=slot, options=()) if slot else context)

    def read_as_text(self, form: Form) -> SlotFiller:
        """Return the whole message as the text that was asked for."""
        return SlotFiller(self._message.text, self._context(form), is_text=True)

    def take(self, form: Form, filled: SlotFiller) -> list[str]:
        """Give the form these details, and return the reply."""
        sentences = form.take(filled)
        unasked = {name for name, value in filled.values.items() if form.draft.details.get(name) == value}
        unasked -= {self.policy.asked, *form.draft.unsure}
        noted = [form.say("noted", details=form.summary(unasked))] if unasked and form.lacks_details else []
        rest = self.policy.proceed(form)
        return sentences + ([] if self.policy.has_refused else noted) + rest

    def _count_meant(self, form: Form, context: Context) -> str | None:
        """After "Would you like that?", a bare number is the count that is lacking, or else a smaller party.

        One that could be a time to book is left as that.
        """
        draft, message = form.draft, self._message
        if len(draft.offers) != 1 or message.asks or message.has("suggesting"):
            return None
        takes = form.capacity.takes
        lacking = [it for it in form.action.slots_of("number") if it not in draft.details] or [takes] * bool(takes)
        if len(lacking) != 1:
            return None
        filled = message.read(replace(context, asked=lacking[0], options=()))
        if list(filled.values) != lacking or filled.doubts or not filled.is_whole:
            return None
        if lacking[0] in draft.details and int(filled.values[takes]) >= int(draft.details[takes]):
            return None
        time = None if message.has("count_follows") else message.read(context).values.get(form.capacity.time)
        if time is None:
            return lacking[0]
        if form.has_slot_rows:
            return None if any(form.timetable[it].time in (None, time) for it in form.rows.alike()) else lacking[0]
        return None if form.action.slots[form.capacity.time].allows(time) else lacking[0]

    def _context(self, form: Form) -> Context:
        draft, timetable = form.draft, self.policy.bookings.timetables.get(form.draft.action)
        offered = [{slot: str(it) for slot, it in each.details.items()} for each in draft.offers]
        day, time = (timetable.capacity.date, timetable.capacity.time) if timetable else ("", "")
        days = [*(date.fromisoformat(it[day]) for it in offered if day in it), *(draft.when.days if draft.when else ())]
        asked = self.policy.asked if self.policy.asked in form.action.slots else None
        return Context(
            form.action,
            self._message.language,
            self._message.now,
            asked,
            held=dict(draft.details),
            options=draft.unsure.get(asked or "", ()),
            night=draft.night,
            order=form.domain.date_order,
            nouns=form.nouns,
            open_minutes=timetable.open_minutes if timetable else frozenset(),
            offered=frozenset(it[time] for it in offered if time in it),
            days=frozenset(days),
        )
