"""The reader of amounts: "£1,200.50", "35k", "two and a half grand", "50p", "minus 20", and ranges such as "50-70k"."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from math import prod
from typing import NamedTuple

from slotwise.language.expressions import Expression, Interval
from slotwise.language.measures import MONEY, convert, is_money, units_said
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.language.wordlists import one_of, word_lists
from slotwise.language.words import UNSPACED, WEEKDAY_DIGIT, Folded, base_language, fold_text

_MOST_DIGITS = 15  # Longer runs of digits are codes, and a float would not hold them.
_LONGEST_CELL = 50
_LONGEST_CUE = 32
_CURRENCY = r"(?-i:[A-Z]{0,2})[$£€¥₹₩₽]|gbp|usd|eur|chf|jpy|inr|rmb|cny|rs\.?"
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?"),
}
_IN_TWO_UNITS = re.compile(r"\d{1,3} ?(?P<unit>[a-z]{1,7}) ?\d\d? ?[a-z]{1,7}", re.IGNORECASE)
_NOT_DIGITS = str.maketrans("", "", "., '’")
_YEARS = range(1900, 2100)
_VIDEO_LINES = {144, 240, 360, 480, 576, 720, 1080, 1440, 2160, 4320}  # 720p is no price.


class Amount(NamedTuple):
    """A number with what is written before and after it, less any multiplier: "£850k" is 850000 with "£"."""

    number: int | float
    prefix: str = ""
    suffix: str = ""


class _Said(NamedTuple):
    """An amount in a folded text."""

    number: int | float
    start: int
    end: int
    scale: float
    """Its multiplier, which the lower end of a range may share."""
    units: tuple[str, ...]
    composed: bool = False


class _Patterns(NamedTuple):
    whole: re.Pattern[str]
    said: re.Pattern[str]
    multipliers: dict[str, float]
    link: re.Pattern[str]
    conjunction: re.Pattern[str]
    between: re.Pattern[str]
    unread_before: re.Pattern[str]
    unread_after: re.Pattern[str]
    unread: re.Pattern[str]
    decade: re.Pattern[str]


def whole_amount(text: str, language: str = "en", decimal: str = ".") -> Amount | None:
    """The amount, if the text is one and nothing else."""
    patterns = _patterns(base_language(language))
    is_bracketed = text[:1] == "(" and text[-1:] == ")" and not re.fullmatch(r"\((?:19|20)\d\d\)", text)
    found = patterns.whole.fullmatch(text[1:-1] if is_bracketed else text) if len(text) < _LONGEST_CELL else None
    if not found and (parts := _IN_TWO_UNITS.fullmatch(text)):
        return _whole_sum(text, parts["unit"], language)
    if not found or (number := _number(found["digits"], decimal)) is None:
        return None
    minus, prefix, inner_minus, _, exponent, times, suffix = found.groups("")
    if exponent:
        number *= 10.0 ** int(exponent[1:])
    if times or suffix:
        scale = _scale(times, number, is_money([prefix, suffix], language), patterns) if times else 1
        if times.strip().lower() == "k" and suffix and not _counts_thousands(suffix.strip().lower(), language):
            return None
        number, suffix = (number * scale, suffix) if scale else (number, times + suffix)
        if not prefix and (currency := _currency_of_coins(number, suffix.strip().lower(), language)):
            number, prefix, suffix = number / 100, currency, ""
        number = rounded(number)
    return Amount(shortest(-number if minus or inner_minus or is_bracketed else number), prefix, suffix)


def _counts_thousands(unit: str, language: str) -> bool:
    """As in "45k miles" and "2k views", but not in "18k gold"."""
    is_known = is_money([unit], language) or convert(1, unit, unit, language) is not None
    return is_known or unit.endswith("s") or unit.startswith(("per ", "/"))


def _whole_sum(text: str, unit: str, language: str) -> Amount | None:
    """As in "1h 30m", which is 90 minutes."""
    if convert(1, unit, unit, language) is None:
        return None
    found = read_amounts(Folded.of(text, language), language)
    is_one = len(found) == 1 and found[0].start == 0 and not re.search(r"\d", text[found[0].end :]) and found[0].units
    number = found[0].value if is_one else None
    return Amount(number, "", f" {found[0].units[0]}") if isinstance(number, int | float) else None


def read_amounts(folded: Folded, language: str, claimed: Collection[int] = ()) -> list[Expression]:
    """In the order of the text. None starts at a `claimed` offset of the original, as a date's digits do."""
    patterns, text = _patterns(base_language(language)), folded.text
    said = [it for it in _said(folded, language, patterns) if folded.origins[it.start] not in claimed]
    said = list(_summed(said, folded, language))

    def expression(it: _Said) -> Expression:
        readings = (Interval(it.number, it.number),)
        return Expression("number", *folded.span(it.start, it.end), readings, units=it.units, composed=it.composed)

    found: list[Expression] = []
    at = 0
    while at < len(said):
        group = said[at : at + 2]
        is_range = len(group) == 2 and _is_range(group[0], group[1], text, patterns)
        if len(group) == 2 and (is_range or patterns.conjunction.fullmatch(text, group[0].end, group[1].start)):
            group = list(_shared(group[0], group[1], is_range, language))
        group = group[: 1 + is_range]
        start, end = group[0].start, group[-1].end
        before = patterns.unread_before.search(text, max(start - _LONGEST_CUE, 0), start)
        after = patterns.unread_after.match(text, end)
        if before or after:
            span = folded.span(before.start() if before else start, after.end() if after else end)
            found = [it for it in found if not it.overlaps(*span)] + [Expression("number", *span, problem="unreadable")]
        elif is_range:
            readings = (Interval(group[0].number, group[1].number),)
            found.append(Expression("number", *folded.span(start, end), readings, ends=tuple(map(expression, group))))
        else:
            found.append(expression(group[0]))
        at += len(group)
    for decade in patterns.decade.finditer(text):
        span, low = folded.span(*decade.span()), int(decade["low"])
        found = [it for it in found if not it.overlaps(*span)]
        found.append(Expression("number", *span, (Interval(low, low + 9),), "possible"))
    for vague in patterns.unread.finditer(text):
        span = folded.span(*vague.span())
        found = [it for it in found if not it.overlaps(*span)] + [_rough(vague[0], span, folded, language)]
    return sorted(found, key=lambda it: it.start)


