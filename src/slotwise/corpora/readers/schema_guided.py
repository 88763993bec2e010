"""SGD (Rastogi et al. 2020) and MultiWOZ 2.2 (Zang et al. 2020), which share a layout of frames, one a service."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from slotwise.corpora.corpus import SPLITS, Corpus, first_repeat
from slotwise.corpora.readers import multiwoz_schema
from slotwise.corpora.readers.release import parsing, read_bytes, read_json, state_from
from slotwise.corpora.values import held_values, with_labelled_values
from slotwise.dialogue import ACTS, DONTCARE, Act, Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn
from slotwise.errors import SlotwiseError, invalid, unknown
from slotwise.files import read_text

SGD_SIZES = {"train": 16142, "dev": 2482, "test": 4201}
MULTIWOZ22_SIZES = {"train": 8437, "dev": 1000, "test": 1000}

_DIALOGUES_FILE = re.compile(r"dialogues_\d+\.json")
_MULTIWOZ_SLOT = re.compile(rf'"({"|".join(multiwoz_schema.DOMAINS)})-\w+"\s*:'.encode())
_ACTS: dict[str, Act] = {
    "AFFIRM": "affirm",
    "AFFIRM_INTENT": "affirm",
    "GOODBYE": "bye",
    "NEGATE": "deny",
    "NEGATE_INTENT": "deny",
    "REQUEST_ALTS": "another",
    "SELECT": "select",
    "THANK_YOU": "thanks",
}


@dataclass(frozen=True)
class _Task:
    """How a corpus uses the layout."""

    spellings: Mapping[str, str]
    domains: Collection[str] | None = None
    """The domains tracked in every dialogue. None means that each dialogue names its own."""
    requestable: Collection[str] | None = None


def is_sgd(folder: Traversable) -> bool:
    return bool(_split_files(folder))


def is_multiwoz22(folder: Traversable) -> bool:
    """The layout is SGD's too, so the names of the slots tell them apart."""
    first = next((files[0] for files in _split_files(folder).values()), None)
    return first is not None and bool(_MULTIWOZ_SLOT.search(read_bytes(first)))


def read_sgd(folder: Traversable, name: str) -> Corpus:
    common = folder / "schema.json"
    files = [common] if common.is_file() else [folder / split / "schema.json" for split in _split_files(folder)]
    services = {domain.name: domain for file in files for domain in parse_services(read_bytes(file), file)}
    readers, train = _readers(folder, _Task(spellings={}))
    schema = with_labelled_values(Schema(tuple(services.values())), train)
    # Other people's corpora borrow the layout, and are no partial copies of SGD.
    return Corpus(name, schema, readers, release_sizes=SGD_SIZES if "Weather_1" in services else {})


def read_multiwoz22(folder: Traversable, name: str) -> Corpus:
    spellings = multiwoz_schema.SPELLINGS
    readers, train = _readers(folder, _Task(spellings, multiwoz_schema.DOMAINS, multiwoz_schema.REQUESTABLE))
    tables = multiwoz_schema.read_tables(folder, len(train))
    schema = multiwoz_schema.build_schema(tables, map(held_values, train))
    return Corpus(name, schema, readers, spellings, MULTIWOZ22_SIZES, tables=tables)


def _split_files(folder: Traversable) -> dict[str, list[Traversable]]:
    """Files outside any split's folder are train, unless this is one split's own folder."""
    homes = {split: folder / split for split in SPLITS if (folder / split).is_dir()}
    files = {
        split: [file for file in home.iterdir() if _DIALOGUES_FILE.fullmatch(file.name)]
        for split, home in (homes or {folder.name if folder.name in SPLITS else "train": folder}).items()
    }
    return {split: sorted(found, key=lambda file: file.name) for split, found in files.items() if found}


def _readers(folder: Traversable, task: _Task) -> tuple[dict[str, Callable[[], Iterable[Dialogue]]], list[Dialogue]]:
    """A reader for each split, and train, which the schema needs at once."""
    readers: dict[str, Callable[[], Iterable[Dialogue]]] = {
        split: partial(_read_files, files, task) for split, files in _split_files(folder).items()
    }
    if "train" not in readers:
        return readers, []
    train = list(readers["train"]())
    return {**readers, "train": train.copy}, train


def _read_files(files: Iterable[Traversable], task: _Task) -> Iterator[Dialogue]:
    for file in files:
        with parsing(file):
            for record in read_json(file):
                with parsing(file, record["dialogue_id"]):
                    yield _dialogue(record, task)


def _dialogue(record: Any, task: _Task) -> Dialogue:
    turns: list[Turn] = []
    labels: list[Labels] = []
    system: Any = {"utterance": "", "frames": []}
    # A user turn has frames only for the services in play, so each service's last state is carried on.
    states: dict[str, Any] = {}
    for turn in record["turns"]:
        if turn["speaker"] == "SYSTEM":
            system = turn
            acts = _response_acts(turn["frames"])
            labels[-1:] = [replace(last, response=turn["utterance"], response_acts=acts) for last in labels[-1:]]
            continue
        frames = [frame for frame in turn["frames"] if task.domains is None or frame["service"] in task.domains]
        domain = _domain_in_play(frames, states, labels[-1].domain if labels else None)
        states |= {frame["service"]: frame["state"] for frame in frames}
        turns.append(Turn(system["utterance"], turn["utterance"], system_acts=_system_acts(system["frames"])))
        labels.append(_labels(frames, states, domain, task))
    services = tuple(record["services"]) if task.domains is None else None
    return Dialogue(record["dialogue_id"], tuple(turns), tuple(labels), services)


