"""Which language a table is in."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

_ROWS = 200
_HAN = re.compile("[\u3400-\u9fff]")
_KANA = re.compile("[\u3041-\u30fa]")
# Not a code, a link or a program's flag, which tables in any language have.
_LATIN_WORDS = re.compile(r"(?!.*://|(?:true|false|null|nan)$)(?=.*[a-z]{3})(?:[^\d_]*|.* .*)", re.IGNORECASE)
_JAPANESE = 0.1  # The share of cells with kana.
_MORE = 1.25  # A table that has each name in both languages is as its headers are.


def language_of(headers: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Return "zh" if most of the headers are Chinese, or most words in the first rows, and otherwise "en"."""
    headings = [it for it in headers if isinstance(it, str)]
    cells = list({cell[:100] for row in islice(rows, _ROWS) for cell in row if isinstance(cell, str)})
    texts = [it for it in (*headings, *cells) if _HAN.search(it)]
    if sum(bool(_KANA.search(it)) for it in texts) > _JAPANESE * len(texts):
        return "en"
    return "zh" if _is_chinese(headings) or _is_chinese(cells) else "en"


def _is_chinese(texts: Sequence[str]) -> bool:
    others = [it for it in texts if not _HAN.search(it)]
    return len(texts) - len(others) > _MORE * sum(bool(_LATIN_WORDS.fullmatch(it)) for it in others)