def _rough(said: str, span: tuple[int, int], folded: Folded, language: str) -> Expression:
    """Two digits side by side give both ends, as 两三百 gives 200 and 300. Any other vague amount is unreadable."""
    ends = [fold_text(digit + said[2:], language) for digit in said[:2]] if said[2:] else []
    if not (ends and all(map(str.isdecimal, ends))):
        return Expression("number", *span, problem="unreadable")
    units = tuple(units_said(folded.original, *span, language))
    return Expression("number", *span, (Interval(int(ends[0]), int(ends[1])),), units=units)


def shortest(number: float) -> int | float:
    return int(number) if float(number).is_integer() and abs(number) < 1e15 else number


@lru_cache(maxsize=32)
def _patterns(language: str) -> _Patterns:
    lists = word_lists(language)
    book = load_phrasebook(language, "words") if language in languages_with("words") else {}
    # A cell is not folded, so it has "million" where a message has 1000000.
    multipliers = {"k": 1000, "m": 1e6, **lists.multipliers, **book.get("multipliers", {})}
    unit = one_of(name for sizes in lists.measures.values() for name in sizes)
    times, cues = one_of(multipliers), {name: one_of(phrases) for name, phrases in lists.amount_cues.items()}

    def cue(name: str) -> str:
        return cues.get(name, "(?!)")

    written = one_of(name for name in multipliers if not name.isdecimal())
    whole = rf"""
        ([-−])?((?:{_CURRENCY})\ ?)?([-−])?(?P<digits>\d(?:[\d.,'’]|\ (?=\d{{3}}))*(?<=\d)|\.\d+)(e[-+]\d\d?)?
        (\ ?{written}(?![²³]|/[sh]\b))?(\ ?(?:[^\W\d_]|[%°"″$£€¥₹₩₽¢/²]){{1,12}}(?:\ per\ [^\W\d_]+)?|\ per\ [^\W\d_]+)?
    """
    compared = "".join(rf"|(?<={re.escape(it)}\ )" for it in sorted(lists.amount_cues.get("comparison", ())))
    said = rf"""
        (?: (?<![a-z\d.,点上下])(?P<phrase>{one_of(lists.amounts)})(?:(?<!半)(?<!半个)|(?={unit}|[天月年]))
          | (?<![\w.,])(?<!\d\ )(?P<one>{one_of(lists.one)})(?=\ {unit})      # but "£50 a night" is a rate
          | (?: (?P<minus>(?<![^\s(=:<>$€£])(?<!\d\ )[-−](?=[$€£]?\.?\d)|(?<!\d\ )(?<![a-z]){cue("minus")}\ ?)[$€£]?
              | (?<![^\W_{UNSPACED}]) | (?<=\brs) | (?<=\binr) | (?<=\busd) | (?<=\bgbp) | (?<=\dh) | (?<=[周期拜]\d) )
            (?!{WEEKDAY_DIGIT})(?P<digits>(?<![^\s(=:<>$€£−-])\.\d+
                     | (?:(?<=[$£€]){compared})\d{{1,3}}(?:\ \d{{3}})+(?![\d,.]?\d)
                     | \d++(?:[.,/:;'’]\d++|\ 0\d\d(?!\d))*+)
            (?P<fraction>\ [1-7][/⁄][2-8](?![\d/]))?
        )
        (?:(?:\ ?{unit})?\ ?(?P<added>{one_of(lists.added)}))?
        (?P<times>(?:\ ?{times}(?![/²³克米瓦]))*)
        (?:\ (?P<below>{cue("below_zero")}))?
        (?(digits)(?: (?:(?:[ckm]?m|ft)[23]|[^\W\d_{UNSPACED}]{{1,2}})(?![^\W{UNSPACED}])   # a unit that is joined on
                    | h(?=[0-5]\d\b) | (?![^\W\d{UNSPACED}]{{1,2}}\d) ))                    # 1h30, but not a code
    """
    trailing = rf"(?: ?(?:[%$€£]|{unit}|{one_of(lists.money)}|[{UNSPACED}]))?"
    leading = rf" ?(?:{_CURRENCY})? ?(?:{one_of(lists.one)} )?"
    margin = rf"{cue('margin')}(?={leading}\d)"
    return _Patterns(
        whole=re.compile(whole, re.VERBOSE | re.IGNORECASE),
        said=re.compile(said, re.VERBOSE),
        multipliers=multipliers,
        link=re.compile(rf"{trailing} ?(?:[-–—~～]|{cue('to')}|(?P<and>{cue('and')})){leading}"),
        conjunction=re.compile(rf" ?{cue('or')}{leading}"),
        between=re.compile(rf"{cue('between')}(?: {cue('about')})?{leading}\Z"),
        unread_before=re.compile(rf"(?<![a-z])(?:\d+ ?)?{cue('unread_before')}{leading}\Z"),
        unread_after=re.compile(rf"{trailing}[ -]?(?:{cue('unread_after')}|{margin})(?:{leading}\d[\d.,]*(?<=\d)%?)?"),
        unread=re.compile(rf"(?<![a-z]){cue('vague')} ?(?:{times}|[十百千万]+)"),
        decade=re.compile(rf"(?<![a-z]){cue('decade_follows')} (?P<low>[1-9]0)s\b"),
    )


