"""Giving a column its type, from all of its cells together."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from slotwise.dialogue import Scalar, SlotType
from slotwise.errors import SlotwiseError
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.cells import Lines, Listed, fold, read_time
from slotwise.tables.conventions import AmbiguousError, count_except, covers, read_each
from slotwise.tables.date_columns import DateReader, split_moment
from slotwise.tables.grid import Grid
from slotwise.tables.headers import split_unit, suggests, unit_within, words
from slotwise.tables.lists import items_of, splitter, with_slips
from slotwise.tables.number_columns import NumberReader
from slotwise.tables.settings import ColumnSettings, TableSettings
from slotwise.tables.units import NO_UNIT, Unit

# Leading noughts, a plus or great length mark digits that are not a quantity.
_CODE = re.compile(r"0\d[\d ]*|\+\d[\d ]{6,}|\d{11,}")
_DOTTED_TIME = re.compile(r"\d\d?\.\d\d")
_SAMPLE = 200
# With this many noughts and ones, a single other cell is a slip, and no sign that the column counts things.
_MANY_FLAGS = 20


@dataclass(frozen=True)
class Column:
    header: str
    type: SlotType
    cells: Sequence[Scalar | None]
    unit: Unit = NO_UNIT
    strays: frozenset[Scalar] = frozenset()
    """Cells that lack the column's type, such as "on request" among prices. They are shown, and searched as blanks."""
    items: Mapping[Scalar, tuple[str, ...]] | None = None
    """Where cells list several values: those of each."""
    unread: Mapping[int, str] = field(default_factory=dict)
    """By position, the cells that were filled in and cannot be searched: the strays, "n/a" and the like."""
    convention: str | None = None
    """Where its cells could be read in two ways: their decimal mark, or "day-first" or "month-first"."""
    is_incidental: bool = False
    """It is not worth searching, as the time of day at which a record was made."""
    remark: str = ""
    """What its owner should know about its type."""
    joins: tuple[str, ...] = ()
    """Where it is a list made of other columns: their headers."""

    @cached_property
    def distinct(self) -> list[Scalar]:
        return [cell for cell in dict.fromkeys(self.cells) if cell is not None and cell not in self.strays]

    @cached_property
    def is_constant(self) -> bool:
        return len(self.cells) > 1 and len(self.distinct) == 1 and len(set(self.cells)) == 1

    @property
    def kind(self) -> str:
        """Its type as a domain file names it."""
        return "list" if self.items else self.type


