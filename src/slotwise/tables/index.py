"""The words inside a table's text cells, in an SQLite FTS5 index."""

import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slotwise.dialogue import Slot
from slotwise.language.spelling import Speller
from slotwise.language.wordlists import word_lists
from slotwise.language.words import UNSPACED, simplified
from slotwise.tables.columns import Column
from slotwise.tables.table import Table

Mask = NDArray[np.bool_]

_CACHED_BYTES, _CACHED_PHRASES = 32 * 10**6, 1024
_FEW_CELLS = 8
_CHARACTER = re.compile(f"[{UNSPACED}]")
_TOKEN = re.compile(r"[^\W_]+")
_SIGNS = re.compile(r"(?<=[^\W\d])(?:\+\+|#(?!\w))")  # C++ and C# are not C.
_LETTERS_AND_DIGITS = re.compile(r"(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)")
_NUMBERS = [("ies", "y"), ("y", "ies"), ("(?<=[sxho])es", ""), ("(?<=[sxho])", "es"), ("(?<!s)s", ""), ("(?<!s)", "s")]


class Found(NamedTuple):
    """Where one column has a phrase."""

    rows: Mask
    cells: tuple[str, ...]
    """The first few different cells that have it, or items of a list."""


class TextIndex:
    """One document for each different cell, or item of a list, of the text columns that are searched.

    A phrase is found as whole words in a row, whatever their case, accents, punctuation, spacing or number
    ("Domino's", "dominos"). Each Chinese character is a word, in either script.
    Several threads may share an index.
    """

    def __init__(self, table: Table) -> None:
        self._size, self._language = len(table), table.language
        slots = {slot.name: slot for slot in table.domain.slots}
        self.columns = [it.header for it in table.columns if it.type == "string" and _is_indexed(slots[it.header])]
        self._texts: list[str] = []
        firsts, pairs, weights = [0], [np.zeros((0, 2), np.intp)], [np.zeros(0)]
        for column in (it for it in table.columns if it.header in self.columns):
            texts, held = _documents(column)
            pairs.append(held + np.array([len(self._texts), 0]))
            weights.append(_weight(slots[column.header]) / np.sqrt([len(it) + 1 for it in texts]))
            self._texts += texts
            firsts.append(len(self._texts))
        documents, rows = np.concatenate(pairs).T
        self._firsts, self._weights = np.array(firsts), np.concatenate(weights)
        # Document d is in the rows `_rows[_starts[d] : _starts[d + 1]]`.
        self._rows = rows[np.argsort(documents, kind="stable")]
        self._starts = np.concatenate([[0], np.bincount(documents, minlength=len(self._texts)).cumsum()])

        self._connection, self._lock = sqlite3.connect(":memory:", check_same_thread=False), threading.Lock()
        options = "content='', columnsize=0, tokenize='unicode61 remove_diacritics 2'"
        with self._connection:
            self._connection.execute(f"CREATE VIRTUAL TABLE cells USING fts5(text, {options})")
            self._connection.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(cells, row)")
            documents = enumerate(map(_spaced, self._texts))
            self._connection.executemany("INSERT INTO cells (rowid, text) VALUES (?, ?)", documents)
        kept = min(_CACHED_BYTES // max(self._size * len(self.columns), 1), _CACHED_PHRASES) + 16
        self._matching, self.find = lru_cache(kept)(self._match), lru_cache(kept)(self._find)

    def relevance(self, phrase: str, columns: list[str]) -> NDArray[np.float64]:
        """Return how well each row matches. A name counts for most, and a short cell for more than a long one."""
        scores = np.zeros(self._size)
        for column, documents in self._matching(phrase).items():
            if column in columns:
                rows, counts = self._rows_of(documents)
                scores[rows] += np.repeat(self._weights[documents], counts)
        return scores

    def similar(self, word: str) -> list[str]:
        """Return the cells' words for which this one may be a typo or another inflection."""
        return self._speller.similar(word)

    @cached_property
    def _speller(self) -> Speller:
        with self._lock:
            terms = [term for (term,) in self._connection.execute("SELECT term FROM terms")]
        return Speller(filter(str.isalpha, terms), word_lists(self._language))

    def _find(self, phrase: str) -> dict[str, Found]:
        found = {}
        for column, documents in self._matching(phrase).items():
            rows = np.zeros(self._size, bool)
            rows[self._rows_of(documents)[0]] = True
            found[column] = Found(rows, tuple(self._texts[it] for it in documents[:_FEW_CELLS]))
        return found

    def _match(self, phrase: str) -> dict[str, NDArray[np.intp]]:
        """For each column that has the phrase, its documents that do."""
        # Only letters, digits and spaces stand between the quotes, so nothing that a user types is query syntax.
        query = " OR ".join(f'"{form}"' for form in dict.fromkeys(_forms(phrase))) or '""'
        with self._lock:
            select = "SELECT group_concat(rowid) FROM cells WHERE cells MATCH ?"
            (found,) = self._connection.execute(select, [query]).fetchone()
        documents = np.sort(np.fromstring(found or "", np.intp, sep=","))
        parts = np.split(documents, np.searchsorted(documents, self._firsts[1:]))
        return {column: part for column, part in zip(self.columns, parts, strict=False) if len(part)}

    def _rows_of(self, documents: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows that hold these documents, and how many each has."""
        starts = self._starts[documents]
        counts = self._starts[documents + 1] - starts
        return self._rows[np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())], counts


def tokens_of(text: str) -> list[str]:
    """Return the words that the index sees in a text."""
    bare = unicodedata.normalize("NFD", _spaced(text).lower())
    return _TOKEN.findall(unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", bare)))


def is_whole(phrase: str, cell: str) -> bool:
    """Return whether the phrase is all of the cell."""
    return "".join(tokens_of(cell)) in {form.replace(" ", "") for form in _forms(phrase)}


def _spaced(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", re.sub("[’‘´ʼ]", "", text))
        text = _CHARACTER.sub(lambda found: _as_word(found[0]), text)
    if "++" in text or "#" in text:
        text = _SIGNS.sub(lambda sign: "sharp" if sign[0] == "#" else "plusplus", text)
    return text.replace("'", "").replace("&", " and ")


@cache
def _as_word(character: str) -> str:
    return f" {simplified(character)} "


def _forms(phrase: str) -> Iterator[str]:
    """The phrase as typed, run together, and parted at its digits, each in the singular and the plural."""
    tokens = tokens_of(phrase)
    spaced = " ".join(tokens)
    joined = re.sub(r"(?<!\d) | (?!\d)", "", spaced) if len(tokens) == 2 and spaced.isascii() else spaced
    for form in filter(None, (spaced, joined, _LETTERS_AND_DIGITS.sub(" ", spaced))):
        yield form
        if re.search("[a-z]{3}$", form):
            yield from (re.sub(f"{old}$", new, form, count=1) for old, new in _NUMBERS if _inflects(form, old, new))


def _inflects(form: str, old: str, new: str) -> bool:
    """A word keeps three letters: "gas" is not "ga"."""
    return bool(re.search(f"{'' if new else '[a-z]{3}'}{old}$", form))


def _documents(column: Column) -> tuple[list[str], NDArray[np.intp]]:
    """The column's different texts, and (text, row) pairs [N, 2]."""
    texts: list[str]
    rows = [row for row, cell in enumerate(column.cells) if cell is not None]
    cells = [cell for cell in column.cells if cell is not None]
    if column.items:
        lists = [column.items.get(cell, ()) for cell in cells]
        texts, holders = list(chain.from_iterable(lists)), np.repeat(np.array(rows, np.intp), list(map(len, lists)))
    else:
        texts, holders = list(map(str, cells)), np.array(rows, np.intp)
    numbers = dict(zip(dict.fromkeys(texts), count()))
    return list(numbers), np.column_stack([np.fromiter(map(numbers.__getitem__, texts), np.intp, len(texts)), holders])


def _is_indexed(slot: Slot) -> bool:
    return slot.informable or slot.keywords or slot.names_row


def _weight(slot: Slot) -> int:
    return 4 if slot.names_row else 2 if slot.informable else 1
