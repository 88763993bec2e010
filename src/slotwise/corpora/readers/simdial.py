"""The files that SimDial (Zhao and Eskenazi 2018) writes: one for each domain, such as `movie-MixSpec-500.json`.

Files under `train` give their last tenth to dev, and those under `test` are the test split. Any other file is cut
8:1:1.
"""

import json
import re
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import SPLITS, Corpus
from slotwise.corpora.queries import write_query, write_result
from slotwise.corpora.readers.release import parsing, read_json
from slotwise.dialogue import DONTCARE, Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn, Value

FILE_NAME = re.compile(r".+-\w*Spec-\d+\.json")

_CALL = re.compile(r'\{"(QUERY|RET)".*\}')
_ROW = "default"  # SimDial's name for the row itself.


def is_simdial(folder: Traversable) -> bool:
    return any(_files(folder))


def read_simdial(path: Traversable, name: str) -> Corpus:
    """`path` is a folder, or one file."""
    domains: dict[str, Domain] = {}
    splits: dict[str, list[Dialogue]] = {split: [] for split in SPLITS}
    for part, file in [("", path)] if path.is_file() else _files(path):
        with parsing(file):
            record = read_json(file)
            domain = domains.setdefault(record["meta"]["name"], _domain(record["meta"]))
            dialogues = []
            for number, utterances in enumerate(record["dialogs"]):
                with parsing(file, number):
                    dialogues.append(_dialogue(f"{file.name.removesuffix('.json')}-{number}", utterances, domain))
        size, tenth = len(dialogues), max(1, len(dialogues) // 10)
        dev, test = {"train": (size - tenth, size), "test": (0, 0), "": (size - 2 * tenth, size - tenth)}[part]
        for split, share in zip(SPLITS, (dialogues[:dev], dialogues[dev:test], dialogues[test:]), strict=True):
            splits[split] += share
    return Corpus(name, Schema(tuple(domains.values())), {split: it.copy for split, it in splits.items() if it})


def _files(folder: Traversable) -> Iterator[tuple[str, Traversable]]:
    for part, home in {"": folder, "train": folder / "train", "test": folder / "test"}.items():
        if home.is_dir():
            files = sorted(home.iterdir(), key=lambda file: file.name)
            yield from ((part, file) for file in files if FILE_NAME.fullmatch(file.name))


def _domain(meta: Any) -> Domain:
    def slots(kind: str, is_given: bool) -> Iterator[Slot]:
        for name, description, values in meta[kind]:
            yield Slot(name, description.strip(), values=tuple(values), informable=is_given, requestable=not is_given)

    rows = Slot(_ROW, "the row's number", values=tuple(map(str, range(meta["db_size"]))), informable=False)
    return Domain(meta["name"], (*slots("usr_slots", True), *slots("sys_slots", False), rows))


def _dialogue(id_: str, utterances: list[Any], domain: Domain) -> Dialogue:
    """The state is as the system heard it, recognition errors included: the files do not hold the user's goal."""
    slots = {f"#{slot.name}": slot for slot in domain.slots}
    turns, labels = [], []
    constraints: dict[str, Value] = {}
    for at, said in enumerate(utterances):
        if said["speaker"] != "USR":
            continue
        requests = []
        for action in said["actions"]:
            if action["act"] in ("inform", "disconfirm", "request", "yn_question"):
                name, number = action["parameters"][0]
                slot = slots[name]
                if action["act"] == "inform":
                    constraints = constraints | {slot.name: DONTCARE if number is None else slot.values[number]}
                elif action["act"] == "disconfirm":
                    denied = (slot.name, DONTCARE if number is None else slot.values[number])
                    constraints = dict(pair for pair in constraints.items() if pair != denied)
                else:
                    requests.append(f"{domain.name}.{slot.name}")
        text, reply = _text(said), next(iter(utterances[at + 1 : at + 2]), None)
        turns.append(Turn(_text(utterances[at - 1]) if at else "", text, asr=((text, said["conf"]),)))
        labels.append(
            Labels(
                {domain.name: constraints} if constraints else {},
                tuple(requests),
                response=reply and _text(reply),
                response_acts=reply and tuple(DialogueAct(action["act"], domain.name) for action in reply["actions"]),
                domain=domain.name,
            )
        )
    return Dialogue(id_, tuple(turns), tuple(labels), (domain.name,))


def _text(utterance: Any) -> str:
    def in_our_form(found: re.Match[str]) -> str:
        call = json.loads(found[0])
        pairs = {name.removeprefix("#"): value for name, value in call[found[1]].items()}
        if found[1] == "RET":
            return write_result(pairs)
        constraints = {name: value or DONTCARE for name, value in pairs.items()}
        return write_query(constraints, (goal.removeprefix("#") for goal in call["GOALS"]))

    return _CALL.sub(in_our_form, utterance["utt"]).strip()
