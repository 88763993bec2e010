"""Text, slots and values as lower-case words, for the models that have a vocabulary of words.

These keep punctuation, accents and "four". The finders of values read `words.py`, which folds those away.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from slotwise.dialogue import DONTCARE, Scalar
from slotwise.errors import SlotwiseError
from slotwise.language.words import UNSPACED

MOST_WORDS = 1000

_LETTERS = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f]){{1,64}}+"
# "don't" and "17:15" are one word each, and "l'indirizzo" is three.
_WORD = re.compile(rf"\d{{1,32}}+(?:[:.,]\d{{1,32}}+){{1,8}}+|{_LETTERS}(?:['’][^\W\d]{{1,2}}+(?!\w))?|\S")
_TERM = re.compile(r"(?<!\S)(#\w{1,64})")
_GLUED = re.compile(r" [.,?!;:%)]|[($£€] |(?<=\w) [-/] (?=\w)")


class Word(NamedTuple):
    text: str
    start: int
    end: int


def fold(word: str) -> str:
    # Lone surrogates, which undecodable input leaves behind, are not text that a tokenizer accepts.
    return unicodedata.normalize("NFKC", word.encode(errors="replace").decode()).lower().replace("’", "'")


@lru_cache(maxsize=1 << 16)
def split(text: str) -> tuple[Word, ...]:
    found: list[Word] = []
    for match in _WORD.finditer(text):
        if len(found) == MOST_WORDS:
            raise SlotwiseError(f"The message has more than {MOST_WORDS:,} words. Shorten it.")
        if (word := fold(match[0])).isprintable():
            found.append(Word(word, *match.span()))
    return tuple(found)


@lru_cache(maxsize=1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.text for word in split(text))


def value_words(value: Scalar) -> tuple[str, ...]:
    if isinstance(value, bool):
        return ("yes" if value else "no",)
    return ("don't", "care") if value == DONTCARE else words_of(str(value))


def is_marker(word: str) -> bool:
    """No text is split into such a word."""
    return word.startswith("<") and word.endswith(">")


def terms_of(text: str) -> tuple[str, ...]:
    """The words of a text in which `#slot` is one word."""
    parts = _TERM.split(text)
    return tuple(word for at, part in enumerate(parts) for word in ([fold(part)] if at % 2 else words_of(part)))


def joined(words: Iterable[str]) -> str:
    """Words as running text."""
    return _GLUED.sub(lambda found: found[0].strip(), " ".join(words))
