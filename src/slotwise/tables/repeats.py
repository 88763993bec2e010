"""Columns that say the same thing: `Star1` to `Star4`, which are one list, and those that repeat another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

from slotwise.dialogue import Role, Scalar
from slotwise.tables.cells import fold
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, suggests
from slotwise.tables.roles import role_of

_NUMBERED = re.compile(r"(\D*[^\W\d_])[ _.#-]*\d(\D*)")
_SAMPLE = 300
_MOST = 0.95
# Fewer values or rows than these may agree by chance.
_FEW_VALUES, _FEW_ROWS = 3, 20


def numbered_groups(columns: Sequence[Column], vocabulary: Vocabulary) -> dict[str, list[Column]]:
    """Return the columns of short text that differ only by a digit and hold the same sort of value, by their stem."""
    groups = defaultdict(list)
    texts = {column.header: column for column in columns if column.type == "string" and not column.items}
    for header, column in texts.items():
        if (found := _NUMBERED.fullmatch(header)) and not role_of(column, vocabulary):
            groups[found[1] + found[2]].append(column)
    for stem in groups.keys() & texts.keys():
        if not role_of(texts[stem], vocabulary) and not suggests(stem, vocabulary, "name"):
            groups[stem].insert(0, texts[stem])
    return {stem: members for stem, members in groups.items() if len(members) > 1 and _are_alike(members)}


def _are_alike(members: Sequence[Column]) -> bool:
    """They share values, or are filled from the left as far as each row needs, or are too many to be a pair."""
    if all(len(set(member.cells)) == 1 for member in members):
        return False
    filled = [sum(cell is not None for cell in member.cells) for member in members]
    tapers = filled[0] > filled[-1] and all(more >= fewer for more, fewer in pairwise(filled))
    return len(members) > 2 or tapers or not set(members[0].distinct).isdisjoint(members[1].distinct)


def joined(header: str, members: Sequence[Column]) -> Column:
    """Return a list column of the members' values."""
    usual: dict[str, str] = {}
    spelled: dict[Scalar | None, str] = {
        cell: usual.setdefault(fold(str(cell)), str(cell)) for member in members for cell in member.distinct
    }
    rows = zip(*(member.cells for member in members), strict=True)
    lists = [tuple(dict.fromkeys(spelled[cell] for cell in row if cell in spelled)) for row in rows]
    cells = ["; ".join(items) or None for items in lists]
    items: dict[Scalar, tuple[str, ...]] = {cell: it for cell, it in zip(cells, lists, strict=True) if cell}
    return Column(header, "string", cells, items=items, joins=tuple(member.header for member in members))


def lists_all(column: Column, members: Sequence[Column]) -> bool:
    """Whether a list column already holds what the members do."""
    items = column.items or {}

    def agrees(at: int) -> bool:
        listed = set(map(fold, items.get(column.cells[at] or "", ())))
        return listed >= {fold(str(cell)) for member in members if (cell := member.cells[at]) is not None}

    sample = _sample(column)
    return bool(items) and sum(map(agrees, sample)) >= _MOST * len(sample)


def copies(columns: Sequence[Column], roles: Mapping[str, Role], vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """Yield the header of each column that adds nothing to others, with that of one which it repeats."""
    yield from ((member, column.header) for column in columns for member in column.joins)
    for members in numbered_groups(columns, vocabulary).values():
        if whole := next((column for column in columns if lists_all(column, members)), None):
            yield from ((member.header, whole.header) for member in members)
    worth = [it for it in columns if roles[it.header] in ("", "prose") and len(it.distinct) >= _FEW_VALUES]
    cells = {
        it.header: [fold(str(it.cells[at])) if it.cells[at] is not None else "" for at in _sample(it)] for it in worth
    }
    for first, second in combinations(worth, 2):
        is_telling = first.type == "string" or len(first.cells) >= _FEW_ROWS
        if is_telling and cells[first.header] == cells[second.header] and _is_same(first, second):
            yield second.header, first.header
    texts = {it.header: cells[it.header] for it in worth if it.type == "string"}
    for header, wholes in texts.items():
        # "Soho, London" beside "Soho" and "London".
        for start, parts in texts.items():
            if start != header and all(map(str.startswith, wholes, parts)):
                rests = [whole[len(part) :].lstrip(",;/-| ") for whole, part in zip(wholes, parts, strict=True)]
                if any(other != header and rests == ends for other, ends in texts.items()):
                    yield header, start


def _is_same(first: Column, second: Column) -> bool:
    pairs = set(zip(first.cells, second.cells, strict=True))
    return all(one == other or fold(str(one)) == fold(str(other)) for one, other in pairs)


def _sample(column: Column) -> range:
    return range(0, len(column.cells), len(column.cells) // _SAMPLE + 1)
