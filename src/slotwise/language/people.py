"""A person's email address, phone number and name, as they give them in a message."""

import re
from collections.abc import Iterator

from slotwise.language.cues import Cues
from slotwise.language.wordlists import one_of

Found = tuple[str, int, int]

_EMAIL = re.compile(r"(?<![\w.+'@-])\w[\w.+'-]{0,63}@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}(?![\w@-])")
_PHONE = re.compile(r"(?<![\w/:.+-])\+?\(?\d[\d ().-]{5,22}\d(?![\w/:])")
_DATE = re.compile(r"\d{4}[-.]\d\d?[-.]\d\d?\b|\d\d?[-.]\d\d?[-.]\d{4}\b")
_PHONE_DIGITS = range(7, 16)


def find_emails(text: str) -> Iterator[Found]:
    return ((found[0], *found.span()) for found in _EMAIL.finditer(text))


def find_phones(text: str) -> Iterator[Found]:
    for found in _PHONE.finditer(text):
        if sum(map(str.isdigit, found[0])) in _PHONE_DIGITS and not _DATE.match(found[0]):
            yield found[0], *found.span()


def find_name(text: str, language: str, *, is_asked: bool) -> Found | None:
    """After "my name is" and the like. If it was just asked for, it may stand alone."""
    cues = Cues(text, language)
    starts = [end for _, end in cues.spans("name_follows")]
    if is_asked and not starts and "?" not in text:
        leads = [*cues.spans("name_if_asked"), *cues.spans("yes"), *cues.spans("no"), *cues.spans("name_ends")]
        start = 0
        for begin, end in sorted(leads):
            start = max(start, end) if not text[start:begin].strip(" ,.!") else start
        starts = [len(text) - len(text[start:].lstrip(" ,.!"))]
    # A full stop may close an initial or a title, and no other word.
    word = rf"(?:(?:[^\W\d_]|{one_of(cues.phrases('titles'))})\.|[^\W\d_]+(?:['’-][^\W\d_]+)*(?![\w@]))"
    name = re.compile(rf"[\s:]*({word}(?: ?(?<=[ .]){word}){{0,5}})", re.IGNORECASE)
    for start in starts:
        stop = min((begin for begin, _ in cues.spans("name_ends") if begin > start), default=len(text))
        if (found := name.match(text, start, stop)) and not Cues(found[1], language).has("not_in_names"):
            return found[1].removesuffix("."), *found.span(1)
    return None
