"""What each column is good for: searching, reading, looking up, or nothing."""

import re
from collections.abc import Sequence

from slotwise.dialogue import Role
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, suggests, words
from slotwise.tables.lists import words_in

_PROSE_WORDS = 7
_MANY_ROWS = 20
_ADDRESS = r"""\[?["']?((https?://|www\.|//)\S+|(?-i:[a-z\d.-]+\.(com|org|net))(/\S*)?)"""
_FILE = r"""\.(jpe?g|png|gif|webp|svg|avif|bmp|tiff?|pdf|mp[34]|html?)\b"""
# One, or the first of a list of them.
_LINK = re.compile(rf"{_ADDRESS}((?<=[,;|]) .*)?|(\S+ ){{0,3}}\S*{_FILE}([,;|?].*)?", re.IGNORECASE)
_CONTACT = re.compile(r"[^@\s]+@[^@\s]+|[+(0][\d ()-]{8,}")
# Coordinates, geometries and records.
_DATA = re.compile(r"\(?-?\d+\.\d{3,}, ?-?\d+\.\d{3,}\)?|(MULTI)?(POINT|POLYGON|LINESTRING) ?\(.*|\[?\{.*:.*")
# Hashes and serial numbers, and names as they stand in a web address.
_OPAQUE = re.compile(r"(?=.*\d)[\w*+-]{10,}|[a-z]{1,4}_[a-z\d]{10,}|[a-z\d]+(-[a-z\d]+){2,}", re.ASCII)
_HANDLE = re.compile(r"[a-z\d]+([_-][a-z\d]+)+")


def role_of(column: Column, vocabulary: Vocabulary) -> Role:
    """Return what a column's header and cells show that it holds. Prices and copies show only beside the others."""

    def headed(*roles: str) -> bool:
        return suggests(column.header, vocabulary, *roles)

    if not column.distinct or headed("timestamp") or is_bookkeeping(column, vocabulary):
        return "junk"
    if column.type == "boolean":
        return ""
    is_text = column.type == "string"
    if is_text and (_mostly(_LINK, column) or (headed("link") and _mean_words(column) < 2 and _is_varied(column))):
        return "link"
    if headed("position") or (_mostly(_DATA, column) if is_text else headed("map_unit")):
        return "junk"
    if column.items and not headed("identifier"):
        return ""
    is_contact = is_text and not headed("identifier") and _mostly(_CONTACT, column)
    if headed("contact") or is_contact or is_address(column, vocabulary):
        return "contact"
    if headed("identifier") or _is_serial(column, vocabulary):
        return "junk"
    return "prose" if is_text and (headed("prose") or _mean_words(column) > _PROSE_WORDS) else ""


def is_address(column: Column, vocabulary: Vocabulary) -> bool:
    """Whether it holds addresses or postcodes, in which people look for a street or a town."""
    if suggests(column.header, vocabulary, "address"):
        return True
    street = vocabulary.get("street_address")
    is_possible = column.type == "string" and column.distinct and not suggests(column.header, vocabulary, "name")
    return bool(street and is_possible and _is_varied(column) and _mostly(re.compile(street), column))


def is_bookkeeping(column: Column, vocabulary: Vocabulary) -> bool:
    """Whether the program that made the table keeps the column for itself."""
    if suggests(column.header, vocabulary, "bookkeeping_flag"):
        return set(column.distinct[:3]) <= {0, 1}
    if suggests(column.header, vocabulary, "handle"):
        return bool(column.distinct) and _mostly(_HANDLE, column)
    return suggests(column.header, vocabulary, "bookkeeping")


def prices(columns: Sequence[Column], vocabulary: Vocabulary) -> list[str]:
    """Return the headers of what a row may cost, with what a customer pays now before any other."""

    def rank(column: Column) -> tuple[bool, ...]:
        return (
            has_retail and suggests(column.header, vocabulary, "trade_price"),
            suggests(column.header, vocabulary, "other_price"),
            not suggests(column.header, vocabulary, "price"),
            sum(cell is None for cell in column.cells) > len(column.cells) / 2,
            " " in words(column.header),
        )

    found = [
        column
        for column in columns
        if column.type == "number" and column.distinct and not suggests(column.header, vocabulary, "no_price")
        if column.unit.is_money or suggests(column.header, vocabulary, "price")
    ]
    has_retail = any(suggests(column.header, vocabulary, "retail_price") for column in found)
    return [column.header for column in sorted(found, key=rank)]


def _sample(column: Column) -> list[str]:
    return [str(cell) for cell in column.distinct[:: len(column.distinct) // 200 + 1]]


def _mostly(pattern: re.Pattern[str], column: Column) -> bool:
    sample = _sample(column)
    return sum(bool(pattern.fullmatch(text[:300].rstrip(",;| "))) for text in sample) > len(sample) / 2


def _mean_words(column: Column) -> float:
    sample = _sample(column)
    return sum(map(words_in, sample)) / len(sample)


def _is_varied(column: Column) -> bool:
    return len(column.distinct) >= 0.8 * sum(cell is not None for cell in column.cells)


def _is_serial(column: Column, vocabulary: Vocabulary) -> bool:
    """Whether its cells only tell the rows apart, though its header does not say so."""
    if len(column.distinct) < _MANY_ROWS or not _is_varied(column):
        return False
    if column.type == "number":
        return suggests(column.header, vocabulary, "serial") and all(isinstance(it, int) for it in column.distinct)
    return column.type == "string" and not suggests(column.header, vocabulary, "name") and _mostly(_OPAQUE, column)
