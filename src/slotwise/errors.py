"""The error that the library raises for anything a user can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class SlotwiseError(Exception):
    """Anything that a user can put right. Its message names the place, the cause and the remedy."""


class NotFoundError(SlotwiseError):
    """What was named is not in the store."""


class UnreadableError(SlotwiseError):
    """A message is in a script that the model cannot read. The error is worded for the model's owner."""


class LanguageModelError(SlotwiseError):
    """A language model's server gave no answer. An answer that is nonsense is no such error."""


def unknown(kind: str, name: object, valid: Iterable[str], place: str = "") -> SlotwiseError:
    """An error for a name that is not one of `valid`, which it lists."""
    prefix = f"{place}: " if place else ""
    return SlotwiseError(f"{prefix}unknown {kind} {name!r}. Choose from: {', '.join(sorted(valid))}.")


def invalid(place: object, error: ValidationError) -> SlotwiseError:
    """An error that gives the first of pydantic's complaints in one line."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))
    cause = first["msg"].removeprefix("Value error, ") + ". Add it." * (first["type"] == "missing")
    return SlotwiseError(f"{place}: {field}: {cause}" if field else f"{place}: {cause}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs the missing extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SlotwiseError(
            f"This needs the '{extra}' extra ({error.name} is missing). "
            f'In your clone of slotwise, run: pip install ".[{extra}]"'
        ) from error
