"""How large a table may be. The limits leave room for a million rows of twenty columns."""

from slotwise.errors import SlotwiseError

MAX_COLUMNS = 200
MAX_ROWS = 2_000_000
MAX_CELLS = 20_000_000
MAX_MEGABYTES = 300
MAX_UNPACKED_MEGABYTES = 600


def refuse_oversize(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SlotwiseError(f"the table has more than {MAX_COLUMNS} columns. Keep those that people ask about.")
    refuse_too_many(rows, rows * columns)


def refuse_too_many(rows: int, cells: int) -> None:
    if cells > MAX_CELLS:
        raise SlotwiseError(f"the table has more than {MAX_CELLS:,} cells. Remove some rows or columns.")
    if rows > MAX_ROWS:
        raise SlotwiseError(f"the table has more than {MAX_ROWS:,} rows. Remove some.")


def most_rows(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // columns)


def refuse_oversize_file(size: int) -> None:
    if size > MAX_MEGABYTES * 10**6:
        raise SlotwiseError(f"the file is larger than {MAX_MEGABYTES} MB. Remove some rows or columns.")


def refuse_oversize_unpacked(size: int) -> None:
    """For a compressed file, given the bytes that it says it holds."""
    if size > MAX_UNPACKED_MEGABYTES * 10**6:
        raise SlotwiseError(f"the file unpacks to over {MAX_UNPACKED_MEGABYTES} MB. Remove some rows or columns.")
