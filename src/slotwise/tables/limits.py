"""How large a table may be."""

from slotwise.errors import SlotwiseError

MAX_COLUMNS = 200
MAX_CELLS = 5_000_000
MAX_UNPACKED_MEGABYTES = 300


def refuse_oversize(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SlotwiseError(f"the table has more than {MAX_COLUMNS} columns. Keep those that people ask about.")
    if rows * columns > MAX_CELLS:
        raise SlotwiseError(f"the table has more than {MAX_CELLS:,} cells. Remove some rows or columns.")


def refuse_oversize_unpacked(size: int) -> None:
    """For a compressed file, given the bytes that it says it holds."""
    if size > MAX_UNPACKED_MEGABYTES * 10**6:
        raise SlotwiseError(f"the file unpacks to over {MAX_UNPACKED_MEGABYTES} MB. Remove some rows or columns.")
