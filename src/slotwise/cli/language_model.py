"""The options that name a language model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slotwise.cli.shared import Ticker
from slotwise.errors import SlotwiseError

if TYPE_CHECKING:
    from slotwise.systems.llm import LanguageModel

CONCURRENCY = 4
_PANEL = "Language model"

Url = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible server, such as http://127.0.0.1:8080/v1. Any key is read from OPENAI_API_KEY.",
        rich_help_panel=_PANEL,
    ),
]
Name = Annotated[str | None, typer.Option(metavar="NAME", help="The model on that server.", rich_help_panel=_PANEL)]
Timeout = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="The longest wait for an answer. By default 5 for a fallback, 30 for a live tracker and 300 otherwise.",
        rich_help_panel=_PANEL,
    ),
]
Concurrency = Annotated[int, typer.Option(min=1, help="Requests at once.", rich_help_panel=_PANEL)]
Cache = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep the answers here, so that a run can resume.", rich_help_panel=_PANEL),
]
Shots = Annotated[int, typer.Option(min=0, help="Show it so many labelled turns from train.", rich_help_panel=_PANEL)]


def is_tracker(model: str | None, *given: object) -> bool:
    """Return whether any of the options was given, in a command that has no fallback."""
    from slotwise.systems.saved import LLM_NAME

    is_asked = any(option is not None for option in given)
    if is_asked and model not in (None, LLM_NAME):
        raise SlotwiseError(f"Here a language model tracks alone. Give '{LLM_NAME}' as the model, in place of {model}.")
    return is_asked


def for_a_run(
    url: str | None, name: str | None, timeout: float | None, concurrency: int, cache: Path | None
) -> "LanguageModel":
    """Return the model for a run over many dialogues, which shows its progress."""
    from slotwise.systems.llm import LanguageModel

    tick = Ticker()
    return LanguageModel(
        url or "",
        name or "",
        timeout=300 if timeout is None else timeout,
        concurrency=concurrency,
        cache=cache,
        progress=lambda count: tick(f"{count:,} turns answered"),
    )
