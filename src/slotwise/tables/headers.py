"""What headers and file names say about their contents."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from slotwise.language.phrasebook import load_phrasebook
from slotwise.language.words import simplified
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
    texts = words(header), simplified(label_in_own_words(header, vocabulary))
    return any(re.search(book["headers"].get(role, "(?!)"), it) for book in books for role in roles for it in texts)


def label_in_own_words(header: str, vocabulary: Vocabulary) -> str:
    """Return an English header in the table's language, if its `english_headers` have every word, or else as it is."""
    known, label = vocabulary.get("english_headers", {}), words(header)
    if not known or label in known:
        return str(known.get(label, label))
    parts = words(re.sub(vocabulary["header_wrappers"], "", label)).split()
    if len(parts) == 1 and parts[0] not in known:  # Two words may be run together, as in "maxprice".
        halves = ([parts[0][:cut], parts[0][cut:]] for cut in range(3, len(parts[0])))
        parts = next((it for it in halves if known.keys() >= set(it)), parts)
    return "".join(known[it] for it in parts) if parts and known.keys() >= set(parts) else label


def split_unit(header: str, vocabulary: Vocabulary) -> tuple[str, Unit]:
    """A number column's header without its unit, and the unit: "Price (£)", "weight_kg"."""
    found = _BRACKETED.search(header) or re.search(vocabulary["headers"]["unit"], words(header))
    if not found or not found.start():
        return header, NO_UNIT
    name = found[found.lastindex or 0]
    return found.string[: found.start()], Unit.named(vocabulary["currencies"].get(name.lower(), name))


def unit_within(header: str, vocabulary: Vocabulary) -> tuple[str, Unit]:
    """The same for a unit that stands anywhere among its words: "km_driven" is a distance driven, in km."""
    parts = words(header).replace("sq ft", "sqft").split()
    rest = " ".join(parts[:-1]).removesuffix(" in")
    if rest and parts[-1] in vocabulary["last_units"] and suggests(rest, vocabulary, "measure"):
        return rest, Unit.named(vocabulary["last_units"][parts[-1]])
    for at, word in enumerate(parts):
        # "Km per litre" is no distance, and "miles" alone says its own unit.
        if word in vocabulary["units"] and len(parts) > 1 and "per" not in parts:
            unit, measure = vocabulary["units"][word]
            before, after = parts[: at - (at > 1 and parts[at - 1] == "in")], parts[at + 1 :]
            rest = " ".join([*before, *after])
            is_said = not measure or suggests(rest, vocabulary, "measure")
            return rest if is_said else " ".join([*before, measure, *after]), Unit.named(unit)
    return header, NO_UNIT


def plain_label(text: str, vocabulary: Vocabulary, noun: str = "") -> str:
    """A header as a person would say it: "No_of_Votes" is "votes", and "avg_temp" is "average temperature"."""
    in_full = dict(vocabulary["abbreviations"])
    for some in vocabulary.get("abbreviations_for", ()):
        in_full |= some["words"] if re.search(some["nouns"], noun) else {}
    label = " ".join(in_full.get(word, word) for word in label_in_own_words(text, vocabulary).split())
    for old, new in vocabulary["rewordings"]:
        label = re.sub(old, new, label)
    return label


def plural(label: str) -> str:
    """The plural of an English label."""
    rules = load_phrasebook("en", "replies")["inflections"]["plural"] if re.search("[a-rt-z]$", label) else ()
    return next((re.sub(old, new, label, count=1) for old, new in rules if re.search(old, label)), label)
