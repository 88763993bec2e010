"""Phrasebooks: the wording of one language, kept as TOML under `data/LANGUAGE/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from slotwise.errors import unknown

_DATA = Path(__file__).with_name("data")


@cache
def languages_with(name: str) -> dict[str, Path]:
    return {path.parent.name: path for path in _DATA.glob(f"*/{name}.toml")}


@cache
def load_phrasebook(language: str, name: str) -> dict[str, Any]:
    """The phrasebook `name` of a language. Every caller gets the same object, so do not change it."""
    books = languages_with(name)
    if language not in books:
        raise unknown("language", language, books, f"the {name} phrasebook")
    return tomllib.loads(books[language].read_text(encoding="utf-8"))
