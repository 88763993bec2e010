"""How a domain file declares an action, such as a booking."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from slotwise.tables.cells import read_time
from slotwise.tables.settings import Settings, Strings, with_fields

DetailType = Literal["name", "email", "phone", "date", "time", "number", "choice", "text"]


class Detail(Settings):
    """Something that the user must give."""

    type: DetailType
    label: str = ""
    synonyms: Strings = ()
    ask: Annotated[str, with_fields()] = ""
    values: Strings = ()
    min: NonNegativeInt | str | None = None
    max: NonNegativeInt | str | None = None

    @property
    def limits(self) -> tuple[Any, Any]:
        """Of a number, or of a time as HH:MM."""
        if self.type == "time":
            return read_time(self.min or "00:00"), read_time(self.max or "23:59")
        return 1 if self.min is None else self.min, 100 if self.max is None else self.max

    def allows(self, value: object) -> bool:
        """Whether a number or a time is within the limits. Hours whose `min` is above their `max` cross midnight."""
        low, high = self.limits
        return bool(low <= value <= high if low <= high else value >= low or value <= high)

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        if (self.type == "choice") != bool(self.values):
            raise ValueError('`values` and type = "choice" go together. Give both or neither.')
        low, high = self.limits
        if not all(isinstance(it, str if self.type == "time" else int) for it in (low, high)):
            raise ValueError('`min` and `max` are whole numbers, or for a time slot, times such as "17:30".')
        if low > high and self.type != "time":
            raise ValueError(f"`min` is above `max`, which is {high}. Change one.")
        return self


class Capacity(Settings):
    per_day: str | NonNegativeInt
    """A column, or one number for every row."""
    date: str
    """The slot of the day, or of the first day."""
    until: str = ""
    """The slot of the number of days, or of the day after the last."""
    takes: str = ""
    """The slot that says how much is taken. Without it, one is."""


class Action(Settings):
    table: str = ""
    label: str = ""
    verbs: Annotated[Strings, Field(min_length=1)]
    slots: dict[str, Detail] = Field(min_length=1)
    capacity: Capacity | None = None
    callback: str = ""
    """`FILE.py:FUNCTION`, relative to the domain file."""

    @model_validator(mode="after")
    def _capacity_has_its_slots(self) -> Self:
        types = {"date": ("date",), "until": ("number", "date"), "takes": ("number",)}
        for key, kinds in types.items() if self.capacity else ():
            fitting = [name for name, slot in self.slots.items() if slot.type in kinds]
            if (name := getattr(self.capacity, key)) not in fitting and (name or key == "date"):
                raise ValueError(
                    f"capacity.{key} is {name!r}, which is no slot of type {' or '.join(kinds)}. "
                    f"Declare it, or choose from: {', '.join(fitting) or 'none'}."
                )
        return self

    @model_validator(mode="after")
    def _callback_names_a_function(self) -> Self:
        if self.callback and not re.fullmatch(r".+\.py:\w+", self.callback):
            raise ValueError('`callback` names a file and a function in it. Write it like "rules.py:check".')
        return self

    def label_of(self, slot: str) -> str:
        return self.slots[slot].label or slot.replace("_", " ")

    def wordings(self, slot: str) -> tuple[str, ...]:
        return (self.label_of(slot), *self.slots[slot].synonyms)

    def slots_of(self, kind: str) -> list[str]:
        return [name for name, slot in self.slots.items() if slot.type == kind]
