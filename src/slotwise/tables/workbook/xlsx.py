"""Office Open XML workbooks: .xlsx and .xlsm. Macros are never run, and a formula gives its saved result."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, time
from functools import cache, lru_cache
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from slotwise.dialogue import Scalar
from slotwise.tables.cells import as_scalar, text_cell
from slotwise.tables.number_formats import formatter, general, hides_text
from slotwise.tables.workbook.sheet import Sheet

# The formats that a workbook uses without defining them (ECMA-376, part 1, 18.8.30), reduced to what they show.
# The currency of 5 to 8, 42 and 44 is that of the computer, so it is known only where the workbook spells it out.
BUILT_IN_FORMATS = {
    **dict.fromkeys([1, 3, 5, 6, 37, 38, 41, 42], "0"),
    **dict.fromkeys([2, 4, 7, 8, 39, 40, 43, 44], "0.00"),
    9: "0%",
    10: "0.00%",
    **dict.fromkeys([14, 15, 16, 17, *range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([18, 20, 32, 34, 55], "h:mm"),
    **dict.fromkeys([19, 21, 33, 35, 45, 47, 56], "h:mm:ss"),
    22: "yyyy-mm-dd h:mm",
    46: "[h]:mm:ss",
}
_TRUE = ("1", "true")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_DIGITS = "0123456789"
_CACHED_CELLS = 1 << 12


def read_xlsx(archive: ZipFile, wanted: str) -> dict[str, Sheet]:
    book = _Book(archive)
    return {name: book.read(part) if wanted in ("", name) else Sheet() for name, part in book.visible.items()}


class _Book:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        # Part names ignore case, and some writers separate them as Windows does.
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        main = dict(self._links("").values()).get("officeDocument", "xl/workbook.xml")
        root, links = self._root(main), self._links(main)
        # Strict and transitional files differ in their namespace.
        self._space = root.tag.removesuffix("workbook")
        self.visible = {
            sheet.attrib["name"]: links[link][1]
            for sheet in root.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and sheet.get("state", "visible") == "visible"
        }
        parts = {kind: part for kind, part in links.values() if part.lower() in self._names}
        self._strings = list(self._shared_strings(parts["sharedStrings"])) if "sharedStrings" in parts else []
        codes = self._format_codes(parts["styles"]) if "styles" in parts else []
        from_1904 = any(it.get("date1904") in _TRUE for it in root.iterfind("{*}workbookPr"))
        shows = {code: lru_cache(_CACHED_CELLS)(formatter(code, from_1904)) for code in codes}
        self._formatters = {str(style): shows[code] for style, code in enumerate(codes)}
        self._hiding_text = {str(style) for style, code in enumerate(codes) if hides_text(code)}

    def read(self, part: str) -> Sheet:
        sheet, number = Sheet(), 0
        row, column, merged = (f"{self._space}{name}" for name in ("row", "col", "mergeCell"))
        for element in self._elements(part):
            if element.tag == row:
                number = int(element.get("r") or number + 1)
                sheet.add(number, self._cells(element))
                if _is_hidden(element, "ht"):
                    sheet.hidden_rows.add(number)
                element.clear()
            elif element.tag == column and _is_hidden(element, "width"):
                last = min(int(element.attrib["max"]), 1 << 14)
                sheet.hidden_columns.update(range(int(element.attrib["min"]) - 1, last))
            elif element.tag == merged and ":" in element.attrib["ref"]:
                (top, left), (bottom, right) = map(_place, element.attrib["ref"].split(":"))
                sheet.merged.append((range(top, bottom + 1), range(left, right + 1)))
        return sheet

    def _cells(self, row: Element) -> dict[int, Scalar]:
        cells: dict[int, Scalar] = {}
        position, value, inline = -1, f"{self._space}v", f"{self._space}is"
        for cell in row:
            reference = cell.get("r")
            position = _position(reference.rstrip(_DIGITS)) if reference else position + 1
            kind, text, style = cell.get("t", "n"), cell.findtext(value), cell.get("s", "0")
            if kind == "n":
                shown = self._formatters.get(style, general)(float(text)) if text else ""
            elif style in self._hiding_text:
                continue
            elif kind == "s":
                shown = self._strings[int(text)] if text else ""
            elif kind == "inlineStr" and not text:
                shown = "" if (string := cell.find(inline)) is None else self._text(string)
            else:
                shown = _typed(kind, text) if text else ""
            if shown != "":
                cells[position] = shown
        return cells

    def _text(self, string: Element) -> str:
        """Its runs of text, without the phonetic guides of East Asian workbooks."""
        tag = f"{self._space}t"
        if len(string) == 1 and string[0].tag == tag:
            return _unescaped(string[0].text or "")
        runs = (part.text if part.tag == tag else part.findtext(tag) for part in string if part.tag[-3:] != "rPh")
        return _unescaped("".join(filter(None, runs)))

    def _shared_strings(self, part: str) -> Iterator[str]:
        tag = f"{self._space}si"
        for element in self._elements(part):
            if element.tag == tag:
                yield self._text(element)
                element.clear()

    def _format_codes(self, part: str) -> list[str]:
        """The number format of each cell style."""
        root = self._root(part)
        own = {int(it.attrib["numFmtId"]): it.get("formatCode", "") for it in root.iterfind("{*}numFmts/{*}numFmt")}
        codes = BUILT_IN_FORMATS | own
        return [codes.get(int(style.get("numFmtId", 0)), "") for style in root.iterfind("{*}cellXfs/{*}xf")]

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that this one refers to, by the reference's id."""
        folder, name = posixpath.split(part)
        return {
            link.attrib["Id"]: (
                link.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in self._root(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def _root(self, part: str) -> Element:
        return fromstring(self._archive.read(self._names[part.lower()]))

    def _elements(self, part: str) -> Iterator[Element]:
        with self._archive.open(self._names[part.lower()]) as stream:
            for _, element in iterparse(stream):
                yield element


def _typed(kind: str, text: str) -> Scalar:
    match kind:
        case "b":
            return text in _TRUE
        case "d":
            return as_scalar(datetime.fromisoformat(text) if "-" in text[:5] else time.fromisoformat(text))
        case "e":
            return ""
        case _:
            return _unescaped(text)


def _unescaped(text: str) -> str:
    return text_cell(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text)


def _is_hidden(element: Element, size: str) -> bool:
    """Whether a row or column is hidden, or dragged shut."""
    return element.get("hidden") in _TRUE or float(element.get(size) or 1) == 0


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]), _position(letters)


@cache
def _position(letters: str) -> int:
    """Column A is 0, and AA is 26."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1
