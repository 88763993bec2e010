"""WOZ 2.0 (Wen et al. 2017; Mrkšić et al. 2017) in English, German and Italian."""

from collections.abc import Iterable, Iterator
from functools import partial
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import SPECIAL_VALUES, filled, parsing, read_json, slot_name, state_from
from slotwise.dialogue import DONTCARE, Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn
from slotwise.language.normalise import spelling_table

SIZES = {"train": 600, "dev": 200, "test": 400}
LANGUAGES = ("en", "de", "it")
FILE_SPLITS = {"train": "train", "dev": "validate", "test": "test"}
MISSPELLINGS = {"center": "centre"}
TASK = "find a restaurant in Cambridge"

_DOMAIN = "restaurant"
_SPELLINGS = spelling_table({**SPECIAL_VALUES, **MISSPELLINGS, "es ist egal": DONTCARE, "non importa": DONTCARE})
_OPEN_SLOTS = ("food", "essen", "cibo")
DESCRIPTIONS = {
    "food": "the kind of food that the restaurant serves",
    "area": "the part of town where the restaurant is",
    "price range": "how cheap or expensive the restaurant is",
    "name": "the name of the restaurant",
    "address": "the street address of the restaurant",
    "phone": "the phone number of the restaurant",
    "postcode": "the postcode of the restaurant",
}
_TRANSLATED_DESCRIPTIONS = {
    "de": {
        "essen": "die Küche, die das Restaurant anbietet",
        "gegend": "der Stadtteil, in dem das Restaurant liegt",
        "preisklasse": "wie billig oder teuer das Restaurant ist",
        "name": "der Name des Restaurants",
        "adresse": "die Anschrift des Restaurants",
        "telefon": "die Telefonnummer des Restaurants",
        "postleitzahl": "die Postleitzahl des Restaurants",
    },
    "it": {
        "cibo": "il tipo di cucina del ristorante",
        "area": "la zona della città in cui si trova il ristorante",
        "prezzo": "quanto è economico o caro il ristorante",
        "nome": "il nome del ristorante",
        "indirizzo": "l'indirizzo del ristorante",
        "telefono": "il numero di telefono del ristorante",
        "codice postale": "il codice postale del ristorante",
    },
}


def is_woz(folder: Traversable) -> bool:
    return any(_split_files(folder, language) for language in LANGUAGES)


def read_woz(folder: Traversable, name: str, language: str | None = None) -> Corpus:
    """Without a language, the first that the folder has."""
    language = language or next(language for language in LANGUAGES if _split_files(folder, language))
    ontology = f"ontology_dstc2_{language}.json"
    beside = folder / ontology
    schema = _read_schema(beside if beside.is_file() else folder / "ontologies" / ontology, language)
    readers = {split: partial(_read_split, file) for split, file in _split_files(folder, language).items()}
    return Corpus(name, schema, readers, _SPELLINGS, SIZES)


def _split_files(folder: Traversable, language: str) -> dict[str, Traversable]:
    in_repository = folder / "data" / "woz"
    home = in_repository if in_repository.is_dir() else folder
    files = {split: home / f"woz_{part}_{language}.json" for split, part in FILE_SPLITS.items()}
    return {split: file for split, file in files.items() if file.is_file()}


def _read_schema(file: Traversable, language: str) -> Schema:
    ontology = read_json(file)
    with parsing(file):
        listed, names = informable_values(ontology, file), filled(ontology["requestable"], file, "`requestable`")
        slots = tuple(ontology_slot(name, listed.get(name, ()), language) for name in names)
    return Schema((Domain(_DOMAIN, slots, TASK),), language)


def informable_values(ontology: Any, file: Traversable) -> dict[str, Any]:
    """The values that an ontology of the Cambridge corpora lists for each slot."""
    slots = filled(ontology["informable"], file, "`informable`")
    return {name: filled(values, file, f"the list for {name!r}") for name, values in slots.items()}


def ontology_slot(label: str, listed: Iterable[str], language: str = "en") -> Slot:
    """One that lists no values can only be asked about."""
    values = tuple(dict.fromkeys(listed))
    return Slot(
        slot_name(label),
        _TRANSLATED_DESCRIPTIONS.get(language, DESCRIPTIONS).get(label, ""),
        values=values,
        closed=bool(values) and label not in _OPEN_SLOTS,
        synonyms={variant: usual for variant, usual in MISSPELLINGS.items() if usual in values},
        informable=bool(values),
        label=label,
    )


def _read_split(file: Traversable) -> Iterator[Dialogue]:
    with parsing(file):
        for record in read_json(file):
            with parsing(file, record["dialogue_idx"]):
                turns = record["dialogue"]
                responses = [turn["system_transcript"] for turn in turns[1:]] + [None]
                yield Dialogue(
                    str(record["dialogue_idx"]), tuple(map(_turn, turns)), tuple(map(_labels, turns, responses))
                )


def _turn(turn: Any) -> Turn:
    # A bare name is a slot that the system asks for; a pair is a value that it wants confirmed.
    acts = tuple(
        DialogueAct("request", _key(act)) if isinstance(act, str) else DialogueAct("confirm", _key(act[0]), act[1])
        for act in turn["system_acts"]
    )
    return Turn(turn["system_transcript"].strip(), turn["transcript"].strip(), system_acts=acts)


def _labels(turn: Any, response: str | None) -> Labels:
    entries = [(entry["act"], slot, value) for entry in turn["belief_state"] for slot, value in entry["slots"]]
    return Labels(
        state=state_from(((_key(slot), value) for act, slot, value in entries if act == "inform"), _SPELLINGS),
        requests=tuple(sorted({_key(value) for act, _, value in entries if act == "request"})),
        response=response,
        domain=_DOMAIN,
    )


def _key(slot: str) -> str:
    return f"{_DOMAIN}.{slot_name(slot)}"
