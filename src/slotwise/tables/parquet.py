"""The rows of a Parquet file."""

from pathlib import Path
from typing import Any

from slotwise.errors import SlotwiseError, needs_extra
from slotwise.tables.limits import refuse_oversize, refuse_oversize_unpacked


def parquet_rows(path: Path) -> list[dict[str, object]]:
    with needs_extra("parquet"):
        import pyarrow as arrow
        from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            refuse_oversize(about.num_rows, about.num_columns)
            refuse_oversize_unpacked(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
            table = file.read()
        # pandas saves a frame's unnamed index under such a name.
        names = [name for name in table.column_names if not name.startswith("__index_level_")]
        columns = [_as_python(table[name]) for name in names]
    except (arrow.ArrowException, KeyError, OverflowError, ValueError) as error:
        raise SlotwiseError(f"not a readable Parquet file ({error}). Export it again.") from error
    return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _as_python(column: Any) -> Any:
    import pyarrow as arrow

    if column.type == arrow.float32():  # Widened directly, 4.1 would be 4.099999904632568.
        column = column.cast(arrow.string()).cast(arrow.float64())
    elif arrow.types.is_timestamp(column.type):  # A datetime has no nanoseconds.
        column = column.cast(arrow.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist(maps_as_pydicts="strict")
