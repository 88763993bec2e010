"""A person's email address and phone number, each read whole or not at all."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from slotwise.language.scan import Scan
from slotwise.language.words import UNSPACED, Word


class Found(NamedTuple):
    value: str | None
    """None if something of the kind is there, but cannot be read whole."""
    start: int
    end: int
    options: tuple[str, ...] = ()
    """If it has no value, the one to be confirmed."""


_AROUND_AT = re.compile(rf"(?<![^\s{UNSPACED}，。；：！？、])[^\s{UNSPACED}，。；：！？、]++")
_ADDRESS = re.compile(r"""(?:[A-Za-z-]+[:=])?[(<\["'“‘]*(.*?)[)>\]"'”’.,;:!?]*""")
_PHONE = re.compile(r"(?<![\d/])(?<!\d[:.-])\(?(?:\+ ?)?\(?(?:0\d{2,4} ?/ ?)?\d[\d ().\u2010-\u2013-]{5,28}\d(?!\d)")
_DATE = re.compile(r"\d{4}[-.]\d\d?[-.]\d\d?\b(?![-.]\d)|\d\d?[-. ]\d\d?[-. ](?:19|20)\d\d\b|\d\d?\.\d\d ?-")
_PHONE_DIGITS = range(7, 16)
_DIGITS_OF_A_SURE_PHONE = 9
_HAN = re.compile(f"[{UNSPACED}]")


def find_emails(scan: Scan) -> Iterator[Found]:
    """An address with a stray space in it, as in "ann. lee@example.org", has no value."""
    for token in _AROUND_AT.finditer(scan.text):
        if not re.search(r"[@＠]\D|\w[@＠]$", token[0]) or not (found := _ADDRESS.fullmatch(token[0])):
            continue
        start, end = (token.start() + it for it in found.span(1))
        address = _valid_email(found[1])
        is_whole = address and not _may_begin_earlier(scan, start, address) and not _may_go_on(scan, end, address)
        if is_whole and address and not scan.phrases("mistyped").isdisjoint(address.partition("@")[2].split(".")):
            yield Found(None, start, end, (address,))
        else:
            yield Found(address if is_whole else None, start, end)


def _valid_email(text: str) -> str | None:
    from email_validator import EmailNotValidError, validate_email  # Only a booking pays for the import.

    try:
        address = validate_email(text.replace("＠", "@"), check_deliverability=False, test_environment=True).normalized
    except EmailNotValidError:
        return None
    # The standard allows a slash, but people type one between two things.
    return address if "." in address.partition("@")[2] and "/" not in address else None


def _may_begin_earlier(scan: Scan, start: int, address: str) -> bool:
    before = [word for word in scan.words if word.end <= start]
    if not before or not re.fullmatch(r"[\s._+-]+", scan.text[before[-1].end : start]):
        return False
    word = before[-1]
    if not scan.is_free(word.start, word.end) or _HAN.match(word.text):
        return False
    if scan.is_ordinary(word):
        # A letter may be an initial, and "will" or "do" a name.
        return len(before) == 1 and (len(word.text) == 1 or word.text in scan.phrases("also_names"))
    is_full_name = len(before) > 1 and all(scan.text[it.start].isupper() for it in before[-2:])
    is_full_name = is_full_name and not scan.is_ordinary(before[-2])
    return not is_full_name and not (len(word.text) > 1 and address.lower().startswith(word.text))


def _may_go_on(scan: Scan, end: int, address: str) -> bool:
    if address.rpartition(".")[2] in scan.phrases("name_ends"):
        return True
    after = [word for word in scan.words if word.start >= end]
    if not after or not after[0].text.isascii() or not after[0].text.isalpha():
        return False
    word, gap = after[0], scan.text[end : after[0].start]
    is_last = scan.word_after(word.end) is None
    if scan.is_ordinary(word):
        return is_last and len(word.text) == 2 and word.text not in scan.phrases("courtesy")
    is_name = scan.text[word.start : word.end].istitle() and not is_last
    return gap.endswith(".") or (len(word.text) <= 3 and not is_name)


def find_phones(scan: Scan, is_expected: bool) -> Iterator[Found]:
    """With any extension. One that has a country code must be of a length that the country uses."""
    fewest = _PHONE_DIGITS.start if is_expected else _DIGITS_OF_A_SURE_PHONE
    for found in _PHONE.finditer(scan.text):
        start, end = found.span()
        # The last digits may count something: "01632 960001 2 guests".
        count = re.search(r"(?<=\d{3}) \d\d?$", found[0])
        if count and (scan.text[end : end + 1].isalpha() or scan.is_before_noun(end)):
            end = start + count.start()
        start += found[0].startswith("(") and ")" not in found[0]
        number = scan.text[start:end]
        if sum(map(str.isdigit, number)) < fewest or _DATE.match(number) or not scan.is_free(start, end):
            continue
        if extension := re.compile(r",? ?(?:x|ext\.?|extension|#|转|分机) ?\d{1,6}\b", re.I).match(scan.text, end):
            end = extension.end()
        is_whole = _is_possible_phone(number) and _stands_alone(scan, start, end)
        # The rest of one that is partly in words must not be taken for a count.
        while not is_whole and (word := scan.word_after(end)) and _is_of_a_phone(scan, word):
            end = word.end
        yield Found(unicodedata.normalize("NFKC", scan.text[start:end]) if is_whole else None, start, end)


def _is_possible_phone(number: str) -> bool:
    if "+" not in number:
        # A digit or two before the leading 0 is another number, or a country code that lacks its plus.
        return sum(map(str.isdigit, number)) in _PHONE_DIGITS and not re.match(r"[1-9]\d? 0\d\d", number)
    import phonenumbers  # Only a booking pays for the import.

    try:
        reason = phonenumbers.is_possible_number_with_reason(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False
    return reason == phonenumbers.ValidationResult.IS_POSSIBLE


def _stands_alone(scan: Scan, start: int, end: int) -> bool:
    """No more of it lies on either side, as letters, after a slash or in words."""
    before, after = scan.text[:start], scan.text[end:]
    if re.search(r"(?:[A-Za-z]|\d[A-Za-z,] ?|\d[A-Za-z]\w* )$", before) or re.match(r"[A-Za-z]|[/:,]\d|, \d{3}", after):
        return False
    neighbours = [
        it
        for it in scan.words
        if scan.touches(it.end, start) and not (it.end < start and _HAN.match(scan.text, it.start))
    ]
    if (word := scan.word_after(end)) and not scan.is_before_noun(word.end):
        neighbours.append(word)
    return not any(_is_of_a_phone(scan, it) for it in neighbours)


def _is_of_a_phone(scan: Scan, word: Word) -> bool:
    return word.text[0].isdigit() or word.text in scan.phrases("in_phones")
