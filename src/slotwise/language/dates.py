"""The reader of dates and ranges of dates.

Each language's grammar is in `data/LANGUAGE/dates.toml`, and `date_rules` says what its rules mean. The longest
phrase wins. The grammar also has rules for what cannot be read, so that no part of such a phrase is taken for a date.

The grammar is our own because a date library gives one moment for a span of text. It does not find the span, keep a
range, or say which words it left out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from slotwise.language.date_rules import DateRules, TodayUnknownError
from slotwise.language.expressions import DateOrder, Expression, Interval
from slotwise.language.grammar import Grammar, Phrase
from slotwise.language.periods import DAY, Period, full_year, valid
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.language.series import Series
from slotwise.language.spelling import is_slip_for
from slotwise.language.wordlists import one_of, word_lists
from slotwise.language.words import UNSPACED, WEEKDAY_DIGIT, Folded, base_language, fold_text

_NUMERIC = r"""
      (?P<year_first>[12]\d{3})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)
    | (?P<one>\d\d?)(?P<later_mark>[-/.])(?P<two>\d\d?)(?P=later_mark)(?P<year>[12]\d{3}|\d\d)(?!\w|[/:]|\.\d)
    | (?P<short_one>\d\d?)/(?P<short_two>\d\d?)(?![\w/])
"""
_WHOLE_NUMERIC = re.compile(_NUMERIC, re.VERBOSE)
_TOKEN = re.compile(
    rf"""
      {WEEKDAY_DIGIT} | (?<![\d.:/,$€£])(?:{_NUMERIC}) | (?<=[a-z][./,])(?:\d++)(?![.:]\d)
    | [$€£¥₹]\d+(?:[.,]\d+)* | \d+(?::\d+|\.\d+|,\d{{3}}(?!\d))* | [^\W\d_{UNSPACED}]+ | \S
    """,
    re.VERBOSE,
)
_WEEKDAY_DIGIT = re.compile(WEEKDAY_DIGIT)
_YEAR = re.compile(r"(?:19|20)\d\d|1[5-8](?!00|15|30|45)\d\d")  # 1830 is likelier a time.
_FOUND = ("cued", "date", "range", "pair", "unread")  # The categories that are expressions. An earlier one wins a tie.
_LONGEST_CELL = 50
_NUMBERS = re.compile(r"(\d+)")


class _Layout(NamedTuple):
    """Which of a cell's numbers is which. `month` is the one that it names, if it has no number for that."""

    year_at: int
    day_at: int
    month_at: int | None
    month: int


class _Language(NamedTuple):
    grammar: Grammar
    counted: re.Pattern[str]
    """What follows a number that counts or measures something, or that is an hour."""
    closing: re.Pattern[str]
    """What follows a number that stands alone."""
    triggers: frozenset[str]
    """Every expression has one of these tokens, or a year."""
    order: DateOrder
    not_dates: tuple[str, ...]
    names: frozenset[str]
    """The triggers that are wordings by themselves."""


def read_dates(folded: Folded, language: str, today: date | None, order: DateOrder | None) -> list[Expression]:
    """In the order of the text. With no `order`, 3/4 has both readings, the language's usual one first."""
    known, tokens = _language(base_language(language)), list(_TOKEN.finditer(folded.text))
    if not any(
        it[0] in known.triggers or it[0][:-1] in known.triggers or it.lastgroup or _YEAR.fullmatch(it[0])
        for it in tokens
    ):
        return []
    rules = DateRules(today, order)
    words = [_word(it, folded, known) for it in tokens]
    phrases = known.grammar.parse(words, _given(tokens, folded, known, order), rules)

    def span(phrase: Phrase) -> tuple[int, int]:
        return folded.span(tokens[phrase.start].start(), tokens[phrase.stop - 1].end())

    def is_cut_off(phrase: Phrase) -> bool:
        is_open = not known.closing.match(folded.text, tokens[phrase.stop - 1].end())
        return (phrase.category == "shift_after" and is_open) or any(map(is_cut_off, phrase.parts))

    phrases = [it for it in phrases if it.category in _FOUND and not is_cut_off(it)]
    found: list[Expression] = []
    for parses in _longest([_trimmed(it, tokens, language) for it in phrases]):
        phrase, expression = min(((it, _expression(it, span, rules)) for it in parses), key=lambda it: _doubt(it[1]))
        last = tokens[phrase.stop - 1]
        is_number = not expression.composed and (last[0].isdecimal() or expression.repeats == "month")
        if is_number and not known.closing.match(folded.text, last.end()):
            if phrase.category == "cued":  # "On the 3rd floor", "in 2000 steps".
                expression = replace(expression, certainty="possible")
        elif expression.certainty == "possible" and found and _continues(found[-1], expression, folded, language):
            expression = replace(expression, certainty="likely")
        found += expression.ends if phrase.category == "pair" and expression.ends else [expression]
    return found


