"""A booking's reference. Whoever has it can change or cancel the booking, so it cannot be guessed."""

import re
import secrets

# Nothing that looks like something else, as 0 and O do.
_DIGITS, _LETTERS = "23456789", "ABCDEFGHJKMNPQRSTVWXYZ"
# A digit first and a letter last, so that neither a word nor a phone number is taken for one.
_HALF = (_DIGITS, *[_DIGITS + _LETTERS] * 3, _LETTERS)
_WRITTEN = re.compile(r"\b(\d[a-z\d]{3}[a-z])[- ]?(\d[a-z\d]{3}[a-z])\b", re.IGNORECASE | re.ASCII)


def new_reference() -> str:
    return "-".join("".join(map(secrets.choice, _HALF)) for _ in range(2))


def find_reference(text: str) -> tuple[str, int, int] | None:
    """The reference, with its start and end."""
    for found in _WRITTEN.finditer(text):
        halves = [half.upper() for half in found.groups()]
        if all(letter in _DIGITS + _LETTERS for letter in "".join(halves)):
            return "-".join(halves), *found.span()
    return None
