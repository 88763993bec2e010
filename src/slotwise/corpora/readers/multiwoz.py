"""MultiWOZ 2.0, 2.1 and 2.4 (Budzianowski et al. 2018; Eric et al. 2020; Ye et al. 2022), which share `data.json`."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from importlib.resources.abc import Traversable
from itertools import chain, pairwise
from typing import Any

from slotwise.corpora.corpus import SPLITS, Corpus, Goal, SizedReader
from slotwise.corpora.readers.multiwoz_schema import DOMAINS, REQUESTABLE, SPELLINGS, build_schema, read_tables
from slotwise.corpora.readers.release import (
    filled,
    parsing,
    read_bytes,
    read_members,
    set_values,
    slot_name,
    state_from,
)
from slotwise.dialogue import DONTCARE, Dialogue, DialogueAct, Labels, State, Turn
from slotwise.errors import SlotwiseError

SIZES = {"train": 8438, "dev": 1000, "test": 1000}

_LISTS = {"dev": "valListFile", "test": "testListFile"}
# These record what the system booked, not what the user wants.
_OUTCOMES = ("booked", "ticket")


def is_multiwoz(folder: Traversable) -> bool:
    return (folder / "data.json").is_file()


def read_multiwoz(folder: Traversable, name: str) -> Corpus:
    # One file holds every split. The schema needs train's values, but the rest of train waits until it is asked for.
    file, held_out = folder / "data.json", _held_out(folder)
    dialogues: dict[str, dict[str, Dialogue]] = {split: {} for split in _LISTS}
    train, goals = {}, {}
    with parsing(file):
        for id_, record in read_members(file):
            with parsing(file, id_):
                if id_ in held_out:
                    dialogues[held_out[id_]][id_] = _dialogue(id_, record["log"])
                else:
                    train[id_] = _held_values(record["log"])
                if goal := _goal(record):
                    goals[id_] = goal
    every = {"train": SizedReader(cache(partial(_read_train, file, held_out)), len(train))}
    every |= {split: SizedReader(members.values, len(members)) for split, members in dialogues.items()}
    readers = {split: reader for split, reader in every.items() if reader.size}
    kind = "assembled" if len(readers) == len(SPLITS) else "partial"
    tables = read_tables(folder, sum(reader.size for reader in readers.values()))
    return Corpus(name, build_schema(tables, train.values()), readers, SPELLINGS, SIZES, kind, tables, goals)


def _read_train(file: Traversable, held_out: Container[str]) -> Iterable[Dialogue]:
    dialogues = {}
    for id_, record in read_members(file):
        if id_ not in held_out:
            with parsing(file, id_):
                dialogues[id_] = _dialogue(id_, record["log"])
    return dialogues.values()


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
        ids = {split: filled(read_bytes(file).decode("utf-8-sig").split(), file) for split, file in lists.items()}
    return {id_: split for split, members in ids.items() for id_ in members}


def _sides(log: Any) -> tuple[Any, Any]:
    """The user speaks first, and the state after each of their turns is stored with the system's reply."""
    if len(log) % 2:
        raise ValueError("its last user turn has no reply")
    return log[::2], log[1::2]


def _held_values(log: Any) -> list[tuple[str, str]]:
    """Most domains stay as they were in a turn, so only those that change are read."""
    states: list[Any] = [{}, *(reply["metadata"] for reply in _sides(log)[1])]
    changes = ({name: it for name, it in new.items() if it != old.get(name)} for old, new in pairwise(states))
    held = set_values(dict.fromkeys(chain.from_iterable(map(_tracked_values, changes))), SPELLINGS)
    return [(key, value) for key, value in held if value != DONTCARE]