def is_calendar_word(word: str, language: str) -> bool:
    """Whether a folded word names a day, a month or a unit of the calendar, if only by a slip."""
    is_doubtful = len(word) < 2 or word in word_lists(language).doubtful_months
    names = _language(base_language(language)).names
    return not is_doubtful and (word in names or (len(word) > 4 and is_slip_for(word, names)))


def whole_date(text: str, language: str = "en", order: DateOrder = "day-first") -> str | None:
    """The ISO date, if the text is one day with its year and nothing else. Its day and month must be in `order`."""
    if found := _WHOLE_NUMERIC.fullmatch(text):
        year, month, day = _numeric_readings(found, order)[0]
        known_day = None if year is None else valid(full_year(year), month, day)
        return known_day.isoformat() if known_day else None
    pieces = _NUMBERS.split(text) if len(text) < _LONGEST_CELL else ()
    if len(pieces) not in (5, 7):
        return None
    numbers = pieces[1::2]
    layout = _layout(tuple(pieces[::2]), tuple(len(it) > 2 for it in numbers), "zh" if "年" in text else language)
    if layout is None:
        return None
    month = layout.month if layout.month_at is None else int(numbers[layout.month_at])
    found_day = valid(full_year(int(numbers[layout.year_at])), month, int(numbers[layout.day_at]))
    return found_day.isoformat() if found_day and len(numbers[layout.year_at]) in (2, 4) else None


@lru_cache(maxsize=1 << 12)
def _layout(words: tuple[str, ...], are_long: tuple[bool, ...], language: str) -> _Layout | None:
    """Where a date has its numbers, given the words around them. In a table, a weekday is only a comment.

    A column has few layouts, so each is parsed once, with numbers in it that tell their places.
    """
    known, rules = _language(base_language(language)), DateRules(None, None)
    if not known.grammar.words.issuperset(re.findall("[a-z]+", fold_text(" ".join(words), language))):
        return None
    probes = [2010 + at if is_long else 10 + at for at, is_long in enumerate(are_long)]
    text = "".join(f"{word}{probe}" for word, probe in zip_longest(words, probes, fillvalue=""))
    folded = Folded.of(text, language)
    tokens = list(_TOKEN.finditer(folded.text))
    for phrase in known.grammar.parse([it[0] for it in tokens], _given(tokens, folded, known, None), rules):
        if phrase.category == "date" and phrase.stop - phrase.start == len(tokens) and not phrase.value.composed:
            readings = _expression(phrase, lambda _: (0, len(text)), rules).readings
            if readings and phrase.value.is_numbered and not phrase.value.cycle:
                day = date.fromisoformat(str(readings[0].first))
                year_at, day_at = day.year - 2010, day.day - 10
                month_at = next((at for at in range(len(probes)) if at not in (year_at, day_at)), None)
                is_in_words = {year_at, day_at} <= set(range(len(probes))) and month_at in (None, day.month - 10)
                return _Layout(year_at, day_at, month_at, day.month) if is_in_words else None
    return None


@lru_cache(maxsize=32)
def _language(language: str) -> _Language:
    lists = word_lists(language)
    book = load_phrasebook(language, "dates") if language in languages_with("dates") else {}
    tokenise = lru_cache(None)(lambda wording: [it[0] for it in _TOKEN.finditer(fold_text(wording, language))])
    grammar = Grammar(tokenise)
    vocabulary = {"month": lists.months, "weekday": lists.weekdays, "named_day": lists.named_days}
    for category, entries in [*vocabulary.items(), *book.get("words", {}).items()]:
        for wording, value in entries.items() if isinstance(entries, dict) else dict.fromkeys(entries, True).items():
            is_doubtful = category == "month" and wording in lists.doubtful_months
            grammar.add_words("doubtful_month" if is_doubtful else category, wording, value)
    triggering = {category: book.get("words", {}).get(category, ()) for category in book.get("triggers", ())}
    wordings = [wording for entries in (*vocabulary.values(), *triggering.values()) for wording in entries]
    triggers = {max(tokenise(wording), key=len) for wording in wordings}
    grammar.add_rule("date", "numeric", "<numeric>")
    for category, rules in book.get("rules", {}).items():
        for action, patterns in rules.items():
            for pattern in patterns:
                grammar.add_rule(category, action, pattern)
    measures = (unit for name, sizes in lists.measures.items() if name not in ("days", "months") for unit in sizes)
    counted = one_of([*measures, *lists.money, *lists.am, *lists.pm, *lists.oclock, *book.get("counted", ())])
    closing = one_of([*lists.function_words, *book.get("closing", ())])
    return _Language(
        grammar,
        re.compile(rf" ?(?:{counted}|[%+]|k\b)"),
        re.compile(rf"\Z|[.,;!?)](?!\d)| ?[{UNSPACED}，。？]| (?:- |\d\d?(?::| ?[ap]m)|(?:19|20)\d\d\b|{closing})"),
        frozenset(triggers),
        book.get("order", "day-first"),
        tuple(book.get("not_dates", ())),
        frozenset(tokenise(wording)[0] for wording in wordings if len(tokenise(wording)) == 1),
    )


