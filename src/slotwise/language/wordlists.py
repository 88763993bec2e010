"""What the finders know about a language, read from `data/LANGUAGE/words.toml`. Every list is optional."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pydantic import BaseModel, ConfigDict

from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.language.words import UNSPACED, base_language, fold_text


class WordLists(BaseModel):
    """Entries are written as people write them, and folded as text is when they are loaded."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    articles: frozenset[str] = frozenset()
    function_words: frozenset[str] = frozenset()
    everyday_words: frozenset[str] = frozenset()
    """Words of any request, which are neither typos nor, on their own, short for a name."""
    endings: frozenset[str] = frozenset()
    short_stem_endings: frozenset[str] = frozenset()
    """If given, all that a three-letter stem takes: "cars" is "car", but "care" is not."""
    compounds: bool = False
    """Words are freely written together, as in "Stadtzentrum"."""

    negations: frozenset[str] = frozenset()
    """Words that turn down a value soon after them."""
    act_cues: dict[str, frozenset[str]] = {}
    """For a user's act, or for `dontcare`, the phrases that show it."""

    cues: dict[str, frozenset[str]] = {}
    """Phrases that the assistant acts on without a model. The English file says what each list is for."""
    ordinals: dict[str, int] = {}
    """Places in a list, from 1. The last is -1."""

    decimal_marks: tuple[str, ...] = (".", ",")
    range_words: frozenset[str] = frozenset()
    one: frozenset[str] = frozenset()
    """Words that mean 1 before a unit, as in "an hour"."""
    amounts: dict[str, float] = {}
    added: dict[str, float] = {}
    multipliers: dict[str, float] = {}
    money: frozenset[str] = frozenset()
    coins: dict[str, str] = {}
    """Hundredths, with the sign of their currency."""
    lesser_units: dict[str, str] = {}
    """The unit of a bare number that follows another unit, as in "5 foot 10"."""
    amount_cues: dict[str, frozenset[str]] = {}
    """Words around an amount. The English file says what each list is for."""
    bounds_before: dict[str, frozenset[str]] = {}
    """For each of `gt`, `gte`, `lt` and `lte`, the phrases before a value that make it such a bound."""
    bounds_after: dict[str, frozenset[str]] = {}
    measures: dict[str, dict[str, float]] = {}
    """For each measure, its units' sizes."""

    time_cues: frozenset[str] = frozenset()
    """Phrases after which a bare number may be an hour."""
    oclock: frozenset[str] = frozenset()
    roughly: frozenset[str] = frozenset()
    """What may be joined to an hour, as in "8ish"."""
    am: frozenset[str] = frozenset()
    pm: frozenset[str] = frozenset()
    night: frozenset[str] = frozenset()
    past: frozenset[str] = frozenset()
    to: frozenset[str] = frozenset()
    minutes: frozenset[str] = frozenset()
    before_hour: dict[str, int] = {}
    """Phrases such as "quarter to", with the minutes that they add to the hour."""
    after_hour: dict[str, int] = {}
    named_hours: dict[str, int] = {}
    until: frozenset[str] = frozenset()
    time_offsets: dict[str, frozenset[str]] = {}
    """What joins a length of time to a time (`earlier`, `later`) or to the present (`in`, `from_now`)."""

    months: dict[str, int] = {}
    doubtful_months: frozenset[str] = frozenset()
    """Months that are also ordinary words, so that a number beside one may be just a number."""
    date_leads: frozenset[str] = frozenset()
    """Words that may stand beside a date in a message that asks for nothing else."""
    weekdays: dict[str, int] = {}
    named_days: dict[str, int] = {}
    """Phrases such as "tomorrow", with their distance from today."""


@lru_cache(maxsize=32)
def word_lists(language: str) -> WordLists:
    """The lists for a language, which are empty if it has none."""
    if base_language(language) not in languages_with("words"):
        return WordLists()
    lists = load_phrasebook(base_language(language), "words")
    return WordLists.model_validate({name: _folded(entries, language) for name, entries in lists.items()})


def _folded(entries: object, language: str) -> object:
    """A list's entries, and the keys that have a number."""
    if isinstance(entries, list):
        return [fold_text(entry, language) for entry in entries]
    if isinstance(entries, dict):
        return {
            fold_text(key, language) if isinstance(entry, int | float) else key: _folded(entry, language)
            for key, entry in entries.items()
        }
    return entries


def one_of(phrases: Iterable[str]) -> str:
    """A regular expression for the longest of `phrases` that ends with a word. With no phrases it never matches."""
    choices = "|".join(map(re.escape, sorted(phrases, key=lambda phrase: (-len(phrase), phrase))))
    if not choices:
        return "(?!)"
    # A class of all Chinese characters takes a millisecond to compile, so Latin phrases make do without it.
    if re.fullmatch(r"[\x00-\u024f\u2000-\u20cf]*", choices):
        return rf"(?:{choices})(?!(?=\w)[\x00-\u024f])"
    return rf"(?:{choices})(?:(?<=[{UNSPACED}])|(?![^\W{UNSPACED}]))"
