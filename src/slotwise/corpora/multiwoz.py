"""MultiWOZ 2.0, 2.1 and 2.4 (Budzianowski et al. 2018; Eric et al. 2020; Ye et al. 2022), which share `data.json`."""

from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import SPLITS, Corpus
from slotwise.corpora.multiwoz_schema import DOMAINS, REQUESTABLE, SPELLINGS, build_schema
from slotwise.corpora.release import parsing, read_bytes, read_json, state_from
from slotwise.dialogue import Dialogue, Labels, Turn
from slotwise.errors import SlotwiseError

SIZES = {"train": 8438, "dev": 1000, "test": 1000}

_LISTS = {"dev": "valListFile", "test": "testListFile"}
# These record what the system booked, not what the user wants.
_OUTCOMES = ("booked", "ticket")
# Acts abbreviate the names of slots.
_ACT_SLOTS = {
    "addr": "address",
    "arrive": "arriveby",
    "car": "type",
    "depart": "departure",
    "dest": "destination",
    "fee": "entrancefee",
    "id": "trainid",
    "leave": "leaveat",
    "open": "openhours",
    "post": "postcode",
    "price": "pricerange",
    "ticket": "price",
    "time": "duration",
}


def is_multiwoz(folder: Traversable) -> bool:
    return (folder / "data.json").is_file()


def read_multiwoz(folder: Traversable, name: str) -> Corpus:
    # One file holds every split, and the schema needs train, so nothing is gained by waiting.
    file = folder / "data.json"
    held_out = _held_out(folder)
    dialogues: dict[str, list[Dialogue]] = {split: [] for split in SPLITS}
    with parsing(file):
        for id_, record in read_json(file).items():
            with parsing(file, id_):
                dialogues[held_out.get(id_, "train")].append(_dialogue(id_, record["log"]))
    readers = {split: members.copy for split, members in dialogues.items() if members}
    kind = "assembled" if len(readers) == len(SPLITS) else "partial"
    return Corpus(name, build_schema(folder, dialogues["train"]), readers, SPELLINGS, SIZES, kind)


def _held_out(folder: Traversable) -> dict[str, str]:
    """The split of each dev and test dialogue. A lone `data.json`, with neither list, is all train."""
    # 2.0 and 2.4 end these names in .json, but they too hold one id a line.
    lists = {
        split: file
        for split, stem in _LISTS.items()
        for file in (folder / f"{stem}.json", folder / f"{stem}.txt")
        if file.is_file()
    }
    if len(lists) == 1:
        (absent,) = _LISTS.keys() - lists.keys()
        raise SlotwiseError(f"{folder} lacks {_LISTS[absent]}.txt, which keeps {absent} out of train. Put it back.")
    with parsing(folder):
        return {id_: split for split, file in lists.items() for id_ in read_bytes(file).decode("utf-8-sig").split()}


def _dialogue(id_: str, log: Any) -> Dialogue:
    # The user speaks first, and the state after each of their turns is stored with the system's reply.
    users, replies = log[::2], log[1::2]
    if len(users) != len(replies):
        raise ValueError("its last user turn has no reply")
    has_acts = any(user.get("dialog_act") for user in users)
    turns, labels, system = [], [], ""
    for user, reply in zip(users, replies, strict=True):
        turns.append(Turn(system, user["text"].strip()))
        system = reply["text"].strip()
        labels.append(
            Labels(
                state=state_from(_tracked_values(reply["metadata"]), SPELLINGS),
                requests=_requests(user.get("dialog_act") or {}) if has_acts else None,
                response=system,
            )
        )
    return Dialogue(id_, tuple(turns), tuple(labels))


def _tracked_values(metadata: Any) -> Iterator[tuple[str, str]]:
    for domain in DOMAINS:
        for part, prefix in (("semi", ""), ("book", "book")):
            for slot, value in metadata[domain][part].items() if domain in metadata else ():
                if value and slot not in _OUTCOMES:
                    yield f"{domain}.{prefix}{slot.lower()}", value


def _requests(acts: Any) -> tuple[str, ...]:
    asked = {
        f"{domain}.{_ACT_SLOTS.get(slot.lower(), slot.lower())}"
        for domain in DOMAINS
        for slot, _ in acts.get(f"{domain.title()}-Request", ())
    }
    return tuple(sorted(asked & REQUESTABLE))
