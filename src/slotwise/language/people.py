"""A person's email address, phone number and name, as they give them in a message."""

import re
from collections.abc import Iterator

from slotwise.language.cues import Cues
from slotwise.language.wordlists import one_of
from slotwise.language.words import UNSPACED

Found = tuple[str, int, int]

_EMAIL = re.compile(r"(?<![\w.+'@-])\w[\w.+'-]{0,63}@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}(?![\w@-])")
_PHONE = re.compile(r"(?<![\w/:.+-])\+?\(?\d[\d ().-]{5,22}\d(?![\w/:])", re.ASCII)
_DATE = re.compile(r"\d{4}[-.]\d\d?[-.]\d\d?\b|\d\d?[-.]\d\d?[-.]\d{4}\b")
_PAUSES = " ,.!，。！"
_PHONE_DIGITS = range(7, 16)


def find_emails(text: str) -> Iterator[Found]:
    spaced = re.sub(f"[{UNSPACED}]", " ", text)
    return ((found[0], *found.span()) for found in _EMAIL.finditer(spaced))


def find_phones(text: str) -> Iterator[Found]:
    for found in _PHONE.finditer(text):
        if sum(map(str.isdigit, found[0])) in _PHONE_DIGITS and not _DATE.match(found[0]):
            yield found[0], *found.span()


def find_name(text: str, language: str, *, is_asked: bool) -> Found | None:
    """After "my name is" and the like. If it was just asked for, it may stand alone."""
    cues = Cues(text, language)
    starts = [end for _, end in cues.spans("name_follows")]
    is_bare = is_asked and not starts and not cues.asks
    if is_bare:
        start = 0
        for begin, end in sorted(span for cue in ("name_if_asked", "yes", "assent", "no") for span in cues.spans(cue)):
            start = max(start, end) if not text[start:begin].strip(_PAUSES) else start
        starts = [len(text) - len(text[start:].lstrip(_PAUSES))]
    # A full stop may close an initial or a title, and no other word.
    word = rf"(?:(?:[^\W\d_]|{one_of(cues.phrases('titles'))})\.|&|[^\W\d_]+(?:['’-][^\W\d_]+)*(?![\w@]))"
    name = re.compile(rf"[\s:]*({word}(?: ?(?<=[ .]){word}){{0,5}})", re.IGNORECASE)
    # The "and" of "Mr and Mrs" ends nothing.
    ends = [begin for begin, _ in cues.spans("name_ends") if cues.start_before("titles", begin) is None]
    for start in starts:
        found = name.match(text, start, min((begin for begin in ends if begin >= start), default=len(text)))
        if found and not Cues(found[1], language).has("not_in_names"):
            return found[1].removesuffix("."), *found.span(1)
    return None
