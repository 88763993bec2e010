"""A schema for a user's own corpus: its slots from its labels, and its language from its words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import chardet

from slotwise.corpora.values import count_values, distinct
from slotwise.dialogue import Dialogue, Domain, Scalar, Schema, Slot, SlotType, flatten
from slotwise.language.normalise import normalise

_MOST_CLOSED_VALUES = 12
_FEWEST_DIALOGUES_FOR_A_CLOSED_VALUE = 3
_PATTERNS: dict[SlotType, re.Pattern[str]] = {
    "time": re.compile(r"([01]?\d|2[0-4]):[0-5]\d"),
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
}


def infer_schema(train: Sequence[Dialogue], held_out: Sequence[Dialogue] = ()) -> Schema:
    """Slots and their types come from every dialogue, but values from `train` alone."""
    labels = [labels for dialogue in (*train, *held_out) for labels in dialogue.labels]
    informed = {key for turn in labels for key in flatten(turn.state or {})}
    requested = {key for turn in labels for key in turn.requests or ()}
    known, unseen = count_values(train), count_values(held_out)
    slots: defaultdict[str, list[Slot]] = defaultdict(list)
    for key in sorted(informed | requested):
        domain, _, name = key.partition(".")
        kind = _type_of([*known[key], *unseen[key]])
        slots[domain].append(_slot(name, kind, known[key]) if key in informed else Slot(name, informable=False))
    language = infer_language(train or held_out)
    return Schema(tuple(Domain(name, tuple(members)) for name, members in slots.items()), language)


def _type_of(values: Collection[Scalar]) -> SlotType:
    kinds = {type(value) for value in values}
    if kinds == {bool}:
        return "boolean"
    if kinds and kinds <= {int, float}:
        return "number"
    for kind, pattern in _PATTERNS.items():
        if kinds and all(pattern.fullmatch(str(value)) for value in values):
            return kind
    return "string"


def _slot(name: str, kind: SlotType, counts: Counter[Scalar]) -> Slot:
    if kind == "boolean":
        return Slot(name, type=kind, values=(True, False), closed=True)
    if kind != "string":
        return Slot(name, type=kind)
    # Where some values are rare, others are likely to be unseen, so the slot stays open.
    forms = Counter(normalise(value) for value in counts.elements())
    closed = 1 < len(forms) <= _MOST_CLOSED_VALUES and min(forms.values()) >= _FEWEST_DIALOGUES_FOR_A_CLOSED_VALUE
    return Slot(name, values=distinct(counts), closed=closed)


_SAMPLE_TURNS = 2000
# Enough letters of another script to need an encoder that knows it.
_FOREIGN_SHARE = 0.2
# Common words that tell the languages of the Latin script apart. Guessing by letters takes "café" for French.
_COMMON_WORDS = {
    "en": "the i is and for to what of you it with please want in a",
    "de": "ich ein eine und der das ist nicht bitte mit für danke",
    "es": "el los una que por para quiero busco gracias es y del",
    "fr": "le les je une est et pour vous avec merci des dans",
    "it": "il che di per sono vorrei grazie della è cerco mi nel",
    "nl": "ik een het van voor niet wat graag naar zoek met dank",
    "pt": "um uma não eu quero obrigado obrigada você com em é qual",
}
_LEAST_COMMON_SHARE = 0.08


def infer_language(dialogues: Iterable[Dialogue]) -> str:
    """From what the users say. A language of the Latin script that is not listed above is taken for English."""
    text = " ".join(islice((turn.user for dialogue in dialogues for turn in dialogue.turns), _SAMPLE_TURNS))
    letters = Counter(filter(str.isalpha, unicodedata.normalize("NFKC", text)))
    scripts: Counter[str] = Counter()
    for letter, times in letters.items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += times
    foreign = scripts.total() - scripts["LATIN"]
    if foreign > _FOREIGN_SHARE * scripts.total():
        if scripts["CJK"] > 0.9 * foreign:
            return "zh"
        return chardet.detect(re.sub("[A-Za-z]", "", text).encode(errors="ignore"))["language"] or "und"
    words = Counter(re.findall(r"[^\W\d]+", text.lower()))
    counts = {language: sum(words[word] for word in common.split()) for language, common in _COMMON_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > _LEAST_COMMON_SHARE * words.total() else "en"
