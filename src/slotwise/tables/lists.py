"""Cells that list several values, such as "wifi; pool; gym"."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice, pairwise

from slotwise.dialogue import Scalar
from slotwise.language.words import UNSPACED
from slotwise.tables.cells import fold

# Not the comma of 1,200 nor the slash of A/C.
_SEPARATOR = re.compile(r"[;|、，；]|,(?!\d{3})| / ")
# These part items only in a column that shows them to: "Action/Comedy", "Men > Shoes", "犯罪 剧情".
_DOUBTFUL = re.compile(rf"(?<=[^\W\d]{{2}})/ ?(?=[^\W\d]{{2}})| > |(?<=[{UNSPACED}])[ /](?=[{UNSPACED}])")
# As Python, JSON and PostgreSQL write a list of texts.
_ARRAY = re.compile(r"""\[ ?(['"].*['"])? ?\]|\{[^:{}]*,[^:{}]*\}""")
_QUOTED = re.compile(r"""u?'([^']*)'|"([^"]*)"|([^\s,\[\]{}][^,\[\]{}]*)""")
# A full stop typed for a comma. After a shorter word it may end an abbreviation, as in "St. Ives".
_SLIP = re.compile(r"(?<=[^\W\d]{4})\. (?=\w)")
_AND_MORE = ("+", "...", "…", "etc", "etc.")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST_ITEM = 4  # Words.
_CHARACTERS_IN_WORD = 4  # Where words are not spaced.
# The share of items that may be longer. Prose has commas, while other separators are put in on purpose.
_LONG_AMONG_COMMAS, _LONG_AMONG_OTHERS = 0.1, 0.25
_MANY_CELLS = 50
_FEW_CELLS = 0.03  # The least share that must have several items.
_SAMPLE = 1000

Splitter = Callable[[Scalar], list[str]]


def items_of(cell: Scalar) -> list[str]:
    text = str(cell)
    parts = map("".join, _QUOTED.findall(text)) if _ARRAY.fullmatch(text) else _SEPARATOR.split(text)
    items = [item for part in parts if (item := part.strip())]
    return items[:-1] if items[1:] and items[-1] in _AND_MORE else items


def with_slips(split: Splitter, cells: Iterable[Scalar]) -> Splitter:
    """Return a splitter that also parts "wifi. pool", where one side is an item of another cell."""
    known = {fold(item) for cell in cells for item in split(cell)}

    def parted(item: str) -> list[str]:
        parts = _SLIP.split(item)
        return parts if parts[1:] and not known.isdisjoint(map(fold, parts)) else [item]

    return lambda cell: [part for item in split(cell) for part in parted(item)]


def finest_items_of(cell: Scalar) -> list[str]:
    """Return the items as the doubtful separators part them too."""
    return [part for item in items_of(cell) for part in _DOUBTFUL.split(item)]


def splitter(filled: Iterable[Scalar], *, is_likely: bool) -> Splitter | None:
    """Return what parts these distinct cells into items, if they are lists. `is_likely`: the header says so."""
    texts = list(map(str, islice(filled, _SAMPLE)))
    cells = [list(map(fold, items_of(text))) for text in texts]
    if _recur(texts, cells) or _stand_alone(texts, cells) or (is_likely and _vary(texts, cells)):
        return items_of
    if sum(bool(_DOUBTFUL.search(text)) for text in texts) < 2:
        return None
    cells = [list(map(fold, finest_items_of(text))) for text in texts]
    shares_items = len({item for cell in cells for item in cell}) <= 0.8 * sum(map(len, cells))
    is_list = _stand_alone(texts, cells) or (is_likely and shares_items and _are_short(texts, cells))
    return finest_items_of if is_list else None


def _recur(texts: list[str], cells: list[list[str]]) -> bool:
    """Short items recur, in varying number or order. In "Leeds, UK" and "Lyon, France" they keep their places."""
    items = Counter(item for cell in cells for item in cell)
    places = {(item, place) for cell in cells for place, item in enumerate(cell)}
    return (
        sum(len(cell) > 1 for cell in cells) >= max(2, len(cells) / 5)
        and len(items) <= 0.75 * items.total()
        and (len(places) > len(items) or len(set(map(len, cells))) > 2)
        and _has_short_items(" ".join(texts), cells, items)
    )


def _stand_alone(texts: list[str], cells: list[list[str]]) -> bool:
    """However few cells list several items, most of those items fill a cell elsewhere, wherever they stand."""
    several, alone = [cell for cell in cells if len(cell) > 1], {cell[0] for cell in cells if len(cell) == 1}
    firsts, others = [cell[0] for cell in several], [item for cell in several for item in cell[1:]]
    # A lone such cell must be all of items that do.
    least = 0.5 if len(several) > 1 else 1
    return (
        len(several) >= len(cells) * _FEW_CELLS > 0
        and all(sum(item in alone for item in items) >= least * len(items) for items in (firsts, others))
        and _are_short(texts, cells)
    )


def _vary(texts: list[str], cells: list[list[str]]) -> bool:
    """Some cells have more items than others, and they do not come in pairs as in "Austen, Jane; Eliot, George"."""
    several = [cell for cell in cells if len(cell) > 1]
    if not several or not _are_short(texts, cells):
        return False
    if sum(bool(_ARRAY.fullmatch(text)) for text in texts) > len(texts) / 2:
        return True
    items = Counter(item for cell in cells for item in cell)
    return (
        len(several) >= len(cells) * _FEW_CELLS
        and (len(several) > 1 or any(items[item] > 1 for item in several[0]))
        and sum(len(cell) % 2 == 0 and "," in text for cell, text in zip(cells, texts, strict=True)) <= 0.6 * len(cells)
    )


def _are_short(texts: list[str], cells: list[list[str]]) -> bool:
    items = [item for cell in cells if len(cell) > 1 for item in cell]
    is_record = any('":' in text or "':" in text or "://" in text for text in texts)
    return not is_record and sum(words_in(item) > _LONGEST_ITEM + 1 for item in items) <= _LONG_AMONG_COMMAS * len(
        items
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
