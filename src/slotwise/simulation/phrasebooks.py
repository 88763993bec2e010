"""The packaged phrasebooks of a language, extended by a user's files."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from slotwise.errors import SlotwiseError, invalid, unknown
from slotwise.files import read_toml
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.simulation.phrases import FIELD, rules_of
from slotwise.simulation.specs import TableWording
from slotwise.tables.settings import Settings

_Templates = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class _Extension(Settings):
    say: Annotated[
        dict[str, _Templates], BeforeValidator(lambda it: dict(rules_of(it)) if isinstance(it, dict) else it)
    ] = Field(default_factory=dict)
    tables: dict[str, TableWording] = Field(default_factory=dict)


def read_phrasebooks(language: str, files: Iterable[str | Path] = (), *, spoken: bool = False) -> dict[str, Any]:
    """Return a language's phrasebook, extended by `files`. Unless `spoken`, it has the wording of typed talk too."""
    book = load_phrasebook(language, "user")
    rules = dict(rules_of(book["say"] | load_phrasebook(language, "operator")["say"]))
    if not spoken and language in languages_with("typed"):
        more = rules_of(load_phrasebook(language, "typed")["say"])
        rules |= {name: [*rules.get(name, ()), *templates] for name, templates in more}
    return extended(book | {"say": rules}, files)


def extended(book: dict[str, Any], files: Iterable[str | Path]) -> dict[str, Any]:
    """Return the book with each file's templates added to their rules. A table's wording replaces an earlier one."""
    rules = dict(rules_of(book["say"]))
    fields = set(_names(template for templates in rules.values() for template in templates))
    tables: dict[str, TableWording] = {}
    for path in (Path(file).expanduser() for file in files):
        try:
            extension = _Extension.model_validate(read_toml(path))
        except ValidationError as error:
            raise invalid(path, error) from error
        _check(extension, rules, fields, path)
        rules |= {name: [*rules.get(name, ()), *templates] for name, templates in extension.say.items()}
        tables |= extension.tables
    return book | {"say": rules, "tables": tables}


def _check(extension: _Extension, rules: Mapping[str, list[str]], fields: set[str], path: Path) -> None:
    wordings = {f"say.{name}": templates for name, templates in extension.say.items()}
    for name, table in extension.tables.items():
        texts = [table.nouns, table.needs, *(it for column in table.columns.values() for _, it in column)]
        wordings[f"tables.{name}"] = [text for text in texts if isinstance(text, str)]
    for place, templates in wordings.items():
        for template in templates:
            depths = [0, *accumulate((letter == "(") - (letter == ")") for letter in template)]
            if min(depths) < 0 or depths[-1]:
                raise SlotwiseError(f"{path}: {place}: the brackets of {template!r} do not pair up. Mend them.")
            for name in set(_names([template])) - fields - rules.keys() - extension.say.keys():
                raise SlotwiseError(f"{path}: {place}: {{{name}}} is neither a field nor a rule. Mend it, or add it.")
    called = set(_names(template for templates in wordings.values() for template in templates))
    for name, templates in extension.say.items():
        if name not in rules and name not in called:
            raise unknown("rule", name, rules, f"{path}: say")
        if not all(map(str.strip, templates or [""])):
            raise SlotwiseError(f"{path}: say.{name} has an empty template. Write one, or remove it.")
    calls = {
        name: set(_names([*rules.get(name, ()), *extension.say.get(name, ())])) for name in {*rules, *extension.say}
    }
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        raise SlotwiseError(f"{path}: the rule {error.args[1][0]} calls itself. Break the circle.") from error


def _names(templates: Iterable[str]) -> Iterator[str]:
    return (name for template in templates for name in FIELD.findall(template))
