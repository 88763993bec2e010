"""CamRest676 (Wen et al. 2017), with its table, cut 3:1:1 in file order as Sequicity cuts it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers import woz
from slotwise.corpora.readers.release import SPECIAL_VALUES, check_table, parsing, read_json, slot_name, state_from
from slotwise.dialogue import Dialogue, Domain, Labels, Row, Schema, Slot, Turn
from slotwise.language.normalise import spelling_table

SIZES = {"train": 405, "dev": 135, "test": 136}

_DIALOGUES = "CamRest676.json"
_DOMAIN = "restaurant"
_RESTAURANTS = 110
_SPELLINGS = spelling_table({**SPECIAL_VALUES, **woz.MISSPELLINGS})


def is_camrest(folder: Traversable) -> bool:
    return (folder / _DIALOGUES).is_file()


def read_camrest(folder: Traversable, name: str) -> Corpus:
    with parsing(file := folder / "CamRestOTGY.json"):
        slots = tuple(map(partial(_slot, woz.informable_values(read_json(file), file)), woz.DESCRIPTIONS))
    with parsing(file := folder / "CamRestDB.json"):
        rows: list[Row] = [{slot.name: row.get(slot.name) for slot in slots} for row in read_json(file)]
    with parsing(file := folder / _DIALOGUES):
        records = read_json(file)
        dev, test = len(records) * 3 // 5, len(records) * 4 // 5
        parts = {"train": records[:dev], "dev": records[dev:test], "test": records[test:]}
    if len(records) == sum(SIZES.values()):
        check_table(folder / "CamRestDB.json", rows, "name", _RESTAURANTS)
    readers = {split: partial(_read_split, file, part) for split, part in parts.items()}
    schema = Schema((Domain(_DOMAIN, slots, woz.TASK),))
    return Corpus(name, schema, readers, _SPELLINGS, SIZES, tables={_DOMAIN: rows})


def _slot(ontology: Any, label: str) -> Slot:
    return replace(woz.ontology_slot(label, ontology.get(slot_name(label), ())), names_row=label == "name")


def _read_split(file: Traversable, records: list[Any]) -> Iterator[Dialogue]:
    with parsing(file):
        for record in records:
            with parsing(file, record["dialogue_id"]):
                labels = tuple(map(_labels, record["dial"]))
                systems = ["", *(each.response or "" for each in labels)]
                users = [turn["usr"]["transcript"].strip() for turn in record["dial"]]
                yield Dialogue(str(record["dialogue_id"]), tuple(map(Turn, systems, users)), labels)


def _labels(turn: Any) -> Labels:
    # Not by the act, which is wrong in four turns: a request is ["slot", NAME].
    pairs = [pair for entry in turn["usr"]["slu"] for pair in entry["slots"]]
    return Labels(
        state=state_from(((f"{_DOMAIN}.{slot}", value) for slot, value in pairs if slot != "slot"), _SPELLINGS),
        requests=tuple(sorted({f"{_DOMAIN}.{value}" for slot, value in pairs if slot == "slot"})),
        response=turn["sys"]["sent"].strip(),
        domain=_DOMAIN,
    )
