"""Text as words that keep their offsets, folded so that case, accents, apostrophes and "four" or "4" do not matter."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, reduce
from typing import NamedTuple

from text_to_num import alpha2digit

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Kana and Chinese characters.
WEEKDAY_DIGIT = r"(?:(?<=周)|(?<=星期)|(?<=礼拜))[1-7](?![天次])"  # Folded, 周五三点 is 周53点.
_ACCENTS = "\u0300-\u036f"
_APOSTROPHES = "'’‘`´ʼ"
_LETTER = rf"[^\W\d_{UNSPACED}]"
_CHARACTER = rf"[^\W_{UNSPACED}]"
_HAN_DIGIT = "[零〇一二两兩三四五六七八九]"
# 三百五, 1.5万 and 四点五, but not the 四点五十 of a time. A weekday's digit stands alone.
_HAN_NUMBER = rf"""
      (?<=[周週期拜]){_HAN_DIGIT}
    | \d{{1,9}}+(?:\.\d{{1,4}}+)?+[百千万萬亿]{{1,2}}+(?![克米瓦])(?:(?<=[千万萬])\d(?:千|(?![\d.])))?
    | (?:{_HAN_DIGIT}|十)(?:{_HAN_DIGIT}|[十百千万萬亿](?![克米瓦])){{0,16}}+
      (?:点(?!两){_HAN_DIGIT}(?![十刻位人个]|{_HAN_DIGIT}))?