def _word(token: re.Match[str], folded: Folded, known: _Language) -> str:
    """The token as the grammar takes it. Folding drops apostrophes, but "we'd" is not Wednesday."""
    word = token[0]
    if folded.text.startswith(known.not_dates, token.start()):
        return ""
    if word[-1] not in "ds" or not re.search("['’].$", folded.original[slice(*folded.span(*token.span()))]):
        return word
    if word[-1] == "d":
        return f"{word[:-1]}'d"
    return word[:-1] if word[:-1] in known.triggers and word != "years" else word


def _given(
    tokens: Sequence[re.Match[str]], folded: Folded, known: _Language, order: DateOrder | None
) -> Iterator[Phrase]:
    """The phrases that are told by a token's shape and by what follows it."""
    text = folded.text
    for at, token in enumerate(tokens):
        categories: dict[str, object] = {}
        if token.lastgroup:
            if not known.counted.match(text, token.end()):
                categories["numeric"] = _numeric_readings(token, order or known.order)
        elif re.fullmatch(r"\d{1,3}\.\d", token[0]):
            categories["count"] = float(token[0])
        elif token[0].isdecimal() and len(token[0]) < 5:
            categories = _number_categories(tokens, at, folded, known)
        elif token[0].isalpha() and token[0] not in known.grammar.words:
            categories["word"] = True
        yield from (Phrase(category, at, at + 1, value) for category, value in categories.items())
        if "number" in categories and (year := _spelled_year(tokens[at : at + 2], folded)):
            yield Phrase("year", at, at + 2, year)


def _number_categories(tokens: Sequence[re.Match[str]], at: int, folded: Folded, known: _Language) -> dict[str, object]:
    token, text = tokens[at], folded.text
    number, digits, start, end = int(token[0]), len(token[0]), *token.span()
    # A number that is joined to an unknown word is part of a code.
    touching = [it[0] for it in tokens[max(at - 1, 0) : at + 2] if it.end() == start or it.start() == end]
    if any(it.isascii() and it.isalpha() and it not in known.grammar.words for it in touching):
        return {}
    if known.counted.match(text, end) and not _WEEKDAY_DIGIT.match(text, start):
        return {}
    names = ["digits", "count"] if digits < 4 else ["digits"]
    is_alone = known.closing.match(text, end) is not None
    if re.search(r"\w[-/]\Z", text[max(start - 2, 0) : start]) and is_alone:
        names.append("joined")
    if digits < 3:
        names += ["number", "lone"] if is_alone else ["number"]
    if digits == 2:
        names += ["two_digits", "lone_two_digits"] if is_alone else ["two_digits"]
    if digits == 2 and ((is_alone and number > 31) or text[max(start - 1, 0) : start] in ("'", "’")):
        names.append("short_year")
    if _YEAR.fullmatch(token[0]):
        names.append("year")
    return dict.fromkeys(names, number)


def _spelled_year(tokens: Sequence[re.Match[str]], folded: Folded) -> int | None:
    """As in "nineteen ninety-five"."""
    digits = "".join(it[0] for it in tokens if folded.is_spelled(it.start()))
    return int(digits) if re.fullmatch(r"(19|20)\d\d", digits) and len(tokens[0][0]) == 2 else None


def _numeric_readings(found: re.Match[str], order: DateOrder) -> list[tuple[int | None, int, int]]:
    """The year, month and day in the given order, and then in the other."""
    if found["year_first"]:
        return [(int(found["year_first"]), int(found["month"]), int(found["day"]))]
    one, two = int(found["one"] or found["short_one"]), int(found["two"] or found["short_two"])
    year = int(found["year"]) if found["year"] else None
    return [(year, two, one), (year, one, two)][:: 1 if order == "day-first" else -1]


def _trimmed(phrase: Phrase, tokens: Sequence[re.Match[str]], language: str) -> Phrase:
    """Without a "the" or the "in" of "in May", so that no rule wins by taking those in."""
    if phrase.category == "cued":
        return phrase if phrase.value.problem == "length" else phrase._replace(start=phrase.parts[0].start)
    first = tokens[phrase.start][0]
    return (
        phrase._replace(start=phrase.start + 1) if len(first) > 2 and first in word_lists(language).articles else phrase
    )


