"""What the readers of published corpora share. A `Traversable` is a path on disk or inside a zip file."""

import json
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
    try:
        found = json.loads(read_bytes(file))
    except json.JSONDecodeError as error:
        raise SlotwiseError(f"{file}, line {error.lineno}: not JSON ({error.msg}). {_REMEDY}") from error
    except UnicodeDecodeError as error:
        raise SlotwiseError(f"{file}: byte {error.start} is not UTF-8. {_REMEDY}") from error
    return filled(found, file)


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
    return nest(
        {
            key: DONTCARE if form == DONTCARE else value.strip()
            for key, value in values
            if value and (form := normalise(value, spellings))
        }
    )
