"""`slotwise track`"""

import json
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
    dialogues: Annotated[Path, typer.Argument(help="A JSON Lines file, optionally gzipped. It needs no labels.")],
    model: shared.ModelOption = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add the model's probabilities, as is done for spoken input.")
    ] = False,
) -> None:
    """Print the state and requests after each turn, one dialogue a line."""
    from slotwise.corpora import read_dialogues
    from slotwise.dialogue import Schema
    from slotwise.domains import load_domain
    from slotwise.pipeline import track_dialogues
    from slotwise.systems import load_model
    from slotwise.systems.saved import MANIFEST, SCHEMA, read_json

    if (Path(domain).expanduser() / MANIFEST).is_file():
        schema, model = read_json(Path(domain).expanduser() / SCHEMA, Schema), model or domain
    else:
        schema = load_domain(domain).schema
    # The whole file is read first, so that a bad last line is found before the work, not after it.
    given = list(read_dialogues(dialogues))
    if not given:
        raise SlotwiseError(f"{dialogues} is empty. Write one dialogue a line.")
    tracker = load_model(model).tracker
    for prediction in track_dialogues(tracker, schema, shared.with_progress(given), probabilities=probabilities):
        typer.echo(json.dumps(prediction.to_dict()))