def _labels(frames: list[Any], states: Mapping[str, Any], domain: str | None, task: _Task) -> Labels:
    wordings = {
        _key(service, slot): values
        for service, state in states.items()
        for slot, values in state["slot_values"].items()
    }
    requests = {_key(frame["service"], slot) for frame in frames for slot in frame["state"]["requested_slots"]}
    acts = [_ACTS.get(action["act"]) for frame in frames for action in frame["actions"]]
    return Labels(
        state=state_from(((key, values[0]) for key, values in wordings.items()), task.spellings),
        requests=tuple(sorted(key for key in requests if task.requestable is None or key in task.requestable)),
        # MultiWOZ 2.2 leaves every list of actions empty.
        acts=tuple(act for act in ACTS if act in acts) if acts else None,
        # A value copied from another slot has no span.
        spans={
            _key(frame["service"], span["slot"]): (span["start"], span["exclusive_end"])
            for frame in frames
            for span in frame["slots"]
            if "start" in span
        },
        domain=domain,
        wordings={key: tuple(values[1:]) for key, values in wordings.items() if len(values) > 1},
    )


def _domain_in_play(frames: list[Any], states: Mapping[str, Any], previous: str | None) -> str | None:
    """The service that the turn adds to or asks about; else one newly taken up; else the one before."""

    def claim(frame: Any) -> tuple[bool, ...]:
        now, before = frame["state"], states.get(frame["service"], {})
        active = now["active_intent"] != "NONE"
        informs = not now["slot_values"].keys() <= before.get("slot_values", {}).keys()
        taken_up = active and now["active_intent"] != before.get("active_intent")
        return informs or bool(now["requested_slots"]), taken_up, active, frame["service"] == previous

    best = max(frames, key=claim, default=None)
    return best["service"] if best and any(claim(best)) else previous


def _system_acts(frames: list[Any]) -> tuple[DialogueAct, ...] | None:
    acts = tuple(
        DialogueAct(action["act"].lower(), action["slot"] and _key(frame["service"], action["slot"]), value)
        for frame in frames
        for action in frame["actions"]
        for value in action["values"] or [""]
    )
    return acts or None


def _response_acts(frames: list[Any]) -> tuple[DialogueAct, ...] | None:
    acts = (
        DialogueAct(
            action["act"].lower(), _key(frame["service"], action["slot"]) if action["slot"] else frame["service"]
        )
        for frame in frames
        for action in frame["actions"]
    )
    return tuple(dict.fromkeys(acts)) or None


def _key(service: str, slot: str) -> str:
    return f"{service}.{own_name(service, slot)}"


@dataclass
class _Slot:
    name: str
    description: str = ""
    is_categorical: bool = False
    possible_values: list[str | bool | int | float] = field(default_factory=list)


@dataclass
class _Intent:
    required_slots: list[str] = field(default_factory=list)
    optional_slots: dict[str, object] | list[str] = field(default_factory=list)


@dataclass
class _Service:
    service_name: str
    slots: list[_Slot]
    description: str = ""
    intents: list[_Intent] = field(default_factory=list)


def read_sgd_schema(path: str | Path) -> Schema:
    """Categorical slots are closed. A slot that no intent accepts can only be asked about."""
    return Schema(parse_services(read_text(Path(path)), path))


def parse_services(text: str | bytes, place: object) -> tuple[Domain, ...]:
    try:
        services = TypeAdapter(list[_Service]).validate_json(text)
    except ValidationError as error:
        raise SlotwiseError(
            f"{invalid(place, error)}. An SGD schema is a list of services, each with service_name and slots."
        ) from error
    if not services or not all(service.slots for service in services):
        raise SlotwiseError(f"{place}: there is nothing to track. List at least one service, and give each a slot.")
    _refuse_repeats("service", (service.service_name for service in services), place)
    return tuple(_domain(service, f"{place}, service {service.service_name}") for service in services)


def own_name(service: str, slot: str) -> str:
    """MultiWOZ 2.2 repeats the service in the slot's name, as in `hotel-area`."""
    return slot.removeprefix(f"{service}-")


def _domain(service: _Service, place: str) -> Domain:
    if "." in service.service_name:
        raise SlotwiseError(f"{place}: the name has a dot, which is kept for 'domain.slot'. Rename the service.")
    names = [slot.name for slot in service.slots]
    _refuse_repeats("slot", names, place)
    accepted = {name for intent in service.intents for name in (*intent.required_slots, *intent.optional_slots)}
    if strangers := sorted(accepted - set(names)):
        raise unknown("slot", strangers[0], names, place=f"{place}, intents")
    slots = tuple(
        Slot(
            own_name(service.service_name, slot.name),
            slot.description,
            values=tuple(str(value) for value in slot.possible_values if value != DONTCARE),
            closed=slot.is_categorical and bool(slot.possible_values),
            informable=slot.name in accepted or not service.intents,
        )
        for slot in service.slots
    )
    # RentalCars_1 is spoken of as "rental cars".
    label = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", re.sub(r"_\d+$", "", service.service_name)).lower()
    return Domain(service.service_name, slots, service.description, label)


def _refuse_repeats(kind: str, names: Iterable[str], place: object) -> None:
    if (name := first_repeat(names)) is not None:
        raise SlotwiseError(f"{place}: two {kind}s are called {name!r}. Rename or remove one.")
