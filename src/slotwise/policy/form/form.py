"""One booking on its way to being confirmed: what it still needs, what is wrong with it, and how it is put."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from slotwise.dialogue import Domain, Row, Scalar, Slot
from slotwise.domains.actions import Capacity
from slotwise.domains.timetable import Timetable
from slotwise.policy.form.availability.diary import holds_of
from slotwise.policy.form.booking import Booking, Bookings
from slotwise.policy.form.draft import CANCEL, CHANGE, CONFIRM, Draft, Opening
from slotwise.policy.form.filling import SlotFiller
from slotwise.policy.form.filling.times import SMALL_HOURS_END
from slotwise.policy.form.filling.when import When
from slotwise.policy.form.prices import total_of
from slotwise.policy.form.rows import DraftRows
from slotwise.policy.form.stays import later, stay_of
from slotwise.policy.form.subject import nouns_of
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.search import MAX_ASKS

__all__ = ["CANCEL", "CHANGE", "CONFIRM", "Draft", "Form"]

_MOST_DAYS = 366
_GRACE = timedelta(hours=1)  # Whoever is a little late may still move or cancel.
_WITH_EXAMPLES = ("date", "time", "number", "email", "phone")


class Form:
    """`now` is on the user's clock, and `asked` is what the last reply asked."""

    def __init__(
        self, draft: Draft, bookings: Bookings, nlg: TemplateNLG, now: datetime, asked: str | None = None
    ) -> None:
        self.draft, self.bookings, self.nlg, self.asked = draft, bookings, nlg, asked
        self.action, self._timetable = bookings.actions[draft.action], bookings.timetables.get(draft.action)
        self._stay, zone = stay_of(self.action, bookings.database.schema.language), bookings.zone
        moment = now.astimezone(zone) if zone and now.tzinfo else now.replace(tzinfo=zone)
        self._now = moment.replace(tzinfo=None)
        """On the domain's clock, by which a date or a time is past."""
        self.rows = DraftRows(draft, bookings, moment)
        self._is_elsewhere = self._now != now.replace(tzinfo=None)

    @property
    def today(self) -> date:
        return self._now.date()

    @property
    def domain(self) -> Domain:
        return self.bookings.database.schema.domain(self.action.table)

    @property
    def nouns(self) -> tuple[str, ...]:
        """What the table's rows are called."""
        return nouns_of(self.domain, self.nlg)

    @property
    def timetable(self) -> Timetable:
        """Of an action that has a capacity."""
        return self.bookings.timetables[self.draft.action]

    @property
    def capacity(self) -> Capacity:
        return self.timetable.capacity

    @property
    def price_column(self) -> Slot | None:
        price = self.action.price
        return next((it for it in self.domain.slots if price and it.name == price.column), None)

    @property
    def naming(self) -> str | None:
        """The column that says what is booked."""
        named = (it.name for it in self.domain.slots if it.names_row)
        return self._timetable.naming if self._timetable else next(named, None)

    @property
    def has_slot_rows(self) -> bool:
        return self._timetable is not None and self._timetable.has_slot_rows

    @property
    def has_day(self) -> bool:
        """Whether a day, or some days, are in mind."""
        return bool(self.draft.sure_of(self.capacity.date) or (self.draft.when and self.draft.when.days))

    @property
    def first_day(self) -> date | None:
        return self._stay.first_day(self.draft.details) if self._stay else None

    @property
    def lacks_details(self) -> bool:
        return self.needed() != CONFIRM

    @property
    def is_new(self) -> bool:
        return self.draft.revision == 1

    @property
    def has_begun(self) -> bool:
        """Whether the first day of the recorded booking has passed."""
        first = self._stay and self._stay.first_day(self.draft.known)
        return not self.is_new and first is not None and first < self._now.date()

    @property
    def moves_start(self) -> bool:
        return self._stay is not None and self._stay.first_day(self.draft.details) != self._stay.first_day(
            self.draft.known
        )

    @property
    def is_over(self) -> bool:
        """Whether the recorded booking is wholly in the past. On the day of leaving it can still be extended."""
        known = self.draft.known
        days = [date.fromisoformat(str(known[it])) for it in self.action.slots_of("date") if it in known]
        times = [str(known[it]) for it in self.action.slots_of("time") if it in known]
        if self.is_new or not days or not self._stay:
            return False
        if (end := self._stay.end_day(known)) or not times:
            return max(*days, end or date.min) < self._now.date()
        return datetime.combine(max(days), time.fromisoformat(max(times))) < self._now - _GRACE

    def say(self, message: str, **fields: object) -> str:
        draft, action = self.draft, self.action
        own = {"action": action.label, "verb": action.verbs[0], "row": draft.row_name, "reference": draft.reference}
        return self.nlg.say(message, **own, **fields)

    def take(self, filled: SlotFiller) -> list[str]:
        """Take a message's details, and note those that must be asked about. Return what must be said of them."""
        draft, before = self.draft, dict(self.draft.details)
        remarks = [self.say("one_at_a_time")] if filled.several else []
        remarks += [self.say("party_not_recorded")] if filled.has_unrecorded_party else []
        remarks += self.fill(filled.values)
        draft.night, left_open = filled.night, self._take_when(filled) if self._timetable else []
        for name, given in filled.doubts.items():
            draft.unsure[name] = [] if name in left_open else list(given.options)
            if given.problem and not (given.options and given.problem == "unsure_of") and name not in left_open:
                remarks.append(self.say(given.problem, slot=self.action.label_of(name)))
        draft.remember_step(before)
        return list(dict.fromkeys(remarks))

    def _take_when(self, filled: SlotFiller) -> list[str]:
        """Return the slots that the message narrows down and leaves open, as "next week" and "after 3" do."""
        draft, (day, hour), said = self.draft, (self.capacity.date, self.capacity.time), filled.when
        when = draft.when or When()
        when.days = said.days or ([] if day in filled.values else when.days)
        when.window = said.window or (None if hour in filled.values else when.window)
        draft.when = when if when != When() else None
        if hour in draft.implied and (said.days or day in filled.values):
            draft.implied = [hour]
            self.draft.forget_implied()
        if said.days:
            self.draft.reopen(day)
        if said.window and not said.window[0] <= str(draft.details.get(hour)) <= said.window[1]:
            self.draft.reopen(hour)
        if hour in filled.values and not (day in filled.values or day in filled.doubts or said.days):
            offered = [it.details for it in draft.offers if day in it.details]
            fitting = [it for it in offered if it.get(hour) == filled.values[hour]] or offered
            if len(days := list(dict.fromkeys(it[day] for it in fitting))) == 1:
                self.fill({day: days[0]})
            elif days and (draft.details.get(day) not in days or day in draft.unsure):
                draft.unsure[day] = days
        return [day] * bool(said.days) + [hour] * bool(said.window)

    def choose(self, opening: Opening) -> None:
        """Take something that was offered."""
        draft, before = self.draft, dict(self.draft.details)
        draft.key, draft.row_name, draft.when, draft.night, draft.offers = opening.key, opening.name, None, None, []
        self.fill(opening.details)
        draft.remember_step(before)

    def put_on(self, row: Row) -> None:
        """Make it a booking of this row."""
        name = self.bookings.name(self.draft.action, row)
        if name != self.draft.row_name:
            self.draft.forget_implied()
        self.draft.key, self.draft.row_name = self.domain.key_of(row), name

    def imply(self, details: Mapping[str, Scalar]) -> list[str]:
        """Take from a row those of its date and time that the user has not given, as `fill` does."""
        details = {name: it for name, it in details.items() if name not in self.draft.details}
        complaints = self.fill(details)
        self.draft.implied += [name for name in details if name in self.draft.details]
        return complaints

    def total(self) -> int | float | None:
        """Return what it costs. A recorded total stands while nothing changes that it was reckoned from."""
        draft, price = self.draft, self.action.price
        if price is None:
            return None
        stay = self._stay.start if self._stay else ""
        is_same = total_of(1, price, draft.details, stay) == total_of(1, price, draft.known, stay)
        is_moved = self.has_slot_rows and any(
            draft.details.get(it) != draft.known.get(it) for it in (stay, self.capacity.time)
        )
        if draft.agreed is not None and is_same and not is_moved:
            return draft.agreed
        return total_of(self.rows.cells().get(price.column), price, draft.details, stay)

    def written_total(self) -> str:
        total, column = self.total(), self.price_column
        return self.nlg.value(column, total) if column and total is not None else ""

    def told_apart(self, forms: Sequence["Form"]) -> str:
        """Return its row and its reference and, if another of the forms has that row, when it is."""
        draft, nlg = self.draft, self.nlg
        is_shared = sum(it.draft.row_name == draft.row_name for it in forms) > 1
        slots = [*self.action.slots_of("date")[:1], *self.action.slots_of("time")[:1]] if is_shared else []
        told = [*(self._written(it, draft.details[it]) for it in slots if it in draft.details), draft.reference]
        return f"{draft.row_name} ({nlg.word('comma').join(told)})"

    def standing(self) -> list[str]:
        """Return what is recorded."""
        return [self.say("standing", details=self.summary()), *self._total_note()]

    def fill(self, details: Mapping[str, Scalar]) -> list[str]:
        """Take the details. For each that cannot stand, return the reason, and ask for it again."""
        draft, before, complaints = self.draft, dict(self.draft.details), []
        changed = [name for name, value in details.items() if before.get(name) != value]
        if self._stay and self._stay.start in changed and self.has_begun:
            return [self.say("has_begun"), *self.nlg.referral()]
        if changed:
            draft.asks = {slot: asks for slot, asks in draft.asks.items() if slot in self.action.slots}
        draft.details.update(details)
        draft.implied = [name for name in draft.implied if name not in details]
        for name in self.action.slots:
            if name in draft.details and (complaint := self._complaint(name)):
                complaints.append(complaint)
                del draft.details[name]
                # A change such as "one more night" is still reckoned from the old value.
                if name in changed and name in before:
                    draft.details[name], draft.unsure[name] = before[name], []
            elif name in details:
                draft.asks.pop(name, None)
                draft.unsure.pop(name, None)
        return complaints

    def undo(self) -> bool:
        """Go back to the details before the last change, if there was one."""
        draft = self.draft
        if draft.unsure.keys() & draft.details.keys():
            draft.unsure = {}
        elif draft.earlier:
            draft.details, draft.unsure, draft.night, draft.asks = draft.earlier.pop(), {}, None, {}
        else:
            return False
        draft.when = None
        return True

    def booking(self, status: Literal["confirmed", "cancelled"] = "confirmed") -> Booking:
        booking, timetable, rows = self.rows.booking(), self._timetable, self.rows.own()
        if status == "cancelled":
            return replace(booking, status=status, total=self.draft.agreed)
        holds = holds_of(timetable, timetable[rows[0]] if rows else None, booking.details) if timetable else {}
        return replace(booking, holds=holds, total=self.total())

    def needed(self) -> str:
        slots, draft = self.action.slots, self.draft
        # Whoever is choosing a time settles that before they are asked for anything else.
        when = (self.capacity.date, self.capacity.time) if self._timetable else ()
        first = filter(None, when) if draft.when or (self.asked in when and self.capacity.time) else ()
        wanted = [it for it in slots if it in draft.unsure] + [it for it in (*first, *slots) if it not in draft.details]
        return next(iter(wanted), CONFIRM)

    def ask(self, what: str) -> list[str]:
        """Return the question for a slot, `CONFIRM`, `CANCEL` or `CHANGE`, and note that it was asked."""
        draft = self.draft
        draft.asked, draft.asks[what] = what, draft.asks.get(what, 0) + 1
        if what in (CONFIRM, CANCEL):  # A yes must now mean that alone.
            draft.offers = []
        if options := draft.unsure.get(what):
            values, slot = self.nlg.either(self._written(what, it) for it in options), self.action.label_of(what)
            return [
                self.say("which_value", values=values) if options[1:] else self.say("is_it", slot=slot, value=values)
            ]
        if draft.asks[what] > 1 + MAX_ASKS:
            is_slot = what in self.action.slots
            reminder = self.say("still_needed", slot=self.action.label_of(what)) if is_slot else self.say("still_open")
            return [reminder, *self._example(what), *self.nlg.referral()]
        if what == CONFIRM:
            summary = self.say("summary", details=self.summary())
            draft.known = dict(draft.details) if self.is_new else draft.known
            draft.quoted = self.total()
            return [summary, *self._night_note(), *self._time_notes(), *self._total_note(), self.say("confirm")]
        if what == CANCEL:
            return [self.say("confirm_drop") if self.is_new else self.say("confirm_cancel", details=self.summary())]
        if what == CHANGE:
            return [self.say("what_to_change")]
        return [self._question(what), *(self._example(what) if draft.asks[what] > MAX_ASKS else ())]

    def ask_afresh(self, slot: str) -> list[str]:
        """Ask for a slot, whatever it holds."""
        self.draft.unsure[slot] = []
        return self.ask(slot)

    def summary(self, only: Collection[str] = ()) -> str:
        """The details, with the old value of each that has changed."""
        details, known = self.draft.details, self.draft.known

        def told(name: str) -> str:
            value, old = self._written(name, details[name]), known.get(name, details[name])
            return (
                value
                if old == details[name]
                else self.nlg.word("changed").format(value=value, old=self._written(name, old))
            )

        names = (name for name in self.action.slots if name in (only or details))
        return self.nlg.summary((self.action.label_of(name), told(name)) for name in names)

    def _question(self, name: str) -> str:
        slot, label = self.action.slots[name], self.action.label_of(name)
        if slot.ask:
            return slot.ask.format()
        # "For which date?" would not do where there are two, nor for a slot with a label of its own.
        is_usual = len(self.action.slots_of(slot.type)) == 1 and not slot.label
        is_counted = bool(re.search(self.nlg.word("counted"), label))
        is_worded = {"number": is_counted, "choice": True, "text": False}.get(slot.type, is_usual)
        message = f"ask_{slot.type}" if is_worded else "ask_detail"
        return self.say(message, slot=label, values=self.nlg.either(slot.values))

    def _example(self, what: str) -> list[str]:
        slot = self.action.slots.get(what)
        return [self.say(f"example_{slot.type}")] if slot and slot.type in _WITH_EXAMPLES else []

    def _total_note(self) -> list[str]:
        return [self.say("its_total", total=total)] if (total := self.written_total()) else []

    def _time_notes(self) -> list[str]:
        """How long it lasts, where the table says, and whose clock is meant, where the user's differs."""
        timetable, rows, notes = self._timetable, self.rows.own(), []
        if timetable and rows and timetable[rows[0]].minutes and timetable.is_public("minutes"):
            notes.append(self.say("lasts", count=timetable[rows[0]].minutes))
        if self._is_elsewhere and self.action.slots_of("time"):
            notes.append(self.say("local_time", zone=str(self.bookings.zone).rpartition("/")[2].replace("_", " ")))
        return notes

    def _night_note(self) -> list[str]:
        """People name the small hours by either day, so the summary says which night it is."""
        details, stay = self.draft.details, self._stay
        hour = next((str(details[it]) for it in self.action.slots_of("time") if it in details), SMALL_HOURS_END)
        if hour >= SMALL_HOURS_END or not stay or stay.end or not (day := stay.first_day(details)):
            return []
        return [self.say("small_hours", date=self.nlg.date_in_full(later(day, -1)))]

    def _written(self, name: str, value: Scalar) -> str:
        is_date = self.action.slots[name].type == "date"
        return self.nlg.date_in_full(date.fromisoformat(str(value))) if is_date else str(value)

    def _complaint(self, name: str) -> str | None:
        details, stay, now = self.draft.details, self._stay, self._now
        slot, value, label = self.action.slots[name], details[name], self.action.label_of(name)
        if isinstance(value, float):
            return self.say("not_read")
        # What is recorded stands, though the owner's limits have changed or its time has come.
        is_recorded = not self.is_new and self.draft.known.get(name) == value
        if slot.type in ("number", "time") and not slot.allows(value) and not is_recorded:
            return self.say("out_of_range", slot=label, low=slot.limits[0], high=slot.limits[1])
        if slot.type == "date" and not is_recorded and str(value) < now.date().isoformat():
            return self.say("in_the_past", when=self._written(name, value))
        if stay is None or (first := stay.first_day(details)) is None:
            return None
        is_on_time = str(value) >= f"{now:%H:%M}" or (is_recorded and first == stay.first_day(self.draft.known))
        if self.action.slots_of("time")[:1] == [name] and first == now.date() and not is_on_time:
            return self.say("in_the_past", when=value)
        if name == stay.end and (end := stay.end_day(details)):
            if stay.unit == "date" and not 0 <= (end - first).days <= _MOST_DAYS:
                return self.say("out_of_order", slot=label, other=self.action.label_of(stay.start))
            if end < now.date() and self.has_begun:
                return self.say("in_the_past", when=self.nlg.date_in_full(end))
        return None