def _number(digits: str, decimal: str) -> float | None:
    """None unless it is well formed with this decimal mark. Groups of two are Indian: 1,20,000."""
    if digits.isdecimal():
        return float(digits)
    if not _DIGITS[decimal].fullmatch(digits):
        return None
    whole, _, fraction = digits.partition(decimal)
    return float(f"{whole.translate(_NOT_DIGITS)}.{fraction}")


def _scale(times: str, number: float, of_money: bool, patterns: _Patterns) -> float | None:
    """None if it is a unit after all: 5m is metres unless it is money, and 2700K is a temperature."""
    word = times.strip()
    if not of_money and (word == "m" or (word == "K" and number >= 1000)):
        return None
    return patterns.multipliers.get(word.lower())


def _currency_of_coins(number: float, unit: str, language: str) -> str | None:
    """The "£" of "50p"."""
    return None if unit == "p" and number in _VIDEO_LINES else word_lists(language).coins.get(unit)


def _said(folded: Folded, language: str, patterns: _Patterns) -> Iterator[_Said]:
    lists, text, end = word_lists(language), folded.text, 0
    while found := patterns.said.search(text, end):
        start, end = found.span()
        multipliers = []
        for word in re.finditer(r"\S+", found["times"]):
            at = found.start("times") + word.start()
            if word[0].isdecimal() and not folded.is_spelled(at):  # "2 100" is two numbers.
                end = at - 1
                break
            multipliers.append(word[0])
        units = tuple(units_said(folded.original, *folded.span(start, end), language))
        scale = prod(_scale(word, 0, MONEY in units, patterns) or 1 for word in multipliers)
        shared = scale if scale > 1 else _spelled_scale(folded, start, end, patterns)
        sign = -1 if found["minus"] or found["below"] or _is_bracketed_loss(text, start, end, language) else 1
        for number in _numbers(found, language) if found["digits"] else [lists.amounts.get(found["phrase"], 1)]:
            number = (number + lists.added.get(found["added"], 0)) * scale * sign
            if any(_currency_of_coins(number, unit, language) for unit in units):
                yield _Said(rounded(number / 100), start, end, 0.01, (MONEY,))
            else:
                yield _Said(rounded(number), start, end, shared, units, sign < 0 and not found["minus"])


