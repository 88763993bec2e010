"""The scorer's one normaliser. Two values are the same if their normal forms are equal; nothing here is fuzzy."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType

from slotwise.dialogue import Scalar

_ARTICLE = re.compile(r"\bthe\b")
_TIME = re.compile(r"(?<![\d:.])(\d{1,2}) ?: ?(\d\d)(?!\d)")
# A number with its sign, and whatever stands between its digits: 1.5, 15, -15 and 1 5 all differ.
_NUMBER = re.compile(r"((?:(?<!\w)(?:-?\.|-))?\d(?:[\W_]*\d)*)")
_SPACED_DIGITS = re.compile(r" (?<=\d )\d")
# Unicode calls these punctuation, but C# is not C and 5% is not 5.
_SIGNS = "#%"


def normalise(value: Scalar, spellings: Mapping[str, str] = MappingProxyType({})) -> str:
    """A key for comparing, not for showing: "The Guest-House" gives "guesthouse", and "9:15" gives "09:15".

    `spellings` is a corpus's own table, as made by `spelling_table`. A value that gives "" is unset.
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    key = _fold(str(value))
    return spellings.get(key, key)


def spelling_table(variants: Mapping[str, str]) -> dict[str, str]:
    """The table that `normalise` takes, from variants mapped to their usual spellings."""
    return {normalise(variant): normalise(usual) for variant, usual in variants.items()}


@lru_cache(maxsize=1 << 16)
def _fold(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text.casefold()).replace("\N{MINUS SIGN}", "-").split())
    # Most of a large table's names have nothing to lose but their spaces.
    if (bare := text.replace(" ", "")).isalnum() and "the" not in text and not _SPACED_DIGITS.search(text):
        return bare
    padded = _TIME.sub(lambda time: f"{time[1]:0>2}:{time[2]}", _ARTICLE.sub("", text))
    parts = _NUMBER.split(padded)
    parts[::2] = [_meaningful(words) for words in parts[::2]]
    # A value such as "***" or "The The" must not become unset.
    return "".join(parts) or text


def _meaningful(text: str) -> str:
    return text if text.isalpha() else "".join(filter(_carries_meaning, text))


@lru_cache(maxsize=1 << 12)
def _carries_meaning(character: str) -> bool:
    return character in _SIGNS or unicodedata.category(character)[0] not in "PZC"
