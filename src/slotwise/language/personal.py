"""Where a message gives a person's own details, which are kept from other people's servers."""

import re
from collections.abc import Iterable

from slotwise.language.contacts import find_phones
from slotwise.language.people import find_name
from slotwise.language.scan import Scan

# Looser than the reader of addresses, since one that is mistyped is as private.
_ADDRESS = re.compile(r"(?<!\S)\S+ ?[@＠] ?[^\W\d]\S*")
_AMOUNTS = re.compile(r"[1-9][\d .]*000|[1-9]\d*00 ?[-–] ?[1-9]\d*00|(?:19|20)\d\d ?[-–] ?(?:19|20)\d\d")


def personal_spans(text: str, language: str, known: Iterable[str] = ()) -> list[tuple[int, int]]:
    """Return the spans of any e-mail addresses, phone numbers and introduced name, and of the `known` phrases."""
    scan = Scan(text, language)
    phones = (it for it in find_phones(scan, is_expected=True) if not _AMOUNTS.fullmatch(text, it.start, it.end))
    found = [*phones, find_name(scan, (), is_asked=False)]
    # Not `\b`, since Chinese has no spaces between its words.
    patterns = [_ADDRESS, *(re.compile(rf"(?<![a-z]){re.escape(it)}(?![a-z])", re.IGNORECASE) for it in known)]
    matched = (it.span() for pattern in patterns for it in pattern.finditer(text))
    return [*matched, *((it.start, it.end) for it in found if it)]


def masked(text: str, language: str, known: Iterable[str] = ()) -> str:
    """Return the text with dots in place of those."""
    hidden = {at for span in personal_spans(text, language, known) for at in range(*span)}
    return "".join(it if at not in hidden else "..." * (at - 1 not in hidden) for at, it in enumerate(text))
