"""JSON Lines files, optionally gzipped, with one checked record a line."""

import gzip
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import PlainValidator, TypeAdapter, ValidationError

from slotwise.dialogue import DONTCARE, WORD_RELATIONS, Bounds, Constraint, Scalar, State, Value, flatten, nest
from slotwise.errors import SlotwiseError, invalid
from slotwise.files import atomically, place_of, refuse_existing, stream_lines
from slotwise.language.normalise import normalise

Record = TypeVar("Record")


def _checked_state(state: Any) -> State:
    """Pydantic would complain once for each member of the union of values; this says the one thing that is wrong."""
    if not isinstance(state, dict) or not all(isinstance(slots, dict) for slots in state.values()):
        raise ValueError('write a state as {"domain": {"slot": value}}')
    if dotted := [domain for domain in state if "." in domain]:
        raise ValueError(f"the domain {dotted[0]!r} has a dot, which is kept for 'domain.slot'. Rename it")
    given = {key: _tidied(value) for key, value in flatten(state).items()}
    values = {key: value for key, value in given.items() if value not in (None, "", {})}
    for key, value in values.items():
        if not _is_scalar(value) and not _is_constraint(value):
            raise ValueError(
                f"{key} is {json.dumps(value)}. Write a string, a number, true or false, or an object with lists "
                "under any_of, all_of or none_of and single values under gt, gte, lt or lte. Words inside a cell are "
                "listed under contains, contains_any or lacks, and objects of bounds under ranges"
            )
    return nest(values)


def _tidied(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    return DONTCARE if normalise(value) == DONTCARE else value.replace("\N{NO-BREAK SPACE}", " ").strip()


def _is_scalar(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, Scalar)


def _is_constraint(value: object) -> bool:
    return isinstance(value, dict) and all(_is_part(name, part) for name, part in value.items())


def _is_part(name: str, part: object) -> bool:
    if name in Bounds.__optional_keys__:
        return _is_scalar(part)
    if name not in Constraint.__optional_keys__ or not isinstance(part, list):
        return False
    if name == "ranges":
        return all(_is_constraint(it) and it.keys() <= Bounds.__optional_keys__ for it in part)
    return all(isinstance(it, str) if name in WORD_RELATIONS else _is_scalar(it) for it in part)


# A state as a file holds it, where null and "" are other ways to leave a slot unset.
WrittenState = Annotated[State, PlainValidator(_checked_state)]


def read_lines(source: Path | Iterable[object], adapter: TypeAdapter[Record], name: str = "") -> Iterator[Record]:
    """Yield the record of each line of a file, but for blank ones, or of each of some dictionaries called `name`."""
    is_file = not isinstance(source, Iterable)  # A path inside a zip file is no `Path`.
    for number, line in enumerate(source if isinstance(source, Iterable) else stream_lines(source), start=1):
        if is_file and not str(line).strip():
            continue
        try:
            yield adapter.validate_json(str(line)) if is_file else adapter.validate_python(line)
        except ValidationError as error:
            place = f"{name}[{number - 1}]" if isinstance(source, Iterable) else f"{place_of(source)}, line {number}"
            if error.errors()[0]["loc"] or error.errors()[0]["type"] == "value_error" or not is_file:
                raise invalid(place, error) from error
            cause = error.errors()[0]["msg"].replace("line 1 column", "column")
            raise SlotwiseError(f"{place}: {cause}. Write each dialogue as one JSON object on one line.") from error


def write_lines(path: Path, records: Iterable[object]) -> None:
    """Write a new file. The same records give the same bytes, since the gzip header has no name or time."""
    refuse_unwritable(path)
    with (
        atomically(path) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) if path.suffix == ".gz" else nullcontext(file) as stream,
    ):
        for record in records:
            stream.write(f"{json.dumps(record)}\n".encode())


def refuse_unwritable(path: Path) -> None:
    """Stop before any work is spent on records that `write_lines` could not keep."""
    if path.is_dir():
        raise SlotwiseError(f"{path} is a folder. Give the path of a new file.")
    refuse_existing(path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise SlotwiseError(f"{path} cannot be written, since {folder} is not a writable folder. Choose another path.")
