"""DSTC2 (Henderson, Thomson and Williams 2014): telephone calls, with the live recogniser's and parser's output.

A turn's `user` is the best recognition hypothesis. The transcript is a label, so that no tracker is tested on it.
"""

import math
from collections.abc import Iterator
from functools import partial
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import SPLITS, Corpus
from slotwise.corpora.readers.release import filled, parsing, read_bytes, read_json
from slotwise.corpora.readers.woz import DESCRIPTIONS, TASK, informable_values
from slotwise.dialogue import Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn, nest
from slotwise.errors import SlotwiseError

SIZES = {"train": 1612, "dev": 506, "test": 1117}
DOMAIN = "restaurant"

_ONTOLOGY = "ontology_dstc2.json"
_SPOKEN_NAMES = {"addr": "address", "pricerange": "price range", "signature": "signature dish"}
_CLOSED = ("area", "pricerange")


def is_dstc2(folder: Traversable) -> bool:
    return bool(_homes(folder))


def read_dstc2(folder: Traversable, name: str) -> Corpus:
    homes = _homes(folder)
    ontologies = [file for home in homes.values() if (file := _config(home, _ONTOLOGY)).is_file()]
    if not ontologies:
        raise SlotwiseError(f"{folder} has no scripts/config/{_ONTOLOGY}. Unpack dstc2_traindev.tar.gz there too.")
    readers = {split: partial(_read_split, home, split) for split, home in homes.items()}
    return Corpus(name, _read_schema(ontologies[0]), readers, release_sizes=SIZES)


def _homes(folder: Traversable) -> dict[str, Traversable]:
    """Where each split is. The two archives may be unpacked into one folder, or each into its own."""
    places = [folder / "dstc2_traindev", folder / "dstc2_test", folder]
    return {split: home for split in SPLITS for home in places if _config(home, f"dstc2_{split}.flist").is_file()}


def _config(home: Traversable, name: str) -> Traversable:
    return home / "scripts" / "config" / name


def _read_schema(file: Traversable) -> Schema:
    ontology = read_json(file)
    with parsing(file):
        listed = informable_values(ontology, file)
        slots = tuple(
            Slot(
                name,
                DESCRIPTIONS.get(_SPOKEN_NAMES.get(name, name), ""),
                values=tuple(listed.get(name, ())),
                closed=name in _CLOSED,
                informable=name in listed,
                names_row=name == "name",
                label=_SPOKEN_NAMES.get(name, ""),
            )
            for name in filled(ontology["requestable"], file, "`requestable`")
        )
    return Schema((Domain(DOMAIN, slots, TASK),))


def _read_split(home: Traversable, split: str) -> Iterator[Dialogue]:
    for call in read_bytes(_config(home, f"dstc2_{split}.flist")).decode("utf-8-sig", "replace").split():
        log_file, label_file = home / "data" / call / "log.json", home / "data" / call / "label.json"
        with parsing(log_file):
            log = read_json(log_file)
            id_, turns = log["session-id"], tuple(map(_turn, log["turns"]))
        with parsing(label_file):
            responses = [*(turn.system for turn in turns[1:]), None]
            labels = tuple(_labels(*pair) for pair in zip(read_json(label_file)["turns"], responses, strict=True))
        yield Dialogue(id_, turns, labels)


def _turn(turn: Any) -> Turn:
    heard = turn["input"]["live"]
    asr = tuple((each["asr-hyp"], min(1.0, math.exp(each["score"]))) for each in heard["asr-hyps"])
    return Turn(
        system=turn["output"]["transcript"].strip(),
        user=asr[0][0] if asr else "",
        asr=asr,
        slu=tuple((_acts(each["slu-hyp"]), min(1.0, each["score"])) for each in heard["slu-hyps"]),
        system_acts=_acts(turn["output"].get("dialog-acts", ())),
    )


def _acts(acts: Any) -> tuple[DialogueAct, ...]:
    return tuple(_act(act["act"], *pair) for act in acts for pair in act["slots"] or [("this", "")])


def _act(act: str, slot: str, value: object) -> DialogueAct:
    """The release writes a request as `slot=phone`, and "whichever slot you asked about" as `this`."""
    if slot == "slot":
        return DialogueAct(act, f"{DOMAIN}.{value}")
    return DialogueAct(act, "" if slot == "this" else f"{DOMAIN}.{slot}", str(value))


def _labels(turn: Any, response: str | None) -> Labels:
    return Labels(
        state=nest({f"{DOMAIN}.{slot}": value for slot, value in turn["goal-labels"].items()}),
        requests=tuple(sorted(f"{DOMAIN}.{slot}" for slot in turn["requested-slots"])),
        response=response,
        domain=DOMAIN,
        transcript=turn["transcription"],
        method=turn["method-label"],
    )