"""
# The 千 of 千元以内 and the 万 of 销量过万 have no 一 before them.
_SCALE_WORD = "(?:[百千]万|[百千万亿])"
_BARE_SCALE = rf"(?<![\d\s多几数来]){_SCALE_WORD}(?=[元块]|以[上下内]|左右) | (?<=[过破]){_SCALE_WORD}(?=的|\W|\Z)"
_NUMBER = r"\d{1,32}+(?:[:：.,;/\u00a0\u202f]\d{1,32}+){0,8}+"

# Every repeat is bounded, so that no word is long enough to be slow to fold or to fill a cache.
_WORD = re.compile(
    rf"""
      {_HAN_NUMBER}
    | (?P<scale>{_BARE_SCALE})
    | {_NUMBER} (?={_LETTER}{{3,32}}+(?!\d))                    # the 4 of "4star", but not the 5 of "5pm"
    | (?:{_NUMBER}|{_CHARACTER}) {_CHARACTER}{{0,64}}+
      (?:[{_ACCENTS}]{_CHARACTER}{{0,32}}+){{0,8}}+
      (?:[{_APOSTROPHES}]{_LETTER}{{1,2}}+(?!\w) | \+\+ | \#(?!\w))?   # "king's" and "C++", but not "l'est"
    | [{UNSPACED}&]
    | (?<![$€£])[$€£]{{1,5}}+(?!\d)                             # price ranges such as "$$"
    """,
    re.VERBOSE,
)
_DROPPED = re.compile(f"[{_ACCENTS}{_APOSTROPHES}]")
_ONE_NUMBER = re.compile(r"\d+(?:[.,]\d+)?[^\s\d,-]{0,4}")
SCALE = re.compile(r"10{2,}")
_AND = {"de": "und", "es": "y", "fr": "et", "it": "e", "nl": "en", "pt": "e"}
_LONGEST_SPELLED_NUMBER = 120
_HAN = re.compile("[\u3400-\u9fff]")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    spelled: bool = False
    """It is a number that was written in words."""


def base_language(language: str) -> str:
    """The "en" of "en-GB"."""
    return language.replace("_", "-").partition("-")[0].lower()


def simplified(text: str) -> str:
    """Return the text in simplified Chinese characters. Each is changed by itself, so that offsets still hold."""
    return text if text.isascii() else _HAN.sub(lambda found: _simplifier()(found[0]), text)


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC  # Other languages need not load it.

    return cache(OpenCC("t2s").convert)


def split_words(text: str, language: str = "en") -> list[Word]:
    """The folded words of a text. A number in words, however many, becomes one word in digits."""
    return list(_split_words(text, language))


@lru_cache(maxsize=16)  # A turn's readers all split the same few texts.
def _split_words(text: str, language: str) -> list[Word]:
    words: list[Word] = []
    for found in _WORD.finditer(text):
        folded, spelled = _fold(f"一{found[0]}" if found["scale"] else found[0], language)
        if folded:
            words.append(Word(folded, found.start(), found.end(), spelled))
            if spelled and base_language(language) != "zh":
                _join_number(words, text, language)
    return words


def folded_words(text: str, language: str) -> tuple[str, ...]:
    """The texts of `split_words`. It is quicker over a table's names, which share most of their words."""
    words: tuple[str, ...] = ()
    for piece in text.split(" "):
        if (found := _read_alone(piece, language)) is None:
            return tuple(word.text for word in split_words(text, language))
        words += found
    return words


@lru_cache(maxsize=1 << 15)
def _read_alone(piece: str, language: str) -> tuple[str, ...] | None:
    """The words between two spaces, or None if their neighbours may change them, as they do numbers in words."""
    if _HAN.search(piece):
        return None
    words = [_fold(found[0], language) for found in _WORD.finditer(piece)]
    return None if any(spelled for _, spelled in words) else tuple(text for text, _ in words if text)


def glue(left: str, right: str) -> str:
    """Two words run together, so that spacing does not matter. Digits stay apart: "2 2" is not 22."""
    return f"{left} {right}" if left[-1].isdigit() and right[0].isdigit() else left + right


def squash(words: Iterable[str]) -> str:
    return reduce(glue, words)


def fold_with_origins(text: str, words: list[Word]) -> tuple[str, list[int]]:
    """The text with its words folded and its spaces single, and the offset in `text` of each character and the end."""
    pieces: list[str] = []
    origins: list[int] = []
    done = 0
    for folded, start, end, _ in words:
        gap = text[done:start]
        if gap == " " and len(folded) == end - start:
            origins += range(done, end)
        else:
            gap = " " if gap.isspace() else gap
            origins += range(done, done + len(gap))
            origins += [min(start + step, end - 1) for step in range(len(folded))]
        pieces += gap, folded
        done = end
    origins += range(done, len(text) + 1)
    return "".join(pieces) + text[done:], origins


class Folded(NamedTuple):
    """A text as the readers of amounts, dates and times see it."""

    text: str
    origins: list[int]
    original: str

    @staticmethod
    def of(text: str, language: str) -> "Folded":
        return Folded(*fold_with_origins(text, split_words(text, language)), text)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the original."""
        return self.origins[start], max(self.origins[end], self.origins[end - 1] + 1)

    def is_spelled(self, at: int) -> bool:
        """The digit at this offset was written as a word."""
        return not self.original[self.origins[at]].isdecimal()


def fold_text(text: str, language: str) -> str:
    return fold_with_origins(text, split_words(text, language))[0]


@lru_cache(maxsize=1 << 15)
def _fold(word: str, language: str) -> tuple[str, bool]:
    if word == "&":
        return _AND.get(base_language(language), "and"), False
    if base_language(language) == "zh" and not word.isascii():
        word = simplified(word)
        if digits := _han_in_digits(word):
            return digits, True
    if word.isalpha() and (digits := _in_digits(word, language)):
        return digits, True
    if word.isascii() and word.isalnum():
        return word.lower(), False
    word = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", word)  # 2½ is not 21/2.
    return _DROPPED.sub("", unicodedata.normalize("NFKD", _DROPPED.sub("", word)).casefold()), False


def _in_digits(phrase: str, language: str) -> str | None:
    """The digits of a phrase that spells exactly one number."""
    try:
        digits: str = alpha2digit(phrase.lower(), base_language(language), 0)
    except ValueError:  # text2num lacks the language.
        return None
    return digits if _ONE_NUMBER.fullmatch(digits) else None


def _han_in_digits(word: str) -> str | None:
    import cn2an  # It takes a third of a second, which other languages need not pay.

    # Two digits side by side, as in 三四 or 两三, are a rough amount and no number.
    if not re.fullmatch(_HAN_NUMBER, word, re.VERBOSE) or re.fullmatch(rf"[^零〇]{_HAN_DIGIT}(?<!十.)", word):
        return None
    try:
        return f"{cn2an.cn2an(word, 'smart'):.15g}"
    except ValueError:
        return None


def _join_number(words: list[Word], text: str, language: str) -> None:
    """Join the last word to a number that it continues: "twenty one", or with a word between, "hundred and one"."""
    first = next((place for place in (-2, -3) if len(words) >= -place and words[place].spelled), None)
    if first is None:
        return
    start, end = words[first].start, words[-1].end
    if end - start > _LONGEST_SPELLED_NUMBER:
        return
    if digits := _in_digits(text[start:end], language):
        words[first:] = [Word(digits, start, end, spelled=True)]
    elif first == -2 and SCALE.fullmatch(words[-1].text):
        # "one hundred and two hundred" is two numbers, which shows only at its last word.
        parts = list(_WORD.finditer(text, start, words[first].end))
        if len(parts) > 2 and not _fold(parts[-2][0], language)[1]:
            low = _in_digits(text[start : parts[-3].end()], language)
            high = _in_digits(text[parts[-1].start() : end], language)
            if low and high:
                words[first:] = [
                    Word(low, start, parts[-3].end(), spelled=True),
                    Word(_fold(parts[-2][0], language)[0], *parts[-2].span()),
                    Word(high, parts[-1].start(), end, spelled=True),
                ]
