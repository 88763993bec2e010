"""`slotwise init`"""

from pathlib import Path
from typing import Annotated, Literal

import typer


def init(
    tables: Annotated[list[Path], typer.Argument(help="CSV, Excel, OpenDocument, JSON, Parquet or SQLite files.")],
    out: Annotated[Path, typer.Option(help="The file to write. It must not exist yet.")] = Path("domain.toml"),
    dates: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read 01/02/2025, if no cell shows it.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark, if no cell shows it.")] = None,
    language: Annotated[str | None, typer.Option(help="Of the chat: en or zh. By default, the first table's.")] = None,
) -> None:
    """Write a commented domain.toml for some tables, and say what was inferred, guessed or left unread."""
    from slotwise.domains.decisions import decisions, doubts
    from slotwise.domains.starting import start_domain
    from slotwise.errors import SlotwiseError
    from slotwise.tables import TableSettings

    if out.suffix.lower() != ".toml":
        raise SlotwiseError(f"--out {out}: a domain file's name ends in .toml. Try {out / 'domain.toml'}.")
    for source in start_domain(tables, out, TableSettings(dates=dates, decimal=decimal), language):
        table = source.table
        typer.echo(f"{table.name}: {len(table):,} rows")
        for line in (*decisions(table), *(f"unsure: {doubt}" for doubt in doubts(table)), *source.unread()):
            typer.echo(f"  {line}")
    typer.echo(f'Wrote {out}. Anyone who chats can see these columns, so give any private one use = "hidden".')
