"""Task 5 of dialog bAbI (Bordes, Boureau and Weston 2017), recast as tracking.

The release labels no states. A dialogue's API calls show which words are its values, and a slot takes a value at the
turn in which the user says it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources.abc import Traversable

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_bytes
from slotwise.corpora.values import with_labelled_values
from slotwise.dialogue import Dialogue, Domain, Labels, Schema, Slot, Turn, Value

FILE_SPLITS = {"train": "trn", "dev": "dev", "test": "tst", "test-oov": "tst-OOV"}

_DOMAIN = "restaurant"
# In the order of an API call's arguments.
_GOALS = (
    Slot("cuisine", "the kind of food that the restaurant serves", requestable=False),
    Slot("location", "the city where the restaurant is", requestable=False),
    Slot("number", "how many people the table is for", requestable=False, label="number of people"),
    Slot("price", "how cheap or expensive the restaurant is", requestable=False, label="price range"),
)
_FACTS = (Slot("address", informable=False), Slot("phone", informable=False))

_Exchange = tuple[str, str]


def is_babi(folder: Traversable) -> bool:
    return bool(_split_files(folder))


def read_babi(folder: Traversable, name: str) -> Corpus:
    readers = {split: partial(_read_split, file, split) for split, file in _split_files(folder).items()}
    schema = Schema((Domain(_DOMAIN, _GOALS + _FACTS, "book a table at a restaurant"),))
    # Not the knowledge base's values, which include those of the out-of-vocabulary test.
    schema = with_labelled_values(schema, readers["train"]() if "train" in readers else ())
    return Corpus(name, schema, readers, release_sizes=dict.fromkeys(FILE_SPLITS, 1000))


def _split_files(folder: Traversable) -> dict[str, Traversable]:
    return {
        split: folder / f"dialog-babi-task5{infix}{part}.txt"
        for split, part in FILE_SPLITS.items()
        for infix in ("-full-dialogs-", "")
        if (folder / f"dialog-babi-task5{infix}{part}.txt").is_file()
    }


def _read_split(file: Traversable, split: str) -> Iterator[Dialogue]:
    dialogues: list[list[_Exchange]] = []
    with parsing(file):
        for line in read_bytes(file).decode("utf-8-sig").splitlines():
            number, _, said = line.partition(" ")
            if number == "1":
                dialogues.append([])
            if "\t" in said:  # The other lines are an API call's results.
                user, response = said.split("\t")
                dialogues[-1].append((user.replace("<SILENCE>", ""), response))
    for index, exchanges in enumerate(dialogues, start=1):
        with parsing(file, index):
            systems = ["", *(response for _, response in exchanges)]
            turns = tuple(Turn(system, user) for system, (user, _) in zip(systems, exchanges, strict=False))
            yield Dialogue(f"{split}-{index}", turns, tuple(_labels(exchanges)))


def _labels(exchanges: Sequence[_Exchange]) -> Iterator[Labels]:
    calls = [response.split()[1:] for _, response in exchanges if response.startswith("api_call ")]
    slot_of = {value: slot.name for call in calls for slot, value in zip(_GOALS, call, strict=True)}
    state: dict[str, Value] = {}
    for user, response in exchanges:
        state = state | {slot_of[word]: word for word in user.split() if word in slot_of}
        requests = tuple(f"{_DOMAIN}.{fact.name}" for fact in _FACTS if response.endswith(f"_{fact.name}"))
        yield Labels({_DOMAIN: state} if state else {}, requests, response=response, domain=_DOMAIN)
