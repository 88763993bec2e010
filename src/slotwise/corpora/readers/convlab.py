"""ConvLab-3's unified archives (Zhu et al. 2023): `ontology.json` and `dialogues.json`, for many corpora."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers import multiwoz_schema
from slotwise.corpora.readers.release import parsing, read_json, slot_name, state_from
from slotwise.corpora.values import with_labelled_values
from slotwise.dialogue import DONTCARE, Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn, flatten


def is_unified(folder: Traversable) -> bool:
    return (folder / "ontology.json").is_file() and (folder / "dialogues.json").is_file()


def read_unified(folder: Traversable, name: str) -> Corpus:
    ontology, file = folder / "ontology.json", folder / "dialogues.json"
    with parsing(ontology):
        described = read_json(ontology)
        labels_requests = "request" in map(str.lower, described["intents"])
    splits: defaultdict[str, list[Dialogue]] = defaultdict(list)
    with parsing(file):
        records = read_json(file)
        spellings = multiwoz_schema.SPELLINGS if records[0]["dataset"].startswith("multiwoz") else {}
        for record in records:
            with parsing(file, record["dialogue_id"]):
                split = record["data_split"].replace("validation", "dev")
                splits[split].append(_dialogue(record, spellings, labels_requests))
    # Some ontologies put every slot in their state, even a phone number that can only be asked for.
    states = (labels.state for dialogues in splits.values() for dialogue in dialogues for labels in dialogue.labels)
    informable = {key for state in states for key in flatten(state or {})}
    with parsing(ontology):
        schema = _schema(described["domains"], informable)
    readers = {split: dialogues.copy for split, dialogues in splits.items()}
    return Corpus(name, with_labelled_values(schema, splits.get("train", ())), readers, spellings)


def _schema(domains: Any, informable: Collection[str]) -> Schema:
    def read_slot(domain: str, name: str, slot: Any) -> Slot:
        values = tuple(value for value in slot.get("possible_values", ()) if value != DONTCARE)
        return Slot(
            slot_name(name),
            slot["description"],
            values=values,
            closed=slot["is_categorical"] and bool(values),
            informable=_key(domain, name) in informable,
            label=name.replace("_", " "),
        )

    return Schema(
        tuple(
            Domain(name, tuple(read_slot(name, *entry) for entry in domain["slots"].items()), domain["description"])
            for name, domain in domains.items()
            if domain["slots"]
        )
    )


def _dialogue(record: Any, spellings: Mapping[str, str], labels_requests: bool) -> Dialogue:
    turns: list[Turn] = []
    labels: list[Labels] = []
    system = ""
    for turn in record["turns"]:
        if turn["speaker"] == "user":
            turns.append(Turn(system, turn["utterance"]))
            labels.append(_labels(turn, spellings, labels_requests))
            system = ""
        else:
            system = f"{system} {turn['utterance']}".strip()
            acts = _response_acts(turn)
            labels[-1:] = [replace(last, response=system, response_acts=acts) for last in labels[-1:]]
    return Dialogue(record["dialogue_id"], tuple(turns), tuple(labels))


def _labels(turn: Any, spellings: Mapping[str, str], labels_requests: bool) -> Labels:
    acts = [act for kind in turn.get("dialogue_acts", {}).values() for act in kind if act["slot"]]
    values = [
        (_key(domain, slot), value) for domain, slots in turn.get("state", {}).items() for slot, value in slots.items()
    ]
    requests = {_key(act["domain"], act["slot"]) for act in acts if act["intent"].lower() == "request"}
    return Labels(
        state=state_from(values, spellings) if "state" in turn else None,
        requests=tuple(sorted(requests)) if labels_requests else None,
        spans={_key(act["domain"], act["slot"]): (act["start"], act["end"]) for act in acts if "start" in act} or None,
    )


def _response_acts(turn: Any) -> tuple[DialogueAct, ...] | None:
    def subject(domain: str, slot: str) -> str:
        return "" if domain in ("", "general") else _key(domain, slot) if slot else domain

    acts = (
        DialogueAct(act["intent"].lower(), subject(act["domain"], act["slot"]))
        for kind in turn.get("dialogue_acts", {}).values()
        for act in kind
    )
    return tuple(dict.fromkeys(acts)) or None


def _key(domain: str, slot: str) -> str:
    return f"{domain}.{slot_name(slot)}"
