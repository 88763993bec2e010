"""What the readers of published corpora share. A `Traversable` is a path on disk or inside a zip file."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources.abc import Traversable
from typing import Any, TypeVar

from slotwise.dialogue import DONTCARE, Row, State, nest
from slotwise.errors import SlotwiseError
from slotwise.language.normalise import normalise

T = TypeVar("T")

_REMEDY = "Mend the file, or get the corpus again."
_FIRST_KEY, _NEXT_KEY = (re.compile(rf'\s*{mark}\s*("(?:[^"\\]|\\.)*")\s*:\s*') for mark in "{,")

# How the Cambridge corpora (WOZ, CamRest, MultiWOZ) write "unset" and "any will do".
SPECIAL_VALUES = {"not mentioned": "", "none": "", "do not care": DONTCARE, "does not care": DONTCARE}


def read_bytes(file: Traversable) -> bytes:
    if not file.is_file():
        raise SlotwiseError(f"{file} is missing. Put it back, or get the corpus again.")
    try:
        return file.read_bytes()
    except (zipfile.BadZipFile, zlib.error) as error:
        raise SlotwiseError(f"{file}: the archive is damaged ({error}). Get the corpus again.") from error


def read_json(file: Traversable) -> Any:
    with _decoding(file):
        return filled(json.loads(read_bytes(file)), file)


def read_members(file: Traversable) -> Iterator[tuple[str, Any]]:
    """The keys and values of a JSON object, parsed one at a time. Whole, it takes eight times the file's memory."""
    with _decoding(file):
        text, decoder, end = _text(read_bytes(file)), json.JSONDecoder(), 0
        while key := (_NEXT_KEY if end else _FIRST_KEY).match(text, end):
            value, end = decoder.raw_decode(text, key.end())
            yield json.loads(key[1]), value
    if not end or text[end:].strip() != "}":
        yield from read_json(file).items()  # It says what is wrong.


def _text(raw: bytes) -> str:
    return raw.decode(json.detect_encoding(raw))


@contextmanager
def _decoding(file: Traversable) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise SlotwiseError(f"{file}, line {error.lineno}: not JSON ({error.msg}). {_REMEDY}") from error
    except UnicodeDecodeError as error:
        raise SlotwiseError(f"{file}: byte {error.start} is not UTF-8. {_REMEDY}") from error


def filled(found: T, file: Traversable, part: str = "it") -> T:
    """Refuse a file, or a part of one, that is well formed and empty. Scores would go on without it, and be wrong."""
    if not found:
        raise SlotwiseError(f"{file}: {part} is empty. {_REMEDY}")
    return found


def check_table(file: Traversable, rows: Sequence[Row], naming: str, size: int) -> None:
    """Refuse a database table whose rows lack their names, or are not as many as the release's `size`."""
    if (named := sum(bool(row.get(naming)) for row in rows)) != size:
        raise SlotwiseError(f"{file} has {named} rows with a {naming}, and the release's has {size}. {_REMEDY}")


@contextmanager
def parsing(file: Traversable, dialogue: object = None) -> Iterator[None]:
    """Name the file and dialogue when JSON lacks the release's shape."""
    place = f"{file}" if dialogue is None else f"{file}, dialogue {dialogue}"
    try:
        yield
    except KeyError as error:
        raise SlotwiseError(f"{place}: {error} is missing. {_REMEDY}") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise SlotwiseError(f"{place}: not in the corpus's format ({error}). {_REMEDY}") from error


def slot_name(name: str) -> str:
    """A corpus's name for a slot, in lower case without spaces."""
    return name.lower().replace(" ", "")


def state_from(values: Iterable[tuple[str, str]], spellings: Mapping[str, str]) -> State:
    """A state from `domain.slot` and value pairs. Values keep the corpus's spelling, for raw exact match."""
    return nest(dict(set_values(values, spellings)))


def set_values(values: Iterable[tuple[str, str]], spellings: Mapping[str, str]) -> list[tuple[str, str]]:
    """The `domain.slot` and value pairs less those that mean "unset", with one spelling of `dontcare`."""
    return [
        (key, DONTCARE if form == DONTCARE else value.strip())
        for key, value in values
        if value and (form := normalise(value, spellings))
    ]
