"""`slotwise track`"""

import json
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from slotwise.cli import shared
from slotwise.errors import SlotwiseError


def track(
    domain: Annotated[
        str,
        typer.Argument(help="A table file, a domain.toml, an SGD schema.json, a built-in name or a model's folder."),
    ],
    dialogues: Annotated[
        Path, typer.Argument(help="JSON Lines, optionally gzipped, or - for standard input. No labels are needed.")
    ],
    model: shared.ModelOption = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add the model's probabilities, as is done for spoken input.")
    ] = False,
) -> None:
    """Print the state and requests after each turn, one dialogue a line."""
    from slotwise.corpora import read_dialogues
    from slotwise.dialogue import Schema
    from slotwise.domains import load_domain
    from slotwise.files import place_of
    from slotwise.pipeline import track_dialogues
    from slotwise.systems import load_model
    from slotwise.systems.saved import MANIFEST, SCHEMA, read_json

    if (Path(domain).expanduser() / MANIFEST).is_file():
        schema, model = read_json(Path(domain).expanduser() / SCHEMA, Schema), model or domain
    else:
        schema = load_domain(domain).schema
    total = _checked_count(dialogues)
    given = shared.with_progress(read_dialogues(dialogues), total)
    if (first := next(given, None)) is None:
        raise SlotwiseError(f"{place_of(dialogues)} is empty. Write one dialogue a line.")
    tracker = load_model(model).tracker
    unread = 0
    for prediction in track_dialogues(tracker, schema, chain([first], given), probabilities=probabilities):
        typer.echo(json.dumps(prediction.to_dict()))
        unread += sum(turn.unparsable for turn in prediction.turns)
    if unread:
        remedy = "If they are in a script that the model lacks, choose another with --model."
        typer.echo(f'Turns marked "unparsable": {unread:,}. {remedy}', err=True)


def _checked_count(path: Path) -> int | None:
    """Read a file through, so that a bad last line is found before the work. A pipe can be read only once."""
    from slotwise.corpora import read_dialogues
    from slotwise.files import STANDARD_INPUT

    # On macOS, /dev/stdin may pass for a file and yet not rewind.
    if path == STANDARD_INPUT or path.is_relative_to("/dev") or not path.is_file():
        return None
    tick, count = shared.Ticker(), 0
    for count, _ in enumerate(read_dialogues(path), start=1):
        tick(f"Checked {count:,} dialogues")
    return count
