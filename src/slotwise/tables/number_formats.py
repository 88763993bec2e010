"""A spreadsheet's number formats (ECMA-376, part 1, 18.8.31), applied so that a cell reads as the sheet shows it.

Amounts keep their rounding, currency and unit, and codes their noughts and punctuation. Dates and times are written in
ISO form and negative numbers with a minus, whatever the format, so that nothing is left to guess.
"""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

from slotwise.dialogue import Scalar
from slotwise.tables.cells import as_scalar, read_amount, tidy

Formatter = Callable[[float], Scalar]

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_PLACEHOLDERS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


class Formatted(str):
    """A number with its currency or unit. Its decimal mark is a point, whatever the table's text cells use."""

    __slots__ = ()


@lru_cache(maxsize=1 << 10)
def formatter(code: str, from_1904: bool = False) -> Formatter:
    """Return the function that shows a number in this format. `from_1904` is the date system of old Mac workbooks."""
    sections = [section for section in _sections(code)[:3] if "@" not in section] or [["general"]]
    shows = [_section(section, from_1904) for section in sections]
    conditions = [_CONDITION.search("".join(section)) for section in sections]
    if any(conditions):
        return partial(_by_condition, list(zip(conditions, shows, strict=True)))
    # Red or brackets may be all that marks a negative number, and accountants write nought as a dash. So the later
    # sections count only where they put a word, such as "Free", in a number's place.
    negative, zero = (shows[at] if at < len(sections) and _is_word(sections[at]) else shows[0] for at in (1, 2))
    if negative is zero is shows[0]:
        return zero
    return lambda number: (shows[0] if number > 0 else negative if number < 0 else zero)(number)


def hides_text(code: str) -> bool:
    """Whether the format shows nothing for a text cell, as `;;;` does."""
    return _sections(code)[3:] == [[]]


def general(number: float) -> Scalar:
    """A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3."""
    if number.is_integer():
        return as_scalar(int(number))
    return as_scalar(float(f"{number:.15g}"))


def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "general"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _by_condition(choices: list[tuple[re.Match[str] | None, Formatter]], number: float) -> Scalar:
    for found, show in choices:
        if not found or _COMPARISONS.get(found[1], operator.ne)(number, float(found[2])):
            return show(number)
    return general(number)


def _literal(tokens: list[str]) -> str:
    """The text that these tokens show. Colours, conditions and padding show none."""

    def shown(token: str) -> str:
        if token.startswith("[$"):  # A currency and its locale: [$£-809].
            return token[2:-1].partition("-")[0]
        return {'"': token[1:-1], "\\": token[1:], "[": "", "_": "", "*": ""}.get(token[0], token)

    return "".join(map(shown, tokens))


def _date_parts(tokens: list[str]) -> list[str]:
    return [part for token in tokens if re.fullmatch(r"[ymdhs]+|\[[hms]+\]", part := token.lower())]


def _digit_places(tokens: list[str]) -> list[int]:
    return [at for at, token in enumerate(tokens) if token in _PLACEHOLDERS or token.lower() == "general"]


def _is_word(tokens: list[str]) -> bool:
    return not _digit_places(tokens) and not _date_parts(tokens) and any(map(str.isalpha, _literal(tokens)))


def _section(tokens: list[str], from_1904: bool) -> Formatter:
    places = _digit_places(tokens)
    if (parts := _date_parts(tokens)) and (not places or "s" in parts[-1]):
        return _moments(parts, from_1904)
    if not places:
        text = tidy(_literal(tokens))
        return lambda _: text
    first, last = places[0] - (tokens[places[0] - 1] == "."), places[-1] + 1
    while tokens[last : last + 1] in ([","], ["."]):
        last += 1
    prefix, body, suffix = _literal(tokens[:first]), tokens[first:last], _literal(tokens[last:])
    pattern = "".join(body).lower()
    if re.search(r"general|e[-+]|\?/", pattern):
        return _amounts(general, prefix, suffix.lstrip("/123456789"), is_quantity=True)
    whole, _, fraction = pattern.partition(".")
    if re.search("[^0#?,]", whole + fraction) or ("," not in whole and whole.count("0") > 1 and not fraction):
        return partial(_code, prefix, body, suffix)
    # A percent sign multiplies by a hundred, and each closing comma divides by a thousand.
    power = 2 * tokens.count("%") - 3 * (len(pattern) - len(pattern.rstrip(",")))
    rounded = partial(_rounded, power, sum(map(fraction.count, _PLACEHOLDERS)))
    return _amounts(rounded, prefix, suffix, is_quantity=bool(fraction) or "," in whole)


def _rounded(power: int, decimals: int, number: float) -> Scalar:
    if not power and number.is_integer():
        return general(number)
    exact = Decimal(f"{number:.15g}").scaleb(power)
    return general(float(_ROUNDING.quantize(exact, Decimal(1).scaleb(-decimals))))


def _amounts(digits: Formatter, prefix: str, suffix: str, is_quantity: bool) -> Formatter:
    before, after = tidy(prefix.strip("+-() ")), tidy(f"1{suffix.rstrip('-) ').replace('(', '')}")[1:]
    if not before and not after:
        return digits
    # A currency that cells are not known to start with, such as "kr", can still follow them as their unit.
    for start, end in [(before, after), (before, ""), *([("", f" {before}")] if is_quantity else [])]:
        if (start or end.strip()) and read_amount(f"{start}1{end}", "."):
            return partial(_with_unit, digits, start, end)
    if is_quantity or not before:
        return digits
    return lambda number: tidy(f"{prefix}{digits(number)}{suffix}")


def _with_unit(digits: Formatter, prefix: str, suffix: str, number: float) -> Scalar:
    size = digits(abs(number))
    written = format(Decimal(size if isinstance(size, str) else repr(size)), "f")
    return Formatted(f"{'-' if number < 0 and size else ''}{prefix}{written}{suffix}")


def _code(prefix: str, body: list[str], suffix: str, number: float) -> Scalar:
    """Digits set into a pattern from the right, as for a postcode or a phone number."""
    digits, written = list(str(round(abs(number)))), []
    for token in reversed(body):
        if token in _PLACEHOLDERS:
            written.append(digits.pop() if digits else "0" * (token == "0"))
        else:
            written.append(_literal([token]))
    return tidy("".join(["-" * (number < 0), prefix, *digits, *reversed(written), suffix]))


def _moments(parts: list[str], from_1904: bool) -> Formatter:
    letters = {part.strip("[]")[0] for part in parts}
    has_time = not letters.isdisjoint("hs")
    has_date = not letters.isdisjoint("yd") or not has_time
    is_elapsed = any(part.startswith("[") for part in parts)
    only = {"yyyy": "%Y", "mmm": "%B", "mmmm": "%B", "ddd": "%A", "dddd": "%A"}.get(" ".join(parts))

    def show(number: float) -> Scalar:
        try:
            seconds = round(number * 86_400)
            # The 1900 system counts a 29 February that never was.
            epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (number < 60))
            moment = epoch + timedelta(seconds=seconds)
        except (OverflowError, ValueError):
            return general(number)
        if is_elapsed:
            return as_scalar(timedelta(seconds=seconds))
        if only:
            return moment.strftime(only)
        if has_date and (number >= 1 or not has_time):
            return as_scalar(moment if has_time else moment.date())
        return as_scalar(moment.time() if "s" in letters else moment.time().replace(second=0))

    return show
