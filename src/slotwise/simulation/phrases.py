"""Templates with choices and fields, and the phrasebook of rules that they call."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from random import Random
from typing import Any

from slotwise.errors import SlotwiseError
from slotwise.simulation.specs import ColumnSpec, TableWording

# A function is called only if its field is used. A template that uses a field which is None is passed over.
Field = str | Callable[[], str] | None

_CHOICE = re.compile(r"\(([^()]*)\)")
FIELD = re.compile(r"\{(\w+)\}")


class Phrasebook:
    """A loaded phrasebook, with the templates of `[say.time]` under `time.RULE`."""

    def __init__(self, book: Mapping[str, Any]) -> None:
        self.rules = {name: [(it, FIELD.findall(it)) for it in templates] for name, templates in rules_of(book["say"])}
        self.tables: Mapping[str, TableWording] = book.get("tables", {})
        self.words: Mapping[str, list[str]] = book.get("words", {})
        self.layout: Mapping[str, str] = book.get("layout", {})
        self.columns = [ColumnSpec.model_validate(it) for it in book.get("common_columns", {}).values()]
        """Wording that columns borrow by their names. English has its own among the made-up tables' specs."""
        self.patterns = {name: re.compile(pattern) for name, pattern in book.get("patterns", {}).items()}
        self.rewrites: Mapping[str, list[tuple[re.Pattern[str], str]]] = {
            name: [(re.compile(old), new) for old, new in pairs] for name, pairs in book.get("rewrites", {}).items()
        }
        self.repairs = [(re.compile(old), new) for old, new in book.get("repairs", {}).items()]
        self.usable = cache(self._usable)

    def _usable(self, rule: str, absent: tuple[str, ...]) -> list[str]:
        return [template for template, names in self.rules[rule] if set(absent).isdisjoint(names)]


class Phraser:
    """Draws wordings from a phrasebook, and notes in `used` which rules it called."""

    def __init__(self, book: Phrasebook, rng: Random) -> None:
        self.book, self.rng = book, rng
        self.used: set[str] = set()

    def happens(self, probability: float) -> bool:
        return self.rng.random() < probability

    def say(self, rule: str, /, **fields: Field) -> str:
        self.used.add(rule)
        absent = tuple(name for name, field in fields.items() if field is None)
        return self.fill(self.rng.choice(self.book.usable(rule, absent)), **fields)

    def fill(self, template: str, /, **fields: Field) -> str:
        """Choices are made before fields go in, so a cell's own brackets and braces stay as they are."""

        def text_of(match: re.Match[str]) -> str:
            field = fields.get(match[1])
            if field is None and match[1] not in self.book.rules:
                raise SlotwiseError(
                    f"The phrasebook's template {template!r} has {match[0]}, which is no rule, and no field there. "
                    f"Its fields are: {', '.join(sorted(name for name in fields if fields[name] is not None))}."
                )
            if field is None:
                return self.say(match[1], **fields)
            return field if isinstance(field, str) else field()

        text = self.choose(template)
        return FIELD.sub(text_of, text) if "{" in text else text

    def choose(self, template: str) -> str:
        text, made = template, 1
        while made and "(" in text:
            text, made = _CHOICE.subn(lambda match: self.rng.choice(match[1].split("|")), text)
        return self.rng.choice(text.split("|")) if "|" in text else text

    def rewrite(self, name: str, text: str) -> str:
        for pattern, replacement in self.book.rewrites[name]:
            if pattern.search(text):
                return pattern.sub(self.choose(replacement), text, count=1)
        return text

    def repair(self, text: str) -> str:
        for pattern, replacement in self.book.repairs:
            text = pattern.sub(replacement, text)
        return text


def literal(text: str) -> str:
    """A template that says `text`, without the characters that templates reserve."""
    return re.sub(r"[(){}|]", "", text)


def rules_of(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from rules_of(entry, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", entry
