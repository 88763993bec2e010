"""Our own format for dialogues: JSON Lines, one dialogue a line. docs/corpora.md describes every field."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, TypeAdapter, model_validator

from slotwise.corpora.lines import WrittenState, read_lines, write_lines
from slotwise.dialogue import Act, Dialogue, DialogueAct, Labels, Row, Turn
from slotwise.errors import unknown


def _checked_key(key: str) -> str:
    domain, _, slot = key.partition(".")
    if not domain or not slot:
        raise ValueError(f"write {key!r} with its domain, as in 'restaurant.phone'")
    return key


def _checked_probability(probability: float) -> float:
    if not 0 <= probability <= 1:
        raise ValueError(f"{probability} is no probability. Write one from 0 to 1, not a percentage or a logarithm")
    return probability


_SlotKey = Annotated[str, AfterValidator(_checked_key)]
_Probability = Annotated[float, AfterValidator(_checked_probability)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        """A mistyped label would otherwise pass for an absent one. A null is the same as no key."""
        if not isinstance(given, dict):
            return given
        if strangers := [key for key in given if key not in cls.model_fields]:
            raise ValueError(unknown("key", strangers[0], cls.model_fields))
        return {key: value for key, value in given.items() if value is not None}


class _TurnRecord(_Record):
    """The fields of `Turn`, then those of `Labels`."""

    system: str = ""
    user: str
    asr: tuple[tuple[str, _Probability], ...] = ()
    slu: tuple[tuple[tuple[DialogueAct, ...], _Probability], ...] = ()
    system_acts: tuple[DialogueAct, ...] | None = None
    now: datetime | None = None

    state: WrittenState | None = None
    requests: tuple[_SlotKey, ...] | None = None
    acts: tuple[Act, ...] | None = None
    spans: dict[_SlotKey, tuple[int, int]] | None = None
    response: str | None = None
    domain: str | None = None
    order: str | None = None
    wordings: dict[_SlotKey, tuple[str, ...]] = {}
    response_acts: tuple[DialogueAct, ...] | None = None
    transcript: str | None = None
    method: str | None = None

    @model_validator(mode="after")
    def _refuse_stray_spans(self) -> Self:
        for key, (start, end) in (self.spans or {}).items():
            if not 0 <= start <= end <= len(self.user):
                raise ValueError(f"the span of {key} must lie within the {len(self.user)} characters of `user`")
        return self

    def fields_of(self, kind: type[Turn | Labels]) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(kind)}


class _DialogueRecord(_Record):
    id: str
    domains: tuple[str, ...] | None = None
    tables: dict[str, list[Row]] | None = None
    turns: tuple[_TurnRecord, ...]


def read_dialogues(
    path: str | Path | Iterable[Dialogue | Mapping[str, Any]], name: str = "dialogues"
) -> Iterator[Dialogue]:
    """Yield the dialogues of a JSON Lines file, which may be gzipped or `-` for standard input.

    In place of a file it takes dictionaries like its lines, which errors call `name`.
    """
    source: Any = Path(path) if isinstance(path, str) else path
    if isinstance(source, Iterable):
        source = (as_record(each) if isinstance(each, Dialogue) else each for each in source)
    for record in read_lines(source, TypeAdapter(_DialogueRecord), name):
        turns = tuple(Turn(**turn.fields_of(Turn)) for turn in record.turns)
        labels = tuple(Labels(**turn.fields_of(Labels)) for turn in record.turns)
        yield Dialogue(record.id, turns, labels, record.domains, record.tables)


def write_dialogues(path: str | Path, dialogues: Iterable[Dialogue]) -> None:
    """Write a new file that `read_dialogues` reads back the same."""
    write_lines(Path(path), map(as_record, dialogues))


def as_record(dialogue: Dialogue) -> dict[str, Any]:
    """One line's JSON."""
    turns = [_written_turn(turn, labels) for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True)]
    given = {"id": dialogue.id, "domains": dialogue.domains, "tables": dialogue.tables, "turns": turns}
    return {name: value for name, value in given.items() if value is not None}


def _written_turn(turn: Turn, labels: Labels) -> dict[str, Any]:
    given = {**vars(turn), "now": turn.now and turn.now.isoformat(), **vars(labels)}
    defaults = _TurnRecord.model_fields
    optional = {name: value for name, value in given.items() if value != defaults[name].default}
    return {"system": turn.system, **optional}