def _dialogue(id_: str, log: Any) -> Dialogue:
    users, replies = _sides(log)
    has_acts = any(user.get("dialog_act") for user in users)
    turns, labels, system = [], [], ""
    state: State = {}
    venue = ""
    for user, reply in zip(users, replies, strict=True):
        turns.append(Turn(system, user["text"].strip()))
        system = reply["text"].strip()
        before, state = state, state_from(_tracked_values(reply["metadata"]), SPELLINGS)
        user_acts, reply_acts = _acts(user), _acts(reply)
        venue = booking_domain([*reply_acts, *user_acts], before, state) or venue
        labels.append(
            Labels(
                state=state,
                requests=requests_in(user_acts) if has_acts else None,
                response=system,
                response_acts=response_acts_in(reply_acts, venue) or None,
            )
        )
    return Dialogue(id_, tuple(turns), tuple(labels))


def _goal(record: Any) -> Goal | None:
    parts = {domain: part for domain in DOMAINS if (part := record.get("goal", {}).get(domain))}
    if not parts:
        return None
    constraints = {domain: {slot_name(slot): it for slot, it in part["info"].items()} for domain, part in parts.items()}
    requests = {f"{domain}.{slot_name(slot)}" for domain, part in parts.items() for slot in part.get("reqt", ())}
    # Whoever books must be told the reference.
    requests |= {f"{domain}.ref" for domain, part in parts.items() if "book" in part}
    booked = tuple(
        frozenset(domain for domain, part in reply["metadata"].items() if part.get("book", {}).get("booked"))
        for reply in record["log"][1::2]
    )
    return Goal(constraints, frozenset(requests), booked)


def _acts(turn: Any) -> Any:
    # A turn that nobody annotated may hold a note in place of its acts.
    return acts if isinstance(acts := turn.get("dialog_act"), dict) else {}


def _tracked_values(metadata: Any) -> Iterator[tuple[str, str]]:
    for domain in DOMAINS:
        for part, prefix in (("semi", ""), ("book", "book")) if domain in metadata else ():
            for slot, value in metadata[domain][part].items():
                if value and slot not in _OUTCOMES:
                    yield f"{domain}.{prefix}{slot.lower()}", value


_Acts = Mapping[str, Sequence[Sequence[str]]]

_SLOTS = {
    "addr": "address",
    "arrive": "arriveby",
    "car": "type",
    "depart": "departure",
    "dest": "destination",
    "fee": "entrancefee",
    "id": "trainid",
    "leave": "leaveat",
    "open": "openhours",
    "people": "bookpeople",
    "post": "postcode",
    "price": "pricerange",
    "stay": "bookstay",
    "ticket": "price",
    "time": "duration",
}
_VENUE_SLOTS = {**_SLOTS, "day": "bookday", "time": "booktime"}
# The acts about booking either of these are filed under "Booking", and do not say which.
_BOOKED_VENUES = ("hotel", "restaurant")


def requests_in(acts: _Acts) -> tuple[str, ...]:
    asked = {_key(domain, slot) for domain in DOMAINS for slot, _ in acts.get(f"{domain.title()}-Request", ())}
    return tuple(sorted(asked & REQUESTABLE))


def booking_domain(act_names: Iterable[str], before: State, state: State) -> str | None:
    """Which of hotel and restaurant a turn is about, if its acts or its change of state show it."""
    named = [name.lower().partition("-")[0] for name in act_names]
    changed = [domain for domain in state if state[domain] != before.get(domain)]
    return next((domain for domain in (*named, *changed) if domain in _BOOKED_VENUES), None)


def response_acts_in(acts: _Acts, venue: str) -> tuple[DialogueAct, ...]:
    """A reply's acts, with those about a booking put under the domain `venue`."""
    found = []
    for name, pairs in acts.items():
        filed_under, _, act = name.lower().partition("-")
        domain = {"booking": venue, "general": ""}.get(filed_under, filed_under)
        # Booking-Inform offers to book, which a train's acts call OfferBook.
        act = "offerbook" if (filed_under, act) == ("booking", "inform") else act
        found += [DialogueAct(act, _key(domain, slot) if domain and slot != "none" else domain) for slot, _ in pairs]
    return tuple(dict.fromkeys(found))


def _key(domain: str, slot: str) -> str:
    names = _VENUE_SLOTS if domain in _BOOKED_VENUES else _SLOTS
    return f"{domain}.{names.get(slot.lower(), slot.lower())}"
