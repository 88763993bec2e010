"""The workbooks of Excel 97 to 2003."""

import io
from pathlib import Path
from typing import Any

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.cells import tidy
from slotwise.tables.number_formats import formatter, hides_text
from slotwise.tables.workbook.sheet import Sheet, unreadable
from slotwise.tables.workbook.xlsx import BUILT_IN_FORMATS


def read_xls(path: Path, wanted: str) -> dict[str, Sheet]:
    import xlrd

    contents = path.read_bytes()
    try:
        # It prints its warnings unless given a log.
        book = xlrd.open_workbook(file_contents=contents, logfile=io.StringIO(), formatting_info=True, ragged_rows=True)
        codes = [_format_code(book, style.format_key) for style in book.xf_list]
        visible = (sheet for sheet in book.sheets() if not sheet.visibility)
        return {
            it.name: _read(it, codes, bool(book.datemode)) if wanted in ("", it.name) else Sheet() for it in visible
        }
    except SlotwiseError:
        raise
    except Exception as error:  # A damaged file fails in xlrd with whichever error its bytes lead to.
        raise unreadable(error) from error


def _format_code(book: Any, key: int) -> str:
    from xlrd.formatting import std_format_strings

    code: str | None = book.format_map[key].format_str if key in book.format_map else None
    # Where the workbook does not spell a built-in format out, xlrd supplies the American one, with its dollars.
    return BUILT_IN_FORMATS.get(key, "") if code in (None, std_format_strings.get(key)) else code or ""


def _read(source: Any, codes: list[str], from_1904: bool) -> Sheet:
    import xlrd

    formatters, hiding_text = [formatter(code, from_1904) for code in codes], list(map(hides_text, codes))

    def shown(cell: Any) -> Scalar:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return formatters[int(cell.xf_index)](float(cell.value))
        if cell.ctype == xlrd.XL_CELL_TEXT and not hiding_text[cell.xf_index]:
            return tidy(cell.value)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else ""

    sheet = Sheet(
        hidden_rows={at + 1 for at, row in source.rowinfo_map.items() if row.hidden},
        hidden_columns={at for at, column in source.colinfo_map.items() if column.hidden or not column.width},
        merged=[(range(top + 1, end + 1), range(left, right)) for top, end, left, right in source.merged_cells],
    )
    for number, row in enumerate(source.get_rows(), 1):
        sheet.add(number, {at: cell for at, cell in enumerate(map(shown, row)) if cell != ""})
    return sheet
