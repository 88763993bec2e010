"""One booking on its way to being confirmed: what it still needs, what is wrong with it, and how it is put."""

import re
from collections.abc import Collection, Mapping
from datetime import date, datetime, time, timedelta
from typing import Literal

from pydantic import BaseModel

from slotwise.dialogue import Row, Scalar
from slotwise.domains.actions import Action
from slotwise.policy.form.booking import Booking, holds_of
from slotwise.policy.form.filling import SlotFiller
from slotwise.policy.form.filling.times import SMALL_HOURS_END
from slotwise.policy.form.stays import later, stay_of
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.search import MAX_ASKS

CONFIRM, CANCEL, CHANGE = "<confirm>", "<cancel>", "<change>"
_MOST_DAYS = 366
_STEPS_KEPT = 8
_GRACE = timedelta(hours=1)  # Whoever is a little late may still move or cancel.
_WITH_EXAMPLES = ("date", "time", "number", "email", "phone")


class Draft(BaseModel):
    action: str
    reference: str
    """Chosen at the start, so that confirming twice records once."""
    revision: int = 1
    key: Row = {}
    """Empty until the user has chosen a row."""
    row_name: str = ""
    details: dict[str, Scalar] = {}
    asked: str | None = None
    """What the last reply asked: a slot, `CONFIRM`, `CANCEL` or `CHANGE`."""
    asks: dict[str, int] = {}
    unsure: dict[str, list[Scalar]] = {}
    """Slots that must be asked about, whatever they hold, each with the values that may be meant."""
    known: dict[str, Scalar] = {}
    """The details against which a summary marks changes: those recorded, or else those last summed up."""
    earlier: list[dict[str, Scalar]] = []
    """The details before each of the latest messages that changed them, for "undo"."""
    night: str | None = None
    """The date whose night the user spoke of."""

    @staticmethod
    def revising(booking: Booking) -> "Draft":
        kept = {name: getattr(booking, name) for name in ("action", "reference", "key", "row_name", "details")}
        return Draft(**kept, revision=booking.revision + 1, known=booking.details)


class Form:
    def __init__(self, draft: Draft, action: Action, nlg: TemplateNLG, language: str, now: datetime) -> None:
        self.draft, self.action, self._nlg = draft, action, nlg
        self._stay, self._now = stay_of(action, language), now.replace(tzinfo=None)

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
        return self._nlg.say(message, **own, **fields)

    def take(self, filled: SlotFiller) -> list[str]:
        """Take a message's details, and note those that must be asked about. Return what must be said of them."""
        draft, before = self.draft, dict(self.draft.details)
        remarks = [self.say("one_at_a_time")] if filled.several else []
        remarks += self.fill(filled.values)
        draft.night = filled.night
        for name, given in filled.doubts.items():
            draft.unsure[name] = list(given.options)
            if given.problem and not (given.options and given.problem == "unsure_of"):
                remarks.append(self.say(given.problem, slot=self.action.label_of(name)))
        if draft.details != before:
            draft.earlier = [*draft.earlier[-_STEPS_KEPT:], before]
        return list(dict.fromkeys(remarks))

    def fill(self, details: Mapping[str, Scalar]) -> list[str]:
        """Take the details. For each that cannot stand, return the reason, and ask for it again."""
        draft, before, complaints = self.draft, dict(self.draft.details), []
        changed = [name for name, value in details.items() if before.get(name) != value]
        if self._stay and self._stay.start in changed and self.has_begun:
            return [self.say("has_begun"), *self._nlg.referral()]
        if changed:
            draft.asks = {slot: asks for slot, asks in draft.asks.items() if slot in self.action.slots}
        draft.details.update(details)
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
        return True

    def booking(self, status: Literal["confirmed", "cancelled"] = "confirmed") -> Booking:
        draft = self.draft
        kept = draft.model_dump(include={"reference", "revision", "action", "key", "row_name", "details"})
        holds = holds_of(draft.details, self.action.capacity) if status == "confirmed" else {}
        return Booking(**kept, status=status, table=self.action.table, holds=holds)

    def needed(self) -> str:
        slots, draft = self.action.slots, self.draft
        wanted = [it for it in slots if it in draft.unsure] + [it for it in slots if it not in draft.details]
        return next(iter(wanted), CONFIRM)

    def ask(self, what: str) -> list[str]:
        """Return the question for a slot, `CONFIRM`, `CANCEL` or `CHANGE`, and note that it was asked."""
        draft = self.draft
        draft.asked, draft.asks[what] = what, draft.asks.get(what, 0) + 1
        if options := draft.unsure.get(what):
            values, slot = self._nlg.either(self._written(what, it) for it in options), self.action.label_of(what)
            return [
                self.say("which_value", values=values) if options[1:] else self.say("is_it", slot=slot, value=values)
            ]
        if draft.asks[what] > 1 + MAX_ASKS:
            is_slot = what in self.action.slots
            reminder = self.say("still_needed", slot=self.action.label_of(what)) if is_slot else self.say("still_open")
            return [reminder, *self._example(what), *self._nlg.referral()]
        if what == CONFIRM:
            summary = self.say("summary", details=self.summary())
            draft.known = dict(draft.details) if self.is_new else draft.known
            return [summary, *self._night_note(), self.say("confirm")]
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
                else self._nlg.word("changed").format(value=value, old=self._written(name, old))
            )

        names = (name for name in self.action.slots if name in (only or details))
        return self._nlg.summary((self.action.label_of(name), told(name)) for name in names)

    def _question(self, name: str) -> str:
        slot, label = self.action.slots[name], self.action.label_of(name)
        if slot.ask:
            return slot.ask.format()
        # "For which date?" would not do where there are two, nor for a slot with a label of its own.
        is_usual = len(self.action.slots_of(slot.type)) == 1 and not slot.label
        is_counted = bool(re.search(self._nlg.word("counted"), label))
        is_worded = {"number": is_counted, "choice": True, "text": False}.get(slot.type, is_usual)
        message = f"ask_{slot.type}" if is_worded else "ask_detail"
        return self.say(message, slot=label, values=self._nlg.either(slot.values))

    def _example(self, what: str) -> list[str]:
        slot = self.action.slots.get(what)
        return [self.say(f"example_{slot.type}")] if slot and slot.type in _WITH_EXAMPLES else []

    def _night_note(self) -> list[str]:
        """People name the small hours by either day, so the summary says which night it is."""
        details, stay = self.draft.details, self._stay
        hour = next((str(details[it]) for it in self.action.slots_of("time") if it in details), SMALL_HOURS_END)
        if hour >= SMALL_HOURS_END or not stay or stay.end or not (day := stay.first_day(details)):
            return []
        return [self.say("small_hours", date=self._nlg.date_in_full(later(day, -1)))]

    def _written(self, name: str, value: Scalar) -> str:
        is_date = self.action.slots[name].type == "date"
        return self._nlg.date_in_full(date.fromisoformat(str(value))) if is_date else str(value)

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
                return self.say("in_the_past", when=self._nlg.date_in_full(end))
        return None
