"""One booking on its way to being confirmed: what it still needs, what is wrong with it, and how it is put."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

from slotwise.actions.desk import holds_of
from slotwise.actions.ledger import Booking
from slotwise.dialogue import Row, Scalar
from slotwise.domains.actions import Action
from slotwise.policy.search import MAX_ASKS
from slotwise.policy.wording import Voice

CONFIRM, CANCEL, CHANGE = "<confirm>", "<cancel>", "<change>"
_MOST_DAYS = 366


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

    @staticmethod
    def revising(booking: Booking) -> "Draft":
        kept = {name: getattr(booking, name) for name in ("action", "reference", "key", "row_name", "details")}
        return Draft(**kept, revision=booking.revision + 1)


class Form:
    def __init__(self, draft: Draft, action: Action, voice: Voice) -> None:
        self.draft, self.action, self._voice = draft, action, voice

    def say(self, message: str, **fields: object) -> str:
        draft, action = self.draft, self.action
        own = {"action": action.label, "verb": action.verbs[0], "row": draft.row_name, "reference": draft.reference}
        return self._voice.say(message, **own, **fields)

    def fill(self, details: Mapping[str, Scalar], now: datetime) -> list[str]:
        """Take the details. Those that cannot stand are dropped, each with its reason."""
        draft, complaints = self.draft, []
        for name, value in details.items():
            if draft.details.get(name) != value:
                draft.asks = {slot: asks for slot, asks in draft.asks.items() if slot in self.action.slots}
            draft.details[name] = value
        for name in self.action.slots:
            if name in draft.details and (complaint := self._complaint(name, now, is_new=name in details)):
                complaints.append(complaint)
                del draft.details[name]
            elif name in details:
                draft.asks.pop(name, None)
        return complaints

    def booking(self, status: Literal["confirmed", "cancelled"] = "confirmed") -> Booking:
        draft = self.draft
        kept = draft.model_dump(include={"reference", "revision", "action", "key", "row_name", "details"})
        holds = holds_of(draft.details, self.action.capacity) if status == "confirmed" else {}
        return Booking(**kept, status=status, table=self.action.table, holds=holds)

    def needed(self) -> str:
        return next((name for name in self.action.slots if name not in self.draft.details), CONFIRM)

    def ask(self, what: str) -> Iterator[str]:
        self.draft.asked, self.draft.asks[what] = what, self.draft.asks.get(what, 0) + 1
        if self.draft.asks[what] > 1 + MAX_ASKS:
            is_slot = what in self.action.slots
            yield self.say("still_needed", slot=self.action.label_of(what)) if is_slot else self.say("still_open")
            yield from self._voice.referral()
        elif what == CONFIRM:
            yield from (self.say("summary", details=self.summary()), self.say("confirm"))
        elif what == CANCEL:
            yield self.say("confirm_cancel", details=self.summary())
        elif what == CHANGE:
            yield self.say("what_to_change")
        elif (slot := self.action.slots[what]).ask:
            yield slot.ask.format()
        else:
            # "For which date?" would not do where there are two, nor for a slot with a label of its own.
            is_usual = sum(other.type == slot.type for other in self.action.slots.values()) == 1 and not slot.label
            is_counted = bool(re.search(self._voice.word("counted"), self.action.label_of(what)))
            is_worded = {"number": is_counted, "choice": True, "text": False}.get(slot.type, is_usual)
            message = f"ask_{slot.type}" if is_worded else "ask_detail"
            yield self.say(message, slot=self.action.label_of(what), values=self._voice.either(slot.values))

    def summary(self, only: Collection[str] = ()) -> str:
        told = (name for name in self.action.slots if name in (only or self.draft.details))
        return self._voice.summary((self.action.label_of(name), self._written(name)) for name in told)

    def _written(self, name: str) -> str:
        value = str(self.draft.details[name])
        return self._voice.date_in_full(date.fromisoformat(value)) if self.action.slots[name].type == "date" else value

    def _complaint(self, name: str, now: datetime, is_new: bool) -> str | None:
        slot, value, label = self.action.slots[name], self.draft.details[name], self.action.label_of(name)
        if isinstance(value, float):
            return self.say("not_read")
        low, high = slot.limits
        if slot.type in ("number", "time") and not low <= value <= high:
            return self.say("out_of_range", slot=label, low=low, high=high)
        days = [self.draft.details.get(key) for key, other in self.action.slots.items() if other.type == "date"]
        today, may_be_past = now.date().isoformat(), is_new or self.draft.revision == 1
        if slot.type == "date" and may_be_past and str(value) < today:
            return self.say("in_the_past", when=self._written(name))
        if slot.type == "time" and may_be_past and days == [today] and str(value) < f"{now:%H:%M}":
            return self.say("in_the_past", when=value)
        capacity = self.action.capacity
        if capacity and name == capacity.until and slot.type == "date" and capacity.date in self.draft.details:
            length = date.fromisoformat(str(value)) - date.fromisoformat(str(self.draft.details[capacity.date]))
            if not 0 <= length.days <= _MOST_DAYS:
                return self.say("out_of_order", slot=label, other=self.action.label_of(capacity.date))
        return None
