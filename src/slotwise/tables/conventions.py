"""Which of two conventions a column follows: its decimal mark, or its order of day and month."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError

Reading = TypeVar("Reading")
Readers = Mapping[str, Callable[[Scalar], Reading | None]]
"""By the name of the convention."""
OtherColumns = Callable[[str], Iterable[Sequence[Scalar]]]
"""Given a column's header, the table's others whose cells may show a convention."""

_MOST = 0.7
_SAMPLE = 1000


class AmbiguousError(SlotwiseError):
    def __init__(self, header: str, doubt: str, remedy: str) -> None:
        super().__init__(
            f"column {header!r}: {doubt}. {remedy} for this table in a domain.toml, "
            "which `slotwise init` takes as an option."
        )


def count_except(cells: Iterable[Scalar], blanks: Sequence[str]) -> Counter[Scalar]:
    unwanted, counts = set(blanks), Counter(cells)
    for blank in [cell for cell in counts if str(cell).lower() in unwanted]:
        del counts[blank]
    return counts


def covers(read: Iterable[Scalar], filled: Counter[Scalar]) -> bool:
    """Whether enough cells were read to give the column their type: most of them, or all but one of three."""
    count, total = sum(map(filled.__getitem__, read)), filled.total()
    return count > 0 and (count >= _MOST * total or count == total - 1 == 2)


def read_each(cells: Iterable[Scalar], reader: Callable[[Scalar], Reading | None]) -> dict[Scalar, Reading]:
    return {cell: reading for cell in cells if (reading := reader(cell)) is not None}


def shown_by(columns: Iterable[Sequence[Scalar]], readers: Readers[Reading], blanks: Sequence[str]) -> str | None:
    """The one convention that these columns follow, if they show it."""
    shown = set()
    for cells in columns:
        sample = count_except(cells[:_SAMPLE], blanks)
        (name, best), (_, other) = sorted(
            ((name, read_each(sample, reader)) for name, reader in readers.items()), key=lambda it: -len(it[1])
        )
        if len(best) > len(other) and covers(best, sample):
            shown.add(name)
    return shown.pop() if len(shown) == 1 else None
