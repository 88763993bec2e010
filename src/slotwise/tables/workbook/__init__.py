"""The cells of a workbook, as its owner sees them.

The formats are read here because the quick libraries report neither number formats nor hidden rows, and lay a sheet
out in full, so that one stray cell in its far corner costs gigabytes.
"""

import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

from slotwise.errors import SlotwiseError
from slotwise.tables.limits import refuse_oversize_unpacked
from slotwise.tables.workbook.ods import read_ods
from slotwise.tables.workbook.sheet import Sheet, unreadable
from slotwise.tables.workbook.xls import read_xls
from slotwise.tables.workbook.xlsx import read_xlsx

__all__ = ["Sheet", "visible_sheets"]

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def visible_sheets(path: Path, wanted: str = "") -> dict[str, Sheet]:
    """The visible sheets by name. If one is `wanted`, the others are left empty. The contents tell the format."""
    with path.open("rb") as file:
        signature = file.read(len(_COMPOUND_FILE))
    if signature == _COMPOUND_FILE:
        return read_xls(path, wanted)
    if not is_zipfile(path):
        raise SlotwiseError("not a readable workbook. It may be cut short, or be text: if so, end its name in .csv.")
    try:
        with ZipFile(path) as archive:
            refuse_oversize_unpacked(sum(part.file_size for part in archive.infolist()))
            return (read_ods if "content.xml" in archive.namelist() else read_xlsx)(archive, wanted)
    except (BadZipFile, EOFError, LookupError, ParseError, RuntimeError, ValueError, zlib.error) as error:
        raise unreadable(error) from error
