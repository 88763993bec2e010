"""Delimited text, and the ways in which its cells go astray: an unquoted separator, or a save that was cut short."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, islice
from pathlib import Path

from slotwise.errors import SlotwiseError
from slotwise.files import read_text
from slotwise.tables.alignment import moved_rows
from slotwise.tables.cells import text_cell
from slotwise.tables.grid import Grid, Line, find_table
from slotwise.tables.headers import Vocabulary
from slotwise.tables.limits import most_rows, refuse_oversize

_LINE_BREAKS = ("\n", "\r")
_SAMPLE = 100
_LINES_CACHED = 20_000
_UTF8 = ("utf-8", "surrogatepass")


class Delimited:
    """The text of a CSV or TSV file."""

    def __init__(self, path: Path) -> None:
        self.text = read_text(path)
        if "\0" in self.text:
            raise SlotwiseError("this is not a text file. Save it as CSV, or give it the ending of its real format.")
        self.delimiter = max("\t;,|", key=lambda candidate: _regularity(self.text[:50_000], candidate))

    def lines(self) -> Iterator[list[str]]:
        """The cells of each line."""
        # An unclosed quote swallows all that follows, which shows as the loss of this last line.
        end = "\0"
        # A StringIO would hold four bytes for each character.
        stream = io.TextIOWrapper(io.BytesIO(f"{self.text}\n{end}".encode(*_UTF8)), *_UTF8, newline="")
        reader = csv.reader(stream, delimiter=self.delimiter, skipinitialspace=True)
        start = 1
        try:
            for cells in reader:
                if cells == [end]:
                    return
                if cells and cells[-1].endswith(end):
                    break
                if reader.line_num > start and _spans_rows(cells, self.delimiter):
                    raise SlotwiseError(
                        f"lines {start} to {reader.line_num}: stray quotes make one cell of several rows. "
                        "Remove them, or double a quote that is part of a cell."
                    )
                yield cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise SlotwiseError(f"line {start}: {error}. Look for a quote that is never closed.") from error
        raise SlotwiseError(f"line {start}: a quote is never closed. Close or remove it.")

    def table(self, vocabulary: Vocabulary) -> tuple[Grid, list[int]]:
        """The table, and how many cells each line has, blank ones included, by its number."""
        self._refuse_oversize()
        widths, tidied = [0], cache(text_cell)  # Most cells repeat, and can then share one string.

        def measured(cells: list[str]) -> Line:
            widths.append(len(cells))
            if len(widths) % _LINES_CACHED == 0:  # It costs less than keeping track of which cells were used last.
                tidied.cache_clear()
            texts = list(map(tidied, cells))
            filled = enumerate(texts) if all(texts) else compress(enumerate(texts), texts)
            return Line(len(widths) - 1, dict(filled))

        return find_table(map(measured, self.lines()), vocabulary), widths

    def refuse_shifted_rows(self, grid: Grid, widths: Sequence[int], has_hidden: bool) -> None:
        """Refuse a row whose cells are not under their headers.

        Where a column is hidden, any row of another width is refused. Elsewhere a row may leave out its last blanks,
        and may have blanks to spare unless its cells look moved.
        """
        usual = Counter(widths[number] for number in grid.numbers).most_common(1)[0][0]
        header = widths[grid.header.number]
        right = max(max(grid.header.cells) + 1, min(usual, header)) if has_hidden else max(usual, header)
        short = next((number for number in grid.numbers if widths[number] < right), None)
        if has_hidden and short:
            raise SlotwiseError(
                f"row {short} has fewer cells than the header, so a hidden cell may have slipped into another column. "
                "Put a separator for each blank cell."
            )
        wide = {at for at, number in enumerate(grid.numbers) if widths[number] > right}
        if wide and not has_hidden:
            spaced = self._spaced_lines()
            cut_in_two = {at for at in wide if grid.numbers[at] in spaced and grid.header.number not in spaced}
            wide = cut_in_two | moved_rows(grid, wide)
        if wide:
            raise SlotwiseError(
                f"row {grid.numbers[min(wide)]} has more cells than the header, so some may have slipped into other "
                "columns. Put quotes around a cell that holds the separator, or remove the spare separator."
            )

    def refuse_cut_short(self, earlier: str, grid: Grid) -> None:
        """Refuse a save that stops inside its last row, given the text of the last good one.

        Many editors end a file without a line break, so the lack of one is not enough to go by.
        """
        if self.text.endswith(_LINE_BREAKS):
            return
        start = max(map(self.text.rfind, _LINE_BREAKS))
        last = self.text[start:]  # With the line break before it.
        if earlier.endswith(last) or any(last + end in earlier for end in _LINE_BREAKS):
            return
        *others, cell = map(str, list(grid.columns.values())[-1])
        filled = set(filter(None, others))
        is_old_row = last.partition(self.delimiter)[0] + self.delimiter in earlier
        is_stump = cell not in filled and (
            any(other.startswith(cell) for other in filled) or len(cell) < min(map(len, filled), default=0)
        )
        # A program that ended its last save with a line break would have ended this one so too.
        if last in earlier or (earlier.endswith(_LINE_BREAKS) and (is_old_row or (is_stump and "" not in others))):
            raise SlotwiseError(
                f"the file stops in row {grid.numbers[-1]}, as a save that was cut short does. "
                "If that row is whole, end it with a line break."
            )

    def _refuse_oversize(self) -> None:
        """Count the rows of a file that may have too many. Keeping them takes several times as long, and gigabytes."""
        width = max(map(_filled, islice(self.lines(), _SAMPLE)), default=0)
        if width and max(map(self.text.count, _LINE_BREAKS)) > most_rows(width):
            below_header = islice(filter(any, self.lines()), 1, most_rows(width) + 2)
            refuse_oversize(sum(1 for _ in below_header), width)

    def _spaced_lines(self) -> set[int]:
        """The numbers of the lines that have a space after a separator, as an unquoted "Leeds, UK" has."""
        lines = csv.reader(io.StringIO(self.text, newline=""), delimiter=self.delimiter)
        return {number for number, cells in enumerate(lines, 1) if any(cell[:1] == " " for cell in cells[1:])}


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _spans_rows(cells: Sequence[str], delimiter: str) -> bool:
    """Whether a cell is the end of one row and the start of another, with whatever was hidden in them."""
    for position, cell in enumerate(cells):
        first, *_, last = pieces if len(pieces := cell.splitlines()) > 1 else ("", "")
        counts = first.count(delimiter), last.count(delimiter)
        if (
            any(counts)
            and counts == (len(cells) - 1 - position, position)
            and cell.count(f"{delimiter} ") < min(2, sum(counts))
        ):
            return True
    return False


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many lines the delimiter cuts to one width, and that width. `csv.Sniffer` is misled by titles."""
    lines = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True), _SAMPLE)
    widths = Counter(len(cells) for cells in lines if len(cells) > 1)
    return max(((times, width) for width, times in widths.items()), default=(0, int(delimiter == ",")))
