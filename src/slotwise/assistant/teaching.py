"""Adding a synonym or an FAQ entry to a domain file, with the rest of the file left as its owner wrote it."""

import os
import shutil
import threading
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

import slotwise.domains
from slotwise.dialogue import Schema
from slotwise.domains.load import locate
from slotwise.errors import SlotwiseError, unknown
from slotwise.files import atomically, read_text, read_toml
from slotwise.tables.cells import fold, tidy

_writing = threading.Lock()


class Entry(NamedTuple):
    """An item for a list of the domain file."""

    keys: tuple[str, ...]
    """Those that lead to the list."""
    item: str | dict[str, str]
    inferred: tuple[str, ...] = ()
    """What stands in for the list while the file has none."""


def synonym(schema: Schema, words: str, table: str, column: str | None, value: str | None) -> Entry:
    """Return the entry by which `words` mean a column's value or, with no column, any row of the table."""
    if table not in (tables := [it.name for it in schema.domains]):
        raise unknown("table", table, tables)
    domain, words = schema.domain(table), tidy(words)
    if not words:
        raise SlotwiseError("The synonym is blank. Give it words.")
    if column is None:
        return Entry(("tables", table, "synonyms"), words, domain.synonyms)
    slots = {it.name: it for it in domain.slots if it.informable and it.type == "string"}
    if column not in slots:
        raise unknown("text column", column, slots, table)
    values = {fold(str(it)): str(it) for it in slots[column].values}
    if (meant := values.get(fold(value or ""))) is None:
        raise SlotwiseError(f"{table}.{column} has no value {value!r}. Choose one that its cells hold.")
    taken = {fold(wording): it for wording, it in slots[column].synonyms.items()} | values
    if taken.get(fold(words), meant) != meant:
        raise SlotwiseError(f"{words!r} already means {taken[fold(words)]!r} in {table}.{column}. Choose other words.")
    return Entry(("tables", table, "columns", column, "synonyms", meant), words)


def faq_entry(question: str, answer: str) -> Entry:
    """Return the entry by which the question gets the answer."""
    if not (tidy(question) and tidy(answer)):
        raise SlotwiseError("The question or its answer is blank. Give it words.")
    return Entry(("faq",), {"question": tidy(question), "answer": tidy(answer)})


def own_domain_file(domain: str | None) -> Path | None:
    """Return the domain's file, unless it is a bare table or comes with slotwise."""
    path = locate(domain).resolve() if domain else Path()
    is_built_in = path.is_relative_to(Path(slotwise.domains.__file__).resolve().parent)
    return path if path.suffix.lower() == ".toml" and not is_built_in else None


def lines_for(entry: Entry, path: Path | None) -> str:
    """Return the entry as TOML. A list of synonyms is given whole, with those that the file has."""
    if isinstance(entry.item, dict):
        return tomlkit.dumps({"faq": [entry.item]})
    items = _items_with(entry, read_toml(path) if path else {})
    header, key = (tomlkit.key(it).as_string() for it in (entry.keys[:2], entry.keys[2:]))
    return f"[{header}]\n{key} = {tomlkit.item(items).as_string()}\n"


def add_entry(entry: Entry, path: Path | None) -> None:
    """Write the entry into the file, which a running assistant then reads again. Adding it twice is adding it once."""
    if path is None:
        raise SlotwiseError(
            "There is no domain file of yours to add it to. Make one with `slotwise init`, and serve it."
        )
    with _writing:
        settings = read_toml(path)
        items, wanted = _items_with(entry, settings), deepcopy(settings)
        reduce(lambda table, key: table.setdefault(key, {}), entry.keys[:-1], wanted)[entry.keys[-1]] = items
        if wanted == settings:
            return None
        text = read_text(path)
        for edited in _edits(text.replace("\r\n", "\n"), entry, wanted):
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(edited) == wanted:
                    return _replace(path, edited.replace("\n", "\r\n") if "\r\n" in text else edited)
        raise SlotwiseError(f"{path} is laid out in a way that leaves no sure place for it. Add the lines by hand.")


def _items_with(entry: Entry, settings: dict[str, Any]) -> list[Any]:
    held = reduce(lambda table, key: table.get(key, {}), entry.keys, settings) or entry.inferred
    items = [held] if isinstance(held, str) else list(held)
    return items if entry.item in items else [*items, entry.item]


def _edits(text: str, entry: Entry, wanted: dict[str, Any]) -> Iterator[str]:
    """TOML can write a table in three ways, and each takes a new key differently. The caller checks each attempt."""
    if isinstance(entry.item, dict):
        yield f"{text.rstrip()}\n\n{lines_for(entry, None)}"
    for depth in reversed(range(len(entry.keys))):
        document = tomlkit.parse(text)
        with suppress(KeyError, ValueError, TOMLKitError):
            table: Any = reduce(getitem, entry.keys[:depth], document)
            if isinstance(held := table.get(entry.keys[depth]), list):
                held.append(entry.item)
            elif isinstance(held, InlineTable):
                table[entry.keys[depth]] = _inline(reduce(getitem, entry.keys[: depth + 1], wanted))
            else:
                table[tomlkit.key(entry.keys[depth:])] = reduce(getitem, entry.keys, wanted)
            yield tomlkit.dumps(document)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(it) for key, it in value.items()})
    return table


def _replace(path: Path, text: str) -> None:
    try:
        if not os.access(path, os.W_OK):  # Replacing it would not ask.
            raise PermissionError(0, "The server may not write it")
        with atomically(path) as scratch:
            scratch.touch(mode=0o600)  # It may hold a webhook's secret.
            scratch.write_text(text, encoding="utf-8", newline="")
            shutil.copymode(path, scratch)
    except OSError as error:
        raise SlotwiseError(f"{path}: {error.strerror}. Add the lines by hand.") from error
