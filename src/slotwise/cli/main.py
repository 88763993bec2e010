"""The `slotwise` command. Commands import what they need when they run, so that each starts quickly."""

import sys

import typer

from slotwise.cli import analyse, chat, data, evaluate, init, label, mcp, serve, simulate, stored, train
from slotwise.errors import SlotwiseError

app = typer.Typer(
    help="Track what a user wants, query a table, reply.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(chat.chat)
app.command()(init.init)
app.command()(train.adapt)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(label.label)
app.command()(stored.bookings)
app.command()(stored.conversations)
app.command()(stored.backup)
app.command()(stored.erase)
app.command()(evaluate.track)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(evaluate.score)
app.command()(analyse.compare)
app.command()(analyse.report)
app.command()(simulate.simulate)
app.add_typer(data.app, name="data")


def main() -> None:
    try:
        app()
    except SlotwiseError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
