"""The rows that satisfy a state, by the standardised evaluator's rules, which are looser than the database's."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache

from rapidfuzz import fuzz

from slotwise.corpora import Corpus
from slotwise.dialogue import DONTCARE, Scalar, Slot, Value
from slotwise.errors import SlotwiseError
from slotwise.language.normalise import normalise
from slotwise.tables.cells import read_time

_FUZZY_SLOTS = ("name", "food", "departure", "destination")
_LEAST_LIKENESS = 90
_BOUNDS = {"gte": operator.ge, "lte": operator.le}
_CLOCK = re.compile(r"\d{1,2}(?::\d\d)?(?: ?[ap]\.?m)?")


class Venues:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._positions: defaultdict[str, defaultdict[Scalar | None, set[int]]] = defaultdict(lambda: defaultdict(set))
        for domain, rows in corpus.tables.items():
            for position, row in enumerate(rows):
                for slot, cell in row.items():
                    self._positions[f"{domain}.{slot}"][cell].add(position)
        self._satisfying = cache(self._find_satisfying)

    def matching(self, domain: str, constraints: Mapping[str, Value]) -> frozenset[Scalar | None]:
        """Trains are told apart by their ids, which several rows may share, and other rows by their positions."""
        if domain not in self._corpus.tables:
            raise SlotwiseError(
                f"{self._corpus.name} has no {domain} table, which inform and success need. "
                f"Put the release's {domain}_db.json beside its data.json."
            )
        rows = self._corpus.tables[domain]
        satisfying = [
            self._satisfying(key, str(value).lower().strip())
            for slot, value in constraints.items()
            if (key := f"{domain}.{slot}") in self._positions and key in self._corpus.schema.slots
        ]
        positions = set.intersection(*sorted(satisfying, key=len)) if satisfying else range(len(rows))
        return frozenset(rows[position].get("trainid", position) for position in positions)

    def _find_satisfying(self, key: str, value: str) -> set[int]:
        """An unknown cell satisfies any value."""
        accepts = self._test(key, self._corpus.schema.slots[key], value)
        cells = self._positions[key]
        return {at for cell, positions in cells.items() if cell is None or accepts(str(cell)) for at in positions}

    def _test(self, key: str, slot: Slot, value: str) -> Callable[[str], bool]:
        spellings = self._corpus.spellings
        form = normalise(value, spellings)
        if form in ("", DONTCARE):
            return lambda _: True
        if slot.comparison in _BOUNDS:
            limit = _time(form if ":" in form and value.isdigit() else value)
            return lambda cell: _BOUNDS[slot.comparison](cell, limit)
        if slot.name in _FUZZY_SLOTS:
            spelt = (str(cell) for cell in self._positions[key] if cell and normalise(cell, spellings) == form)
            usual = next(spelt, value).lower()
            return lambda cell: round(fuzz.partial_ratio(cell.lower(), usual)) >= _LEAST_LIKENESS
        # Labels give free parking and wifi as "free", and the table as "yes".
        return lambda cell: normalise(cell, spellings) == form or (form, cell) == ("free", "yes")


def _time(value: str) -> str:
    """HH:MM. What cannot be read counts as midnight, so every train leaves after it and none arrives by it."""
    found = _CLOCK.search(value.replace(" :", ":").replace(": ", ":"))
    return (found and (read_time(found[0]) or read_time(f"{found[0]}:00"))) or "00:00"
