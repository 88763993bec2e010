"""How a domain file declares an action, such as a booking."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from slotwise.tables.cells import read_time
from slotwise.tables.settings import Settings, Strings, with_fields

DetailType = Literal["name", "email", "phone", "date", "time", "number", "choice", "text"]

_CAPACITY_KEYS = {
    "per_day": ("date", "until", "takes", "days"),
    "at_once": ("date", "time", "minutes", "days", "hours", "every", "takes", "until"),
    "stock": ("takes",),
}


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
    """How much of a row can be booked. It has one of `per_day`, `at_once` and `stock`: a column, or one number."""

    per_day: str | NonNegativeInt | None = None
    at_once: str | NonNegativeInt | None = None
    stock: str | NonNegativeInt | None = None
    date: str = ""
    """The slot or the column of the day, or of the first day."""
    until: str = ""
    """The slot of the number of days, or of the day after the last."""
    takes: str = ""
    """The slot that says how much is taken. Without it, one is."""
    time: str = ""
    """The slot or the column of the time at which it starts."""
    minutes: str | PositiveInt | None = None
    """How long it lasts: a number, a column or a slot."""
    days: Strings = ()
    """Weekdays, or a column of them."""
    hours: Strings = ()
    """Opening hours, or columns: one of them, two of opening and closing times, or seven from Monday."""
    every: PositiveInt | None = None
    """The minutes between the times at which one may start."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [it for it in _CAPACITY_KEYS if getattr(self, it) is not None]
        if len(kinds) != 1:
            raise ValueError("it needs just one of `per_day`, `at_once` and `stock`. Give the one that is meant.")
        allowed = _CAPACITY_KEYS[kinds[0]]
        for key in sorted(self.model_fields_set - {*kinds, *allowed}):
            if getattr(self, key):
                raise ValueError(f"`{key}` does not go with `{kinds[0]}`, which takes: {', '.join(allowed)}.")
        return self


class Price(Settings):
    column: str
    per: Strings = ()
    """The slots that multiply it: numbers, or the date on which a stay ends, for its nights."""


class Action(Settings):
    table: str = ""
    label: str = ""
    verbs: Annotated[Strings, Field(min_length=1)]
    slots: dict[str, Detail] = Field(min_length=1)
    capacity: Capacity | None = None
    price: Price | None = None
    callback: str = ""
    """`FILE.py:FUNCTION`, relative to the domain file."""

    @field_validator("price", mode="before")
    @classmethod
    def _may_be_just_the_column(cls, given: object) -> object:
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_the_slots_that_it_names(self) -> Self:
        named: list[tuple[str, str, tuple[str, ...]]]
        named = [("price.per", it, ("number", "date")) for it in (self.price.per if self.price else ())]
        if self.capacity:
            named += [("capacity.until", self.capacity.until, ("number", "date"))]
            named += [("capacity.takes", self.capacity.takes, ("number",))]
        for key, name, kinds in named:
            fitting = [it for it, slot in self.slots.items() if slot.type in kinds]
            if name and name not in fitting:
                raise ValueError(
                    f"{key} is {name!r}, which is no slot of type {' or '.join(kinds)}. "
                    f"Declare it, or choose from: {', '.join(fitting) or 'none'}."
                )
        if self.price and self.slots_of("date")[:1] and self.slots_of("date")[0] in self.price.per:
            raise ValueError("price.per names the first date, which counts nothing. Name the date of leaving.")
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
