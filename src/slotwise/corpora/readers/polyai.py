"""Restaurants-8k (Coope et al. 2020) and NLU++ (Casanueva et al. 2022): what customers say to a business."""

from collections.abc import Iterator
from functools import partial
from importlib.resources.abc import Traversable

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_json
from slotwise.corpora.readers.sentences import Tag, is_held_out, sentence, tagged_labels, train_and_dev, unlisted_domain
from slotwise.dialogue import Dialogue, Schema

_BOOKING = "booking"
_BOOKING_SLOTS = {
    "date": "date",
    "time": "time",
    "people": "number of people",
    "first_name": "first name",
    "last_name": "last name",
}
# The release says which slots the system asked for, but not in what words.
_QUESTIONS = ("What is the {}?", "Please tell me the {}.", "Could I have the {} for the booking?")
_DEV_SENTENCES = 20  # One in this many.

_NLUPP_LABELS = {"banking": "transaction", "hotels": "hotel booking"}
_NLUPP_SLOTS = {
    "date_from": "start date",
    "date_to": "end date",
    "date_period": "period",
    "time_from": "start time",
    "time_to": "end time",
    "time_period": "duration",
    "person_name": "customer name",
    "amount_of_money": "amount",
    "company_name": "company",
    "shopping_category": "spending category",
    "kids": "children",
    "people": "guests",
}
_FOLDS = {"train": range(18), "dev": range(18, 20)}


def is_restaurants8k(folder: Traversable) -> bool:
    return folder.name == "restaurant8k" and (folder / "train_0.json").is_file()


def read_restaurants8k(folder: Traversable, name: str) -> Corpus:
    train = _read_bookings(folder / "train_0.json")
    readers = train_and_dev(train, lambda it: is_held_out(it.turns[0].user.lower(), _DEV_SENTENCES))
    if (folder / "test.json").is_file():
        readers["test"] = partial(_read_bookings, folder / "test.json")
    return Corpus(name, Schema((unlisted_domain(_BOOKING, "table booking", _BOOKING_SLOTS.values()),)), readers)


def _read_bookings(file: Traversable) -> Iterator[Dialogue]:
    with parsing(file):
        for number, record in enumerate(read_json(file)):
            text = record["userInput"].get("text", "")
            tags = [
                Tag(_BOOKING_SLOTS[it["slot"]], it["valueSpan"].get("startIndex", 0), it["valueSpan"]["endIndex"])
                for it in record.get("labels", ())
            ]
            asked = " and ".join(_BOOKING_SLOTS[it] for it in record.get("context", {}).get("requestedSlots", ()))
            system = asked and _QUESTIONS[number % len(_QUESTIONS)].format(asked)
            if text and (labels := tagged_labels(_BOOKING, text, tags)):
                yield sentence(f"{file.name.removesuffix('.json')}-{number}", text, labels, system)


def is_nlupp(folder: Traversable) -> bool:
    return (folder / "ontology.json").is_file() and all((folder / domain).is_dir() for domain in _NLUPP_LABELS)


def read_nlupp(folder: Traversable, name: str) -> Corpus:
    with parsing(folder / "ontology.json"):
        owners = {slot: {*it["domain"]} for slot, it in read_json(folder / "ontology.json")["slots"].items()}
    domains = (
        unlisted_domain(domain, label, (_NLUPP_SLOTS.get(it, it) for it in owners if owners[it] & {domain, "general"}))
        for domain, label in _NLUPP_LABELS.items()
    )
    schema = Schema(tuple(domains))
    return Corpus(name, schema, {split: partial(_read_folds, folder, schema, it) for split, it in _FOLDS.items()})


def _read_folds(folder: Traversable, schema: Schema, folds: range) -> Iterator[Dialogue]:
    for domain, fold in ((domain, fold) for domain in _NLUPP_LABELS for fold in folds):
        with parsing(file := folder / domain / f"fold{fold}.json"):
            for number, record in enumerate(read_json(file)):
                tags = [Tag(_NLUPP_SLOTS.get(slot, slot), *it["span"]) for slot, it in record.get("slots", {}).items()]
                labels = tagged_labels(domain, record["text"], tags)
                if labels and all(f"{domain}.{tag.slot}" in schema.slots for tag in tags):
                    yield sentence(f"{domain}-{fold}-{number}", record["text"], labels)
