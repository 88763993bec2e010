"""`slotwise chat`"""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from slotwise.cli import language_model
from slotwise.cli.shared import DomainArgument, ModelOption, NowOption, StoreOption, TimezoneOption
from slotwise.errors import SlotwiseError
from slotwise.resources import age_objects, collector_paused

_RESET = "/reset"
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")


def chat(
    domain: DomainArgument = None,
    model: ModelOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each message.")] = False,
    now: NowOption = None,
    timezone: TimezoneOption = None,
    store: StoreOption = None,
    llm: language_model.Url = None,
    llm_model: language_model.Name = None,
    llm_timeout: language_model.Timeout = None,
) -> None:
    """Talk to the assistant, in a terminal or through a pipe. The line /reset starts a new conversation."""
    with collector_paused():
        from slotwise.assistant import MAX_MESSAGE_LENGTH, Assistant
        from slotwise.tables.cells import tidy

        assistant = Assistant(
            domain,
            model,
            now=now,
            timezone=timezone,
            store=store,
            llm=llm,
            llm_model=llm_model,
            llm_timeout=llm_timeout,
        )
        age_objects()
    assistant.notify()
    conversation = assistant.conversation()
    prompting = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if prompting:
        typer.echo(f"{tidy(assistant.greeting)}\nType {_RESET} to start again. Ctrl-C quits.")

    for line in _typed_lines() if prompting else _piped_lines(MAX_MESSAGE_LENGTH):
        if tidy(line).lower() == _RESET:
            conversation = assistant.conversation()
            if prompting:
                typer.echo(tidy(assistant.greeting))
            continue
        try:
            if _NOT_UTF8.search(line):
                raise SlotwiseError("The message is not UTF-8 text. Save or send it as UTF-8.")
            with collector_paused():  # The first turn indexes the table.
                result = conversation.say(line).to_dict()
        except SlotwiseError as error:
            result = conversation.standing(str(error)).to_dict() | {"error": str(error)}
        if as_json:
            typer.echo(json.dumps(result))
        else:
            typer.echo(tidy(result["reply"]), err="error" in result)
    if assistant.fallback:
        typer.echo(f"Turns sent to the language model: {assistant.fallback.share_sent:.0%}", err=True)


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
        import readline  # noqa: F401
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ")
    typer.echo()


def _piped_lines(limit: int) -> Iterator[str]:
    """Lines as they arrive. Of one that is too long, only enough is kept to show that."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)
    while line := sys.stdin.readline(limit + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = sys.stdin.readline(2**16)
        yield line.removesuffix("\n")
