"""The specs under `specs/`: made-up subjects, their columns, and how people speak of them."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from slotwise.dialogue import Comparison, SlotType
from slotwise.errors import SlotwiseError, invalid, unknown
from slotwise.files import read_toml
from slotwise.tables.settings import Settings

FOLDER = Path(__file__).with_name("specs")
FOLDERS = {"en": FOLDER, "zh": FOLDER / "zh"}


class ColumnSpec(Settings):
    """Every key is optional, and docs/simulation.md has an example of each. Wordings are templates."""

    # The header
    names: str = ""
    headers: str = ""
    about: str = ""
    comparison: Comparison = "eq"
    symbol: str = ""
    """The unit that the table states, where the cells mean nothing without it."""

    # The cells
    type: SlotType | None = None
    values: dict[str, str] = Field(default_factory=dict)
    """Each with its paraphrases."""
    several: bool = False
    """A cell lists several of the values."""
    range: tuple[float, float, float] | None = None
    numbers: tuple[float, ...] = ()
    hours: tuple[int, int] | None = None
    pattern: str = ""

    # Constraints
    before: str = ""
    after: str = ""
    says: str = ""
    head: bool = False
    idioms: dict[str, str] = Field(default_factory=dict)
    same: str = ""
    feature: str = ""
    opposite: str = ""
    unit: str = ""
    plain: bool = False
    leans: Literal["gte", "lte"] | None = None
    limit: str = ""
    count: str = ""
    less: str = ""
    more: str = ""

    # Orderings and requests
    least: str = ""
    most: str = ""
    asks: str = ""

    # The operator's words
    question: str = ""
    fact: str = ""

    @field_validator("values", "idioms", mode="before")
    @classmethod
    def _split(cls, text: object) -> dict[str, str]:
        if not isinstance(text, str):
            raise ValueError('write one string, such as "centre: downtown; north"')
        return {value: wording for value, _, wording in (entry.partition(": ") for entry in text.split("; "))}

    @property
    def slot_type(self) -> SlotType:
        if self.type:
            return self.type
        if self.values or self.pattern:
            return "string"
        return "number" if self.range or self.numbers else "time" if self.hours else "boolean"


class TableWording(Settings):
    """What a phrasebook file may say of a real table."""

    nouns: str = ""
    needs: str = ""
    columns: dict[str, ColumnSpec] = Field(default_factory=dict)


class _SubjectSpec(Settings):
    """A subject as its file has it."""

    nouns: str
    needs: str = ""
    tables: str
    rows: str
    named_by: str = ""
    common: str = ""
    columns: dict[str, dict[str, Any]] = Field(default_factory=dict)


class Subject(BaseModel, extra="forbid", frozen=True):
    nouns: str
    needs: str = ""
    """Sentences that ask for a row without any of the nouns."""
    tables: str = ""
    rows: str = ""
    named_by: str = ""
    name: str = ""
    language: str = "en"
    file: Path = Path()
    """Subjects of one file may share a database."""
    columns: dict[str, ColumnSpec] = {}
    choices: tuple[tuple[str, ...], ...] = ()
    """A table takes at most one column from each."""
    headers: dict[str, str] = {}
    """In a drawn table, the header that each column of the spec got."""


@cache
def common(language: str = "en") -> dict[str, Any]:
    return read_toml(_folder(language) / "common.toml")


@cache
def common_columns(language: str = "en") -> dict[str, ColumnSpec]:
    return {name: _column(name, given, language) for name, given in common(language)["columns"].items()}


@cache
def all_subjects(folder: Path | None = None, language: str = "en") -> dict[str, Subject]:
    """Return the subjects in a folder of specs, by default the language's packaged one."""
    folder, subjects = folder or _folder(language), {}
    for path in sorted(path for path in folder.glob("*.toml") if path.stem != "common"):
        for name, given in read_toml(path).items():
            try:
                subjects[name] = _subject(name, path, _SubjectSpec.model_validate(given), language)
            except ValidationError as error:
                raise invalid(f"{path}: {name}", error) from error
            except SlotwiseError as error:
                raise SlotwiseError(f"{path}: {name}: {error}") from error
    if not subjects:
        raise SlotwiseError(f"{folder} has no subjects. Give a folder of .toml specs.")
    return subjects


def _folder(language: str) -> Path:
    if language not in FOLDERS:
        raise unknown("language", language, FOLDERS, "made-up tables")
    return FOLDERS[language]


def _subject(subject: str, file: Path, spec: _SubjectSpec, language: str) -> Subject:
    choices = [tuple(choice.split("/")) for choice in spec.common.split()]
    listed = [name for choice in choices for name in choice]
    choices += [(name,) for name in spec.columns if name not in listed]
    own = {name: _column(name, column, language) for name, column in spec.columns.items()}
    shared = {name: common_columns(language)[_common_name(name, language)] for name in listed if name not in own}
    wording = spec.model_dump(exclude={"common", "columns"})
    return Subject(name=subject, language=language, file=file, columns=shared | own, choices=tuple(choices), **wording)


def _column(name: str, given: dict[str, Any], language: str) -> ColumnSpec:
    base = dict(common(language)["columns"][_common_name(given["like"], language)]) if "like" in given else {}
    if "names" in given:
        base.update(headers="", about="")
    merged = {"names": name.replace("_", " ")} | base | given
    try:
        return ColumnSpec.model_validate({key: value for key, value in merged.items() if key != "like"})
    except ValidationError as error:
        raise invalid(f"columns.{name}", error) from error


def _common_name(name: str, language: str) -> str:
    if name not in common(language)["columns"]:
        raise unknown("common column", name, common(language)["columns"])
    return name
