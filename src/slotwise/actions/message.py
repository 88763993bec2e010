"""What a message asks of an action, by the language's set phrases."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from slotwise.actions.details import Reading
from slotwise.actions.references import find_reference
from slotwise.actions.values import Given
from slotwise.dialogue import Domain, Scalar
from slotwise.domains.actions import Action
from slotwise.language.cues import Cues

_PERSONAL = ("name", "email", "phone")


class Cell(NamedTuple):
    """Where a message has one of the table's own values."""

    name: str
    names_row: bool
    start: int
    end: int
    is_whole: bool


class Message(Cues):
    def __init__(self, text: str, language: str, now: datetime, cells: Sequence[Cell]) -> None:
        self.now, self._cells = now, cells
        self.rows = [cell.name for cell in cells if cell.names_row]
        self.whole_rows = [cell.name for cell in cells if cell.names_row and cell.is_whole]
        # The "Sunday" of The Sunday Kitchen is no date.
        self._unnamed = text
        for _, _, start, end, _ in (cell for cell in cells if cell.names_row and cell.is_whole):
            self._unnamed = f"{self._unnamed[:start]}{',' * (end - start)}{self._unnamed[end:]}"
        self.reference: str | None = None
        if found := find_reference(self._unnamed):
            self.reference, self._unnamed = found
        super().__init__(text, language)

    def read(self, action: Action, asked: str | None, held: Mapping[str, Scalar]) -> Reading:
        text = self.text if asked and action.slots[asked].type in ("text", "name") else self._unnamed
        return Reading(text, action, self._language, self.now, asked, held)

    @property
    def is_enquiry(self) -> bool:
        return self.opens_with("enquiry") and not self.has("change") and (self.asks or self.has("not_in_names"))

    @property
    def is_for_search(self) -> bool:
        return bool(self._cells or self.place() or self.asks or self.has("searching"))

    def names(self, action: Action) -> bool:
        return self.has("any_action") or self.has([action.label])

    def recalls(self, action: Action) -> bool:
        """As in "what was my booking?"."""
        words = self.spans([action.label, *action.verbs, *self.phrases("any_action")])
        return any(self.start_before("recalling", start) is not None for start, _ in words)

    def starts(self, action: Action) -> bool:
        return self.asserts([*action.verbs, action.label, *self.phrases("taking")]) and not self.recalls(action)

    def declines(self, action: Action) -> bool:
        return self.has("abandon") or (self.has(action.verbs) and not self.asserts(action.verbs))

    def without(self, details: Mapping[str, Given], domain: Domain) -> "Message":
        """Less its details, but for a day or a time, if the table is searched by one."""
        searched, text = {slot.type for slot in domain.slots if slot.informable}, self.text
        for kind, _, start, end in sorted(details.values(), key=lambda it: -it.start):
            before = Cues(text[:start], self._language)
            if kind in _PERSONAL:
                start = next((begin for begin, _ in reversed(before.spans("own")) if start - begin < 30), start)
            elif kind != "number" and kind in searched:
                continue
            elif (lead := before.start_before("lead_in", start)) is not None:
                start = lead
            text = f"{text[:start]} {text[end:]}"
        return Message(" ".join(text.split()).strip(" ,"), self._language, self.now, ())

    def only_starts(self, action: Action, row_name: str) -> bool:
        """As "I'd like to book it, please" does."""
        wishing = [*action.verbs, action.label, row_name, *self.phrases("taking"), *self.phrases("asking")]
        return Cues(self.text.replace("?", ""), self._language).is_yes(also=wishing)