def _continues(earlier: Expression, later: Expression, folded: Folded, language: str) -> bool:
    """As the "May" of "March or May" does."""
    link = folded.original[earlier.end : later.start].lower().replace(",", " ").split()
    cues = word_lists(language).amount_cues
    is_linked = len(link) == 1 and any(link[0] in cues.get(name, ()) for name in ("and", "or"))
    return is_linked and earlier.certainty != "possible" and earlier.repeats == later.repeats


def _longest(phrases: list[Phrase]) -> list[list[Phrase]]:
    """The parses of each of the longest spans that do not overlap, in the order of the text."""

    def rank(phrase: Phrase) -> tuple[int, bool, int, int]:
        is_doubtful = phrase.value.certainty == "possible"
        return phrase.start - phrase.stop, is_doubtful, _FOUND.index(phrase.category), phrase.start

    # "Today or the day after" cannot be read, but it is no part of "today or the day after tomorrow".
    continued = {at for it in phrases if it.category == "date" for at in range(it.start + 1, it.stop)}
    phrases = [it for it in phrases if it.category != "unread" or not it.value.anaphoric or it.stop not in continued]
    chosen: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=rank):
        rivals = [parses for parses in chosen if parses[0].start < phrase.stop and phrase.start < parses[0].stop]
        if not rivals:
            chosen.append([phrase])
        elif rivals[0][0][:3] == phrase[:3]:
            rivals[0].append(phrase)
        elif phrase.category == "unread" and not any(
            it[0].start <= phrase.start < phrase.stop <= it[0].stop for it in rivals
        ):
            spans = [phrase, *(parses[0] for parses in rivals)]
            merged = phrase._replace(start=min(it.start for it in spans), stop=max(it.stop for it in spans))
            chosen = [parses for parses in chosen if parses not in rivals] + [[merged]]
    return sorted(chosen, key=lambda parses: parses[0].start)


def _expression(phrase: Phrase, span: Callable[[Phrase], tuple[int, int]], rules: DateRules) -> Expression:
    series: Series = phrase.value
    dates = (it for it in phrase.parts if it.category == "date")
    found = Expression(
        "date",
        *span(next(dates) if series.problem == "length" else phrase),
        certainty=series.certainty,
        problem=series.problem,
        repeats=series.cycle,
        bound=series.bound,
        composed=series.composed,
        anaphoric=series.anaphoric,
    )
    if series.problem in ("unreadable", "impossible"):
        return found
    try:
        periods = _periods(series, rules)
    except TodayUnknownError:
        return replace(found, problem=None)
    if not periods:
        return replace(found, problem="impossible")
    best = periods[0]
    if wrong := next((it for it in (best, *best.ends) if it.said_weekday is not None), None):
        to_weekday = ((wrong.said_weekday or 0) - wrong.first.weekday() + 3) % 7 - 3
        days = (wrong.first, min(max(wrong.first, date.min + 3 * DAY), date.max - 3 * DAY) + DAY * to_weekday)
        return replace(found, problem="weekday", readings=tuple(_interval(Period(day, day)) for day in days))
    ends = tuple(
        replace(found, start=start, end=end, readings=(_interval(period),), problem=None, composed=False)
        for (start, end), period in zip(map(span, _ends_of(phrase)), best.ends, strict=False)
    )
    return replace(found, readings=tuple(dict.fromkeys(map(_interval, periods))), ends=ends)


def _periods(series: Series, rules: DateRules) -> list[Period]:
    """Its readings. Where a weekday tells 3/4 from 4/3, only the right one is left."""
    periods = []
    for each in filter(None, (series, series.other)):
        try:
            periods.append(rules.resolve(each))
            if each.cycle == "week" and periods[-1] == Period(rules.today, rules.today):
                periods.append(each.next(rules.today + DAY))
        except (ValueError, OverflowError):  # There is no such day, or it is beyond the calendar.
            continue
        except TodayUnknownError:
            if not periods:
                raise
    return [it for it in periods if it.said_weekday is None] or periods


def _ends_of(phrase: Phrase) -> list[Phrase]:
    """The phrases that are a range's ends, however it is wrapped."""
    inner = next((it for it in phrase.parts if isinstance(it.value, Series) and it.value.ends_are_said), None)
    if inner:
        return _ends_of(inner)
    return [phrase.parts[0], phrase.parts[-1]] if len(phrase.parts) > 1 else []


def _doubt(expression: Expression) -> tuple[int, bool]:
    """Of two parses of the same words, one that makes sense is the one that is meant."""
    return {"impossible": 3, "weekday": 2, "ambiguous": 1}.get(expression.problem or "", 0), not expression.anaphoric


def _interval(period: Period) -> Interval:
    return Interval(period.first.isoformat(), period.last.isoformat())
