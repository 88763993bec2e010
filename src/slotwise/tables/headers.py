"""What headers and file names say about their contents."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.units import NO_UNIT, Unit

Vocabulary = Mapping[str, Any]
"""A language's `tables` phrasebook."""

_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z])(?!Fi\b)|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\s_.\-?:]+")
_BRACKETED = re.compile(r"\s*[(\[（]([^()\[\]（）]{1,12})[)\]）]$|[\s_]+([£$€¥₹%])$")


@lru_cache(maxsize=1 << 12)
def words(name: str) -> str:
    """A camelCase or snake_case name in lower-case words."""
    return " ".join(_WORD_BREAK.sub(" ", name).lower().split())


def suggests(header: str, vocabulary: Vocabulary, *roles: str) -> bool:
    """Whether the header is that of a name, an identifier, or another role in the vocabulary's `headers`."""
    # Tables in any language may have English headers.
    books = [vocabulary, load_phrasebook("en", "tables")] if header.isascii() else [vocabulary]
    return any(re.search(book["headers"].get(role, "(?!)"), words(header)) for book in books for role in roles)


def split_unit(header: str, vocabulary: Vocabulary) -> tuple[str, Unit]:
    """A number column's header without its unit, and the unit: "Price (£)", "weight_kg"."""
    found = _BRACKETED.search(header) or re.search(vocabulary["headers"]["unit"], words(header))
    if not found or not found.start():
        return header, NO_UNIT
    name = found[found.lastindex or 0]
    return found.string[: found.start()], Unit.named(vocabulary["currencies"].get(name.lower(), name))


def row_noun(table_name: str, constant_kind: str, vocabulary: Vocabulary) -> str:
    """What one row is called: "used_cars_2024" holds used cars, while "CamRestDB" does not say."""
    parts = [word for word in re.findall(r"[^\W\d]+", words(table_name)) if not re.search(vocabulary["fillers"], word)]
    for pattern, replacement in vocabulary["singulars"] if parts else ():
        if re.search(pattern, parts[-1]):
            return " ".join([*parts[-2:-1], re.sub(pattern, replacement, parts[-1])])
    if constant_kind:
        return constant_kind.lower()
    return parts[0] if len(parts) == 1 and len(parts[0]) > 2 else str(vocabulary["any_row"])
