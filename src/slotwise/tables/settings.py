"""What a table's owner may say about it. Whatever they leave out is inferred."""

import re
from collections.abc import Collection
from functools import lru_cache
from string import Formatter
from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from slotwise.dialogue import Comparison, SlotType
from slotwise.errors import unknown
from slotwise.tables.cells import fold

Strings = Annotated[tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
"""A list, of which one alone needs no brackets."""


def fields_of(template: str) -> set[str]:
    """What stands between its braces, with any format or conversion, so that those are refused too."""
    parts = Formatter().parse(template)
    return {name + (f":{form}" if form or how else "") for _, name, form, how in parts if name is not None}


def checked(template: str, fields: Collection[str]) -> str:
    for name in fields_of(template) - set(fields):
        allowed = ", ".join(f"{{{field}}}" for field in sorted(fields)) or "none"
        raise ValueError(f"{{{name}}} is not a field of this wording. Its fields are: {allowed}.")
    return template


def with_fields(*fields: str) -> AfterValidator:
    return AfterValidator(lambda template: checked(template, fields))


class Settings(BaseModel):
    """Refuses an unknown key, and lists the valid ones."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: object) -> object:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields and (cls, key) != (ColumnSettings, "wish"):
                raise ValueError(str(unknown("key", key, cls.model_fields)))
        return given


class ColumnSettings(Settings):
    description: str = ""
    label: str = ""
    type: SlotType | Literal["list"] | None = None
    use: Literal["searched", "keywords", "shown", "ignored", "hidden"] | None = None
    """Users can constrain a `searched` column, and look for words in it or in one of `keywords`. One that is `shown` is
    only told, and one that is `ignored` is only in the rows. A `hidden` one is in no row or schema."""
    synonyms: dict[str, Strings] = {}
    """For a value of the column, other wordings of it."""
    comparison: Comparison = "eq"
    unit: str = ""
    blank: Strings | None = None
    """Cells that stand for "unknown"."""
    joins: Strings = ()
    """It is no column of the file, but a list of these columns' values."""
    ask: Annotated[str, with_fields()] = ""
    constraint: Annotated[str, with_fields("value"), Field(validation_alias=AliasChoices("constraint", "wish"))] = ""
    fact: Annotated[str, with_fields("it", "value")] = ""


_INFERRED = ColumnSettings()


class TableSettings(Settings):
    description: str = ""
    label: str = ""
    synonyms: Strings = ()
    """What else users call a row."""
    sheet: str = ""
    """Which sheet of a workbook, or table of an SQLite file."""
    named_by: str = ""
    """The header of the column by which rows are called."""
    price: str = ""
    """The header of the column that says what a row costs."""
    key: Strings = ()
    variants: bool | None = None
    """A row without a name is a variant of the product above it."""
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    columns: dict[str, ColumnSettings] = {}
    other_columns: Literal["inferred", "hidden"] = "inferred"
    """What becomes of a column that `columns` does not list."""

    def of(self, header: str) -> ColumnSettings:
        return self.columns.get(header, _INFERRED)

    def hides(self, header: str) -> bool:
        return self.names_hidden(header) or (header not in self.columns and self.other_columns == "hidden")

    def names_hidden(self, header: str) -> bool:
        """Whether the column, or a field that it lies within, is listed as hidden.

        Rows of JSON may spell a field in several ways, so `door_code` hides `doorCode`, unless that is listed too.
        """
        for name, column in self.columns.items():
            is_alike = header not in self.columns and _path(header) == _path(name)
            if column.use == "hidden" and (name == header or is_alike or is_within(header, name)):
                return True
        return False


def is_within(header: str, field: str) -> bool:
    """Whether it is a part of the field, as `owner.mobile` and `owner[0]` are of `owner`."""
    inner, outer = _path(header), _path(field)
    return len(inner) > len(outer) and inner[: len(outer)] == outer


@lru_cache(maxsize=1 << 12)
def _path(header: str) -> tuple[str, ...]:
    return tuple(re.sub(r"[\s_-]", "", part) for part in re.split(r"\.(?=\S)|\[(?=\d+\])", fold(header)))
