"""OpenDocument spreadsheets, which LibreOffice saves. Each cell holds its value, and the text that it is shown as."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from slotwise.dialogue import Scalar
from slotwise.tables.cells import as_scalar, tidy
from slotwise.tables.limits import refuse_oversize, refuse_too_many
from slotwise.tables.number_formats import formatter
from slotwise.tables.workbook.sheet import Sheet

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_ROW, _COLUMN, _CELL, _COVERED = (
    f"{_TABLE}{name}" for name in ("table-row", "table-column", "table-cell", "covered-table-cell")
)
_LIBREOFFICE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_NUMBER = re.compile(r"(\D*?)([.,]?\d(?:[\d.,'’ ]*\d)?)(\D*)")
_CODE = re.compile(r"\D*0\d[\d ]*|\D*\d+(?:[-) ]*[-)] ?\d+)+")
_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def read_ods(archive: ZipFile, wanted: str) -> dict[str, Sheet]:
    sheets: dict[str, Sheet] = {}
    hiding_styles = set()
    sheet, number, position = Sheet(), 1, 0
    with archive.open("content.xml") as stream:
        for _, element in iterparse(stream):
            if element.tag == _ROW:
                numbers = range(number, number + _count(element, "rows-repeated"))
                _add_rows(sheet, element, numbers)
                number = numbers.stop
                element.clear()
            elif element.tag == _COLUMN:
                positions = range(position, position + min(_count(element, "columns-repeated"), 1 << 14))
                sheet.hidden_columns.update(positions if _is_hidden(element) else ())
                position = positions.stop
            elif element.tag == f"{_TABLE}table":
                # The cached copy of another file's sheet is named, but has no tab.
                name, is_linked = element.get(f"{_TABLE}name"), element.find(f"{_TABLE}table-source") is not None
                if name and element.get(f"{_TABLE}style-name") not in hiding_styles and not (is_linked and "#" in name):
                    sheets[name] = sheet if wanted in ("", name) else Sheet()
                sheet, number, position = Sheet(), 1, 0
            elif element.tag == f"{_STYLE}style" and any(it.get(f"{_TABLE}display") == "false" for it in element):
                hiding_styles.add(element.get(f"{_STYLE}name"))
    return sheets


def _add_rows(sheet: Sheet, row: Element, numbers: range) -> None:
    cells: dict[int, Scalar] = {}
    position = 0
    for cell in row:
        times = _count(cell, "columns-repeated")
        if cell.tag == _CELL and (shown := _shown(cell)) != "":
            refuse_oversize(len(numbers), times)
            cells.update(dict.fromkeys(range(position, position + times), shown))
            if (down := _count(cell, "rows-spanned")) > 1:
                across = range(position, position + _count(cell, "columns-spanned"))
                sheet.merged.append((range(numbers.start, numbers.start + down), across))
        position += times if cell.tag in (_CELL, _COVERED) else 0
    if not cells:
        return
    refuse_too_many(len(numbers), len(numbers) * len(cells))
    for number in numbers:
        sheet.add(number, dict(cells))
        if _is_hidden(row):
            sheet.hidden_rows.add(number)


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _shown(cell: Element) -> Scalar:
    # A comment's paragraphs are nested deeper, and so are left out.
    paragraphs = cell.findall(f"{_TEXT}p")
    text = tidy(" ".join("".join(_pieces(paragraph)) for paragraph in paragraphs))
    if (paragraphs and not text) or cell.get(_LIBREOFFICE_TYPE) == "error":
        return ""
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency" | "percentage" as kind:
            return _number(float(cell.attrib[f"{_OFFICE}value"]), text, kind == "percentage")
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
        case "date" if not text.isalpha():
            moment = datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
            return as_scalar(moment if ":" in text or not text else moment.date())
        case "time" if found := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            hours, minutes, seconds = (float(part or 0) for part in found.groups())
            length = timedelta(hours=hours, minutes=minutes, seconds=round(seconds))
            return as_scalar(length if length.days else (datetime.min + length).time())
        case _:
            return text or tidy(cell.get(f"{_OFFICE}string-value", ""))


def _pieces(element: Element) -> Iterator[str]:
    yield " " if element.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break") else element.text or ""
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""


def _number(value: float, text: str, is_percentage: bool) -> Scalar:
    """The text is in the sheet's own locale. The value shows which of its marks is the decimal one."""
    if _CODE.fullmatch(text) or text.replace(" ", "").isalpha():
        return text
    if found := _NUMBER.fullmatch(text):
        prefix, digits, suffix = (part.replace('"', "″") for part in found.groups())
        size, percent = abs(value) * (100 if is_percentage else 1), "%" * is_percentage
        for mark in ".,":
            whole, _, fraction = (re.sub(r"\D", "", part) for part in digits.partition(mark))
            if abs(float(f"0{whole}.{fraction}") - size) <= 0.501 * 10 ** -len(fraction):
                before, after = re.sub("[-−]", "", prefix) if value < 0 else prefix, suffix.replace(percent, "")
                return formatter(f'"{before}"0.{"0" * len(fraction)}"{after}"{percent}')(value)
    return formatter("General%" if is_percentage else "")(value * 100 if is_percentage else value)