def rounded(number: float) -> int | float:
    """Without the error of binary fractions: 1.1k is 1100."""
    return shortest(float(f"{number:.15g}"))


def _numbers(found: re.Match[str], language: str) -> list[float]:
    """Each reading of a run of digits and separators."""
    digits = found["digits"]
    if sum(map(str.isdecimal, digits)) > _MOST_DIGITS or re.search("[:;]", digits):
        return []
    numbers = [_number(digits, mark) for mark in word_lists(language).decimal_marks]
    if not any(number is not None for number in numbers):  # The other convention ("4,5" in English), or a list.
        numbers = [_number(part, ".") for part in re.split(r"[,/ ]", digits)] + [_number(digits, it) for it in ".,"]
    fraction = int(found["fraction"][1]) / int(found["fraction"][3]) if found["fraction"] else 0
    return [number + fraction for number in dict.fromkeys(numbers) if number is not None]


def _is_bracketed_loss(text: str, start: int, end: int, language: str) -> bool:
    """In a sentence, brackets mostly hold an aside. After a comparison they are an accountant's: "below (£300)"."""
    lead, bracket, rest = text[max(start - _LONGEST_CUE, 0) : start].rstrip("$£€").rpartition("(")
    is_bracketed = bool(bracket) and not rest and text[end : end + 1] == ")"
    return is_bracketed and lead.rstrip().endswith(tuple(word_lists(language).amount_cues.get("comparison", ())))


