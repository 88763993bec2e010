"""What all versions of MultiWOZ share: 30 tracked slots in five domains, and the corpus's spellings.

Values come from the database and from training labels. The release's `ontology.json` was compiled from test labels
too, so it is never read.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.resources.abc import Traversable

from slotwise.corpora.readers.release import SPECIAL_VALUES, check_table, filled, parsing, read_json, slot_name
from slotwise.corpora.values import Held, count_held, map_slots, one_spelling_each
from slotwise.dialogue import Domain, Row, Scalar, Schema, Slot
from slotwise.language.normalise import normalise, spelling_table
from slotwise.tables.cells import read_time

# Other spellings of one thing, found in train and dev labels, each with the database's spelling.
# Shortened names ("ask" for "ask restaurant") are not spellings, and stay wrong.
MISSPELLINGS = {
    "2 two": "restaurant two two",
    "alesbray lodge guest house": "aylesbray lodge guest house",
    "cafe uno": "caffe uno",
    "cambride and country folk museum": "cambridge and county folk museum",
    "cambridge and country folk museum": "cambridge and county folk museum",
    "cambridge belfray": "the cambridge belfry",
    "cherry hinton village center": "the cherry hinton village centre",
    "christ college": "christ's college",
    "churchhill college": "churchill college",
    "churchills college": "churchill college",
    "citiroomz": "cityroomz",
    "city centre north bed and breakfast": "city centre north b and b",
    "clair hall": "clare hall",
    "el shaddia guest house": "el shaddai",
    "finches b and b": "finches bed and breakfast",
    "gallery at 12 a high street": "gallery at twelve a high street",
    "king hedges learner pool": "kings hedges learner pool",
    "multiple sports": "mutliple sports",
    "museum of archaelogy and anthropogy": "museum of archaelogy and anthropology",
    "museum of archaeology and anthropology": "museum of archaelogy and anthropology",
    "portugese": "portuguese",
    "restaurant 17": "restaurant one seven",
    "restaurant 2 two": "restaurant two two",
    "restaurant 22": "restaurant two two",
    "st catharines college": "saint catharine's college",
    "st johns chop house": "saint johns chop house",
    "st johns college": "saint john's college",
    "whale of time": "whale of a time",
}
_TIMES_WITHOUT_COLON = {
    f"{hour:0{width}}{minute:02}": f"{hour:02}:{minute:02}"
    for hour in range(24)
    for minute in range(60)
    for width in (1, 2)
}
SPELLINGS = {**spelling_table({**SPECIAL_VALUES, **MISSPELLINGS}), **_TIMES_WITHOUT_COLON}

# How people write values that the labels spell otherwise. These help a tracker and do not touch the scorer.
_WORDINGS = {
    "center": "centre",
    "concert hall": "concerthall",
    "guest house": "guesthouse",
    "night club": "nightclub",
    "swimming pool": "swimmingpool",
}
_VENUES = ("attraction", "hotel", "restaurant")


def _asked(name: str, label: str, description: str) -> Slot:
    return Slot(name, description, label=label, informable=False)


def _booked(name: str, label: str, description: str) -> Slot:
    return Slot(name, description, label=label, closed=True, requestable=False)


def _venue(kind: str) -> tuple[Slot, ...]:
    return (
        Slot("name", f"the name of the {kind}", label="name"),
        Slot("area", f"the part of town where the {kind} is", label="area", closed=True),
        _asked("address", "address", f"the street address of the {kind}"),
        _asked("phone", "phone", f"the phone number of the {kind}"),
        _asked("postcode", "postcode", f"the postcode of the {kind}"),
    )


_REFERENCE = _asked("ref", "reference number", "the reference number of the booking")
_ATTRACTION = (
    *_venue("attraction"),
    Slot("type", "the kind of place to visit", label="type"),
    _asked("entrancefee", "entrance fee", "what it costs to enter the attraction"),
    _asked("openhours", "opening hours", "when the attraction is open"),
)
_HOTEL = (
    *_venue("hotel"),
    Slot("type", "whether the lodging is a hotel or a guesthouse", label="type", closed=True),
    Slot("pricerange", "how cheap or expensive the hotel is", label="price range", closed=True),
    Slot("stars", "the star rating of the hotel", label="stars", closed=True),
    Slot("parking", "whether the hotel has free parking", label="parking", closed=True),
    Slot("internet", "whether the hotel has free wifi", label="internet", closed=True),
    _booked("bookday", "booking day", "the day on which the stay starts"),
    _booked("bookpeople", "number of people", "how many people the room is booked for"),
    _booked("bookstay", "number of nights", "how many nights the stay lasts"),
    _REFERENCE,
)
_RESTAURANT = (
    *_venue("restaurant"),
    Slot("food", "the kind of food that the restaurant serves", label="food"),
    Slot("pricerange", "how cheap or expensive the restaurant is", label="price range", closed=True),
    _booked("bookday", "booking day", "the day that the table is booked for"),
    _booked("bookpeople", "number of people", "how many people the table is booked for"),
    Slot("booktime", "the time that the table is booked for", "time", label="booking time", requestable=False),
    _REFERENCE,
)
_TAXI = (
    Slot("departure", "the place that the taxi leaves from", label="departure"),
    Slot("destination", "the place that the taxi goes to", label="destination"),
    Slot("leaveat", "the time at which the taxi should leave", "time", label="leaving time"),
    Slot("arriveby", "the time by which the taxi should arrive", "time", label="arrival time"),
    _asked("type", "car type", "the make and colour of the taxi"),
    _asked("phone", "phone", "the contact number of the taxi"),
)
_TRAIN = (
    Slot("departure", "the station that the train leaves from", label="departure"),
    Slot("destination", "the station that the train goes to", label="destination"),
    Slot("day", "the day on which the train runs", label="day", closed=True),
    Slot("leaveat", "the time after which the train should leave", "time", comparison="gte", label="leaving time"),
    Slot("arriveby", "the time by which the train should arrive", "time", comparison="lte", label="arrival time"),
    _booked("bookpeople", "number of people", "how many train tickets to book"),
    _asked("trainid", "train id", "the number that identifies the train"),
    _asked("price", "price", "the price of a train ticket"),
    _asked("duration", "travel time", "how long the train journey takes"),
    _REFERENCE,
)
_BARE = Schema(
    (
        Domain("attraction", _ATTRACTION, "find a place to visit in Cambridge"),
        Domain("hotel", _HOTEL, "find and book a place to stay in Cambridge"),
        Domain("restaurant", _RESTAURANT, "find and book a restaurant in Cambridge"),
        Domain("taxi", _TAXI, "book a taxi between two places"),
        Domain("train", _TRAIN, "find and book a train to or from Cambridge"),
    )
)
DOMAINS = tuple(domain.name for domain in _BARE.domains)
_WITH_VALUES = tuple(key for key, slot in _BARE.slots.items() if slot.informable and slot.type != "time")
_TABLE_SIZES = {"attraction": 79, "hotel": 33, "restaurant": 110, "train": 2828}
_SMALLEST_SPLIT = 1000
SLOTS = frozenset(_BARE.slots)
REQUESTABLE = frozenset(key for key, slot in _BARE.slots.items() if slot.requestable)


def read_tables(folder: Traversable, dialogues: int) -> dict[str, list[Row]]:
    """The rows of any database files in `folder` or its `db`. Taxis are made up on demand, and have no table.

    Beside as many `dialogues` as a split of the release has, a database must be the release's, whole.
    """
    home = folder / "db" if (folder / "db").is_dir() else folder
    files = {domain: home / f"{domain}_db.json" for domain in (*_VENUES, "train")}
    tables = {domain: _read_rows(file, _BARE.domain(domain)) for domain, file in files.items() if file.is_file()}
    for domain, file in files.items() if tables and dialogues >= _SMALLEST_SPLIT else ():
        rows = tables.get(domain) or _read_rows(file, _BARE.domain(domain))  # It names a missing file.
        check_table(file, rows, "trainid" if domain == "train" else "name", _TABLE_SIZES[domain])
    return tables


def build_schema(tables: Mapping[str, Sequence[Row]], train: Iterable[Held]) -> Schema:
    """The schema with its values, from the database and from those that each dialogue of `train` holds."""
    listed = {key: _column_values(tables, key) for key in _WITH_VALUES}
    labelled = count_held(train)
    for end in ("taxi.departure", "taxi.destination"):
        listed[end] = [
            value for key in (*(f"{venue}.name" for venue in _VENUES), "train.departure") for value in listed[key]
        ]
    # A taxi can go to any place that one can leave from.
    labelled["taxi.departure"] = labelled["taxi.destination"] = (
        labelled["taxi.departure"] | labelled["taxi.destination"]
    )
    return map_slots(_BARE, lambda key, slot: _with_values(slot, listed[key], labelled[key]) if key in listed else slot)


def _read_rows(file: Traversable, domain: Domain) -> list[Row]:
    with parsing(file):
        records = [{slot_name(column): cell for column, cell in record.items()} for record in read_json(file)]
        columns = [slot for slot in domain.slots if any(slot.name in record for record in records)]
        filled(columns, file, "every row")
        return [{slot.name: _cell(record.get(slot.name) or "", slot) for slot in columns} for record in records]


def _cell(text: str, slot: Slot) -> str | None:
    if text.strip() in ("", "?"):
        return None
    return read_time(text) if slot.type == "time" else text.strip()


def _column_values(tables: Mapping[str, Sequence[Row]], key: str) -> list[str]:
    domain, _, slot = key.partition(".")
    return sorted({str(row[slot]).lower() for row in tables.get(domain, ()) if row.get(slot)})


def _with_values(slot: Slot, listed: list[str], labelled: Counter[Scalar]) -> Slot:
    # A label that no second dialogue has is nearly always an annotator's slip.
    recurring = [str(value).lower() for value, count in labelled.most_common() if count > 1]
    # As a name, a bare number ("17") would be found in every time and price.
    usable = [value for value in recurring if "|" not in value and (slot.closed or not value.isdigit())]
    wordings = [*listed, *usable]
    values = {form: str(value) for form, value in one_spelling_each(wordings, SPELLINGS).items()}
    forms = {wording: normalise(wording, SPELLINGS) for wording in (*wordings, *MISSPELLINGS, *MISSPELLINGS.values())}
    forms |= {wording: normalise(value) for wording, value in _WORDINGS.items()}
    synonyms = {wording: values[form] for wording, form in forms.items() if values.get(form, wording) != wording}
    return replace(slot, values=tuple(sorted(values.values())), synonyms=synonyms, closed=slot.closed and bool(values))
