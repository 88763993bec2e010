"""One sheet of a workbook, whatever its format."""

from dataclasses import dataclass, field

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.grid import Line
from slotwise.tables.limits import refuse_too_many


@dataclass
class Sheet:
    """Rows are numbered from 1, as the spreadsheet shows them, and columns from 0."""

    rows: dict[int, dict[int, Scalar]] = field(default_factory=dict)
    """Only the filled cells."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[tuple[range, range]] = field(default_factory=list)
    """The rows and the columns of each merged cell."""
    _size: int = 0

    def add(self, number: int, cells: dict[int, Scalar]) -> None:
        if cells:
            self.rows[number] = cells
            self._size += len(cells)
            refuse_too_many(len(self.rows) - 1, self._size)

    @property
    def is_table(self) -> bool:
        """A cover or a page of notes has one column, or one row."""
        return len(self.rows) > 1 and any(len(cells) > 1 for cells in self.rows.values())

    def lines(self) -> list[Line]:
        """The visible cells. One that is merged down several rows belongs to each of them."""
        self._unmerge()
        lines = [Line(number, cells) for number, cells in self.rows.items() if number not in self.hidden_rows]
        for _, cells in lines if self.hidden_columns else ():
            for position in self.hidden_columns.intersection(cells):
                del cells[position]
        return lines

    def _unmerge(self) -> None:
        end = max(self.rows, default=0) + 1
        for numbers, positions in self.merged:
            shown = self.rows.get(numbers[0], {}).get(positions[0])
            for number in filter(self.rows.__contains__, range(numbers.start, min(numbers.stop, end))):
                # The cells under a merged one may keep contents that nobody sees.
                cells = {at: cell for at, cell in self.rows[number].items() if at not in positions}
                if shown is not None and (number == numbers[0] or len(positions) == 1):
                    cells[positions[0]] = shown
                self.rows[number] = dict(sorted(cells.items()))


def unreadable(error: Exception) -> SlotwiseError:
    return SlotwiseError(f"not a readable workbook ({error}). Save it as .xlsx, without a password.")
