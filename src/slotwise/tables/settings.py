"""What a table's owner may say about it. Whatever they leave out is inferred."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, model_validator

from slotwise.dialogue import Comparison, SlotType
from slotwise.errors import unknown


class Settings(BaseModel):
    """Refuses an unknown key, and lists the valid ones."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: object) -> object:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(str(unknown("key", key, cls.model_fields)))
        return given


class ColumnSettings(Settings):
    description: str = ""
    label: str = ""
    type: SlotType | None = None
    synonyms: dict[str, list[str]] = {}
    """For a value of the column, other wordings of it."""
    comparison: Comparison = "eq"
    searched: bool | None = None
    unit: str = ""


class TableSettings(Settings):
    description: str = ""
    label: str = ""
    synonyms: tuple[str, ...] = ()
    """What else users call a row."""
    sheet: str = ""
    """Which sheet of a workbook, or table of an SQLite file."""
    named_by: str = ""
    """The header of the column by which rows are called."""
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    columns: dict[str, ColumnSettings] = {}
