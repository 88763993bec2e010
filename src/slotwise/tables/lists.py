"""Cells that list several values, such as "wifi; pool; gym"."""

import re
from collections import Counter
from itertools import islice, pairwise

from slotwise.dialogue import Scalar
from slotwise.language.words import UNSPACED
from slotwise.tables.cells import fold

# Not the comma of 1,200 nor the slash of A/C.
_SEPARATOR = re.compile(r"[;|、，；]|,(?!\d{3})| / ")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST_ITEM = 4  # Words.
_CHARACTERS_IN_WORD = 4  # Where words are not spaced.
# The share of items that may be longer. Prose has commas, while other separators are put in on purpose.
_LONG_AMONG_COMMAS, _LONG_AMONG_OTHERS = 0.1, 0.25
_MANY_CELLS = 50


def items_of(cell: Scalar) -> list[str]:
    return [item for part in _SEPARATOR.split(str(cell)) if (item := part.strip())]


def looks_listed(filled: Counter[Scalar]) -> bool:
    """Short items recur, in varying number or order. In "Leeds, UK" and "Lyon, France" they keep their places."""
    texts = list(map(str, islice(filled, 1000)))
    cells = [list(map(fold, items_of(text))) for text in texts]
    items = Counter(item for cell in cells for item in cell)
    places = {(item, place) for cell in cells for place, item in enumerate(cell)}
    return (
        sum(len(cell) > 1 for cell in cells) >= max(2, len(cells) / 5)
        and len(items) <= 0.75 * items.total()
        and (len(places) > len(items) or len(set(map(len, cells))) > 2)
        and _has_short_items(" ".join(texts), cells, items)
    )


def _has_short_items(text: str, cells: list[list[str]], items: Counter[str]) -> bool:
    """A list may have a few long items. Prose has many, and so may addresses and JSON objects."""
    long = [item for item in items if words_in(item) > _LONGEST_ITEM]
    share = sum(items[item] for item in long) / items.total()
    if not long or '":' in text or ",," in text:  # Those are the fields of a record.
        return not long
    if text.count(",") + text.count("，") < text.count(";") + text.count("|"):
        return len(long) == 1 or share <= _LONG_AMONG_OTHERS
    # In an address each part is nearly always followed by the same one, as a street by its town.
    pairs = {pair for cell in cells for pair in pairwise(cell)}
    is_nested = len(cells) >= _MANY_CELLS and len(pairs) < 1.5 * len({first for first, _ in pairs})
    return not is_nested and (len(long) == 1 or share <= _LONG_AMONG_COMMAS)


def words_in(item: str) -> float:
    return max(len(item.split()), len(_UNSPACED.findall(item)) / _CHARACTERS_IN_WORD)
