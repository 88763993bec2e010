"""`slotwise label`"""

import json
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from slotwise.cli import language_model as options
from slotwise.cli.shared import StoreOption
from slotwise.errors import SlotwiseError


def label(
    domain: Annotated[str, typer.Argument(help="A table file, a domain.toml or a built-in name.")],
    messages: Annotated[
        Path | None,
        typer.Argument(help="A message on each line, or dialogues in a .jsonl file. By default, the stored ones."),
    ] = None,
    llm: options.Url = None,
    llm_model: options.Name = None,
    llm_timeout: options.Timeout = None,
    llm_concurrency: options.Concurrency = options.CONCURRENCY,
    llm_cache: options.Cache = None,
    store: StoreOption = None,
    review: Annotated[
        bool,
        typer.Option(
            "--review", help="List the stored turns that the model reads otherwise, and put them first in Review."
        ),
    ] = False,
) -> None:
    """Have a language model label conversations, and print them as JSON Lines for `slotwise adapt`."""
    from slotwise.assistant import labelling
    from slotwise.assistant.upkeep import existing_store
    from slotwise.corpora.jsonl import as_record
    from slotwise.domains import load_domain
    from slotwise.files import place_of
    from slotwise.systems.llm import LlmTracker

    if review and messages:
        raise SlotwiseError("Review lists stored conversations only. Leave out the file, or --review.")
    model = options.for_a_run(llm, llm_model, llm_timeout, llm_concurrency, llm_cache)
    loaded, written, turns, disputed = load_domain(domain), 0, 0, 0
    schema, actions = loaded.schema, loaded.file.actions if loaded.file else {}
    with ExitStack() as stack:
        opened = None if messages else stack.enter_context(closing(existing_store(domain, store)))
        stored = labelling.stored_dialogues(opened, schema, actions) if opened else []
        dialogues = labelling.dialogues_in(messages) if messages else [it.dialogue for it in stored]
        if not dialogues:
            place = place_of(messages) if messages else "The store"
            raise SlotwiseError(f"{place} has nothing to label. Give a file with a message on each line.")
        for at, dialogue in enumerate(labelling.label(LlmTracker(model, private=True), schema, dialogues)):
            if dialogue.turns:
                typer.echo(json.dumps(as_record(dialogue)))
                written, turns = written + 1, turns + len(dialogue.turns)
            if review and opened and (dispute := labelling.put_first_in_review(opened, stored[at], dialogue)):
                disputed, turn = disputed + 1, dispute.exchange
                shown = {"said": turn.text, "tracker": turn.state, "model": dispute.label}
                lines = (f"  {name:<8}{json.dumps(it, ensure_ascii=False)}" for name, it in shown.items())
                typer.echo("\n".join([f"/#review/{stored[at].conversation}, turn {turn.number}", *lines]), err=True)
    left_out = sum(len(it.turns) for it in dialogues) - turns
    summary = f"Model-labelled dialogues: {written:,}; turns: {turns:,}; left out for unparsable answers: {left_out:,}"
    typer.echo(f"{summary}; put first in Review: {disputed:,}." if review else f"{summary}.", err=True)