class ColumnReader:
    """Types the columns of one table, which share a decimal mark and an order of day and month."""

    def __init__(
        self, grid: Grid, settings: TableSettings, language: str, semicolons: bool, previous: Sequence[Column] = ()
    ) -> None:
        """`previous` holds the columns as they were last read. Each keeps its type while most of its cells have it."""
        vocabulary = load_phrasebook(language, "tables")
        self._grid = grid
        self._read_time = partial(read_time, language=language)
        self._settings = settings
        self._vocabulary = vocabulary
        self._previous = {column.header: column for column in previous}
        self._dates = DateReader(vocabulary, language, settings.dates, self._other_columns)
        self._numbers = NumberReader(language, settings.decimal, semicolons, self._other_columns)

    def read(self) -> Iterator[Column]:
        """The columns. One that holds dates with their times of day is followed by a column of those times."""
        for header, cells in self._grid.columns.items():
            column = self._typed(header)
            if (before := self._previous.get(header)) and before.distinct and before.kind != column.kind:
                why = column.remark and f" It {column.remark}"
                column = replace(column, remark=f"was a {before.kind} and is now a {column.kind}.{why}")
            yield replace(column, unread=_unread(cells, column))
            if column.type == "date" and (times := self._times_of_day(header)):
                yield times

    def _typed(self, header: str) -> Column:
        declared = self._settings.columns.get(header, ColumnSettings()).type
        blanks = self._vocabulary["blank"] + self._vocabulary["blank_if_typed"]
        # Only of a measure, since "no fee" is a price and "no parking" an answer.
        if suggests(header, self._vocabulary, "measure"):
            blanks += [
                it.format(word) for it in self._vocabulary["blank_with_header"] for word in words(header).split()
            ]
        filled = count_except(self._grid.columns[header], blanks)
        if declared == "string" or declared == "list":
            return self._text(header, declared)
        if declared:
            column = self._read_as(declared, header, filled, is_expected=True)
            if filled and not column.distinct:
                raise SlotwiseError(
                    f"column {header!r} is declared a {declared}, but holds {next(iter(filled))!r}. Change its type."
                )
            return column
        # A key must read the same in a process that has just started.
        before = None if header in self._settings.key else self._previous.get(header)
        if before and before.type != "string" and before.distinct:
            column = self._read_as(before.type, header, filled, is_expected=True)
            odd = sum(cell in column.strays for cell in column.cells)
            if column.distinct and (odd <= 1 or self._has_type(column, filled)):
                return column
        return self._inferred(header, filled, was_list=bool(before and before.items))

    def _inferred(self, header: str, filled: Counter[Scalar], was_list: bool) -> Column:
        kinds, remark = self._possible_types(header, filled)
        for kind in kinds:
            if self._is_worth_trying(kind, header, filled):
                try:
                    column = self._read_as(kind, header, filled)
                except AmbiguousError as error:
                    # Dates with times are often a log's, which nobody searches. They need not stop the table.
                    if kind != "date" or not any(map(split_moment, filled)):
                        raise
                    return replace(self._text(header), remark=f"is text: {str(error).partition(': ')[2]}")
                if self._has_type(column, filled):
                    return column
        return replace(self._text(header, "list" if was_list else None), remark=remark)

    def _has_type(self, column: Column, filled: Counter[Scalar]) -> bool:
        if column.type == "date" and not self._may_part(column.header) and any(map(split_moment, filled)):
            return False
        return covers((cell for cell in filled if str(cell) not in column.strays), filled)

    def _text(self, header: str, declared: str | None = None) -> Column:
        cells = self._grid.columns[header]
        texts = count_except(cells, self._vocabulary["blank"])
        split = None
        is_plain = declared or suggests(header, self._vocabulary, "name", "identifier", "contact", "prose")
        if declared == "list" or not is_plain:
            is_likely = suggests(header, self._vocabulary, "list") or any(isinstance(it, Listed) for it in texts)
            if any(isinstance(cell, Lines) for cell in texts):
                separated = [cell.separated if isinstance(cell, Lines) else cell for cell in cells]
                lines = count_except(separated, self._vocabulary["blank"])
                if split := splitter(lines, is_likely=is_likely):
                    cells, texts = separated, lines
            split = split or splitter(texts, is_likely=is_likely) or (items_of if declared else None)
        spellings = _usual_spellings(texts)
        items: dict[Scalar, tuple[str, ...]] | None = None
        if split:
            split = with_slips(split, texts)
            usual = _usual_spellings(Counter(item for cell in texts for item in split(cell)))
            spellings = {cell: text for cell, text in spellings.items() if text != "[]"}
            items = {cell: tuple(dict.fromkeys(map(usual.__getitem__, split(cell)))) for cell in spellings.values()}
        return Column(header, "string", list(map(spellings.get, cells)), items=items)

    def _possible_types(self, header: str, filled: Counter[Scalar]) -> tuple[list[SlotType], str]:
        """The types to try, and a remark for when a single cell rules out the likeliest."""
        if self._is_ticked(header, filled) and filled.total() > 1:
            roles = ("name", "identifier", "count", "quantity", "money", "measure")
            if not suggests(header, self._vocabulary, *roles):
                return ["boolean"], ""
        truths = self._truths(header)
        if suggests(header, self._vocabulary, "name", "identifier", "contact"):
            return ["boolean"] if all(str(cell).lower() in truths for cell in filled) else [], ""
        not_words = [cell for cell in filled if str(cell).lower() not in truths]
        others = [cell for cell in not_words if str(cell) not in ("0", "1")]
        is_one_odd = len(others) == 1 and filled[others[0]] == 1 and filled.total() > 2
        if len(not_words) == len(filled):
            has_both = len(filled) - len(others) == 2 and not suggests(header, self._vocabulary, "count")
            is_slip = is_one_odd and (filled.total() > _MANY_FLAGS or not self._numbers.could_read(others[0]))
            if has_both and (not others or is_slip):
                return ["boolean"], ""
        # "Street" beside one "yes" and one "no" makes a third choice. Beside more, it is a remark.
        elif not others or (is_one_odd and filled.total() > 3):
            return ["boolean"], ""
        elif is_one_odd:
            return [], _text_because(others[0], "boolean")
        codes = self._codes(header, filled)
        if sum(filled[code] for code in codes) > 1 or (codes and filled.total() < 3):
            return [], ""
        if codes and Counter(len(str(cell)) for cell in filled).most_common(1)[0][0] == len(str(codes[0])):
            return [], _text_because(codes[0], "number") if all(str(cell).isdigit() for cell in filled) else ""
        return ["time", "date", "number"], ""

    def _truths(self, header: str) -> dict[str, bool]:
        return {
            word: name == "yes"
            for name in ("yes", "no")
            for word in (
                *self._vocabulary[name],
                *(it.format(header) for it in self._vocabulary.get(f"{name}_with_header", ())),
            )
        }

    def _is_ticked(self, header: str, filled: Counter[Scalar]) -> bool:
        """Whether some cells have a mark such as 1 or x, and the others are left empty for "no"."""
        mark = str(next(iter(filled), "")).lower()
        is_one_mark = mark in self._vocabulary["ticks"] and all(str(cell).lower() == mark for cell in filled)
        return is_one_mark and "" in self._grid.columns[header]

    def _codes(self, header: str, filled: Counter[Scalar]) -> list[Scalar]:
        if suggests(header, self._vocabulary, "quantity", "money"):
            return []
        return [cell for cell in filled if _CODE.fullmatch(str(cell))]

    def _is_worth_trying(self, kind: SlotType, header: str, filled: Counter[Scalar]) -> bool:
        """A long column is read in full only if some cells from all along it have the type."""
        if len(filled) < _SAMPLE or kind == "boolean":
            return True
        readers: dict[str, Callable[[Scalar], object]]
        readers = {"time": self._read_time, "date": self._dates.could_read, "number": self._numbers.could_read}
        cells = list(filter(filled.__contains__, self._grid.columns[header]))
        return any(map(readers[kind], cells[:: len(cells) // _SAMPLE]))

    def _read_as(self, kind: SlotType, header: str, filled: Counter[Scalar], is_expected: bool = False) -> Column:
        values: Mapping[Scalar, Scalar]
        declared = self._settings.columns.get(header, ColumnSettings())
        before = self._previous.get(header)
        unit, convention, earlier = NO_UNIT, None, before.convention if before and before.type == kind else None
        if kind == "boolean" and self._is_ticked(header, filled):
            values = {**dict.fromkeys(filled, True), "": False}
        elif kind == "boolean":
            truths = self._truths(header) | {"1": True, "0": False}
            values = read_each(filled, lambda cell: truths.get(str(cell).lower()))
        elif kind == "time":
            values = _times(filled, self._read_time, is_declared=bool(declared.type))
        elif kind == "date":
            values, convention = self._dates.read(header, filled, is_expected, earlier)
        else:
            stated = self._grid.units.get(header) or split_unit(header, self._vocabulary)[1]
            if not stated.name and not declared.type:
                stated = unit_within(header, self._vocabulary)[1]
            stated = Unit.named(declared.unit) if declared.unit else stated
            values, unit, convention = self._numbers.read(header, filled, stated, earlier)
            codes = set() if declared.type else set(self._codes(header, filled))
            values = {cell: number for cell, number in values.items() if cell not in codes}
        strays: dict[Scalar, Scalar] = {cell: str(cell) for cell in filled if cell not in values}
        typed = list(map({**values, **strays}.get, self._grid.columns[header]))
        unit = Unit.named(declared.unit) if declared.unit else unit
        return Column(header, kind, typed, unit, frozenset(strays.values()), convention=convention)

    def _time_header(self, header: str) -> str:
        return str(self._vocabulary["time_of"].format(header))

    def _may_part(self, header: str) -> bool:
        """A key needs the whole of its cell, and a column of the file keeps its header."""
        name, key = self._time_header(header), self._settings.key
        return name not in self._grid.columns and (header not in key or name in key)

    def _times_of_day(self, header: str) -> Column | None:
        name, cells = self._time_header(header), self._grid.columns[header]
        moments = read_each(set(cells), split_moment)
        is_needed = name in self._settings.columns or any(it.time != "00:00" for it in moments.values())
        if not is_needed or name in self._grid.columns:
            return None
        times = [moments[cell].time if cell in moments else None for cell in cells]
        return Column(name, "time", times, is_incidental=any(it.has_seconds for it in moments.values()))

    def _other_columns(self, own: str) -> list[Sequence[Scalar]]:
        return [
            cells
            for header, cells in self._grid.columns.items()
            if header != own and not suggests(header, self._vocabulary, "identifier", "contact", "position")
        ]


def _unread(given: Sequence[Scalar], column: Column) -> dict[int, str]:
    failed = {None, *column.strays}
    if failed.isdisjoint(column.cells):
        return {}
    return {at: str(given[at]) for at, cell in enumerate(column.cells) if cell in failed and given[at] != ""}


def _times(filled: Counter[Scalar], read: Callable[[Scalar], str | None], is_declared: bool) -> dict[Scalar, str]:
    times = read_each(filled, read)
    # Beside cells that can only be times, 19.30 is one too.
    dotted = [cell for cell in filled if _DOTTED_TIME.fullmatch(str(cell))] if is_declared or len(times) > 1 else []
    return read_each(dotted, lambda cell: read(str(cell).replace(".", ":"))) | times


def _text_because(cell: Scalar, kind: str) -> str:
    return f'is text because of the one cell {cell!r}. If that is a slip, mend it, or declare type = "{kind}".'


def _usual_spellings(filled: Counter[Scalar]) -> dict[Scalar, str]:
    """Each cell mapped to the commonest way of writing it, so that "North" and "NORTH" are one value."""
    usual: dict[str, str] = {}
    ranked = sorted(filled, key=lambda cell: str(cell).isupper())
    ranked.sort(key=filled.__getitem__, reverse=True)
    return {cell: usual.setdefault(fold(str(cell)), str(cell)) for cell in ranked}