def _spelled_scale(folded: Folded, start: int, end: int, patterns: _Patterns) -> float:
    """The 1000 of "twenty thousand", which folding has made one number."""
    first, stop = folded.span(start, end)
    words = re.findall(rf"[百千万亿]+|[^\W\d{UNSPACED}]+|\S", folded.original[first:stop].lower())
    return patterns.multipliers.get(words[-1], 1) if len(words) > 1 and words[-1] != "m" else 1


def _summed(said: Iterable[_Said], folded: Folded, language: str) -> Iterator[_Said]:
    """Amounts in falling units are one: "1 hour 30 minutes", "2 lakh 50 thousand", "3 pounds 50"."""
    held: _Said | None = None
    for it in said:
        total = held and held.end <= it.start and _sum(held, it, folded.text, language)
        if held and not total:
            yield held
        held = total._replace(composed=True) if total else it
    if held:
        yield held


def _sum(large: _Said, small: _Said, text: str, language: str) -> _Said | None:
    lists, gap = word_lists(language), text[large.end : small.start].split()
    gap = gap[:-1] if gap[1:] and gap[-1] in lists.amount_cues.get("and", ()) else gap
    if len(gap) > 1 or not text[small.start].isdecimal() or not small.number > 0 or large.number <= 0:
        return None
    if not gap and 1 < small.scale < large.scale and small.number < large.scale:
        return small._replace(number=large.number + small.number, start=large.start)
    unit = gap[0] if gap else next(iter(large.units), "")
    if gap and gap[0] in lists.amount_cues.get("tenths_follow", ()) and small.number < 10:  # 五块五
        return _Said(rounded(large.number + small.number / 10), large.start, small.end, 1, (MONEY,))
    # "5 foot 10" leaves out the lesser unit, if nothing else is counted.
    usual = lists.lesser_units.get(unit, "")
    is_bare = not small.units or small.units[0] in (*lists.function_words, usual[:1])
    for lesser in [usual] if is_bare else small.units:
        if lesser in lists.coins and is_bare and 10 <= small.number < 100:
            return _Said(rounded(large.number + small.number / 100), large.start, small.end, 1, (MONEY,))
        if (size := convert(1, unit, lesser, language)) and small.number < size and lesser not in ("night", "nights"):
            return _Said(shortest(round(large.number * size + small.number, 6)), large.start, small.end, 1, (lesser,))
    return None


def _is_range(low: _Said, high: _Said, text: str, patterns: _Patterns) -> bool:
    link = patterns.link.fullmatch(text, low.end, high.start) if low.end <= high.start else None
    if not link:
        return False
    is_between = patterns.between.search(text, max(low.start - _LONGEST_CUE, 0), low.start)
    # In "sleeps 4 - £100", the dash is punctuation.
    is_alike = MONEY in low.units or not re.search(_CURRENCY, link[0])
    return (is_alike and not link["and"]) or bool(is_between) or "之间" in text[high.end : high.end + 4]


def _shared(low: _Said, high: _Said, is_range: bool, language: str) -> tuple[_Said, _Said]:
    """In "10 to 20k" and "2 or 3 kg", the first number takes the second's multiplier and unit."""
    cues = word_lists(language).amount_cues
    links = {word for name in ("to", "and", "or") for word in cues.get(name, ())}
    units = tuple(unit for unit in low.units if links.isdisjoint({unit, unit[:1]}))
    if low.scale > 1 and high.units[:1] == ("m",):  # "850k to 1.2m"
        high = high._replace(number=rounded(high.number * 1e6), units=())
    if low.scale == 1 != high.scale and (scaled := low.number * high.scale) <= high.number:
        low = low._replace(number=rounded(scaled))
    if is_range and low.number in _YEARS and isinstance(high.number, int) and low.number % 100 < high.number < 100:
        high = high._replace(number=low.number - low.number % 100 + high.number)  # "2012-14"
    if is_range and units == (MONEY,):
        high = high._replace(units=units)
    return low._replace(units=units or high.units), high
