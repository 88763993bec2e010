"""Schema2QA (Xu et al. 2020): people's paraphrases of queries in ThingTalk, where those filter and sort one table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from importlib.resources.abc import Traversable
from random import Random

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers import schema2qa_values as made_up
from slotwise.corpora.readers.release import parsing, read_bytes
from slotwise.corpora.readers.sentences import (
    checked_relation,
    is_held_out,
    number_in,
    places_of,
    places_of_number,
    sentence,
    train_and_dev,
    turn_labels,
    value_of,
)
from slotwise.corpora.values import count_values, map_slots
from slotwise.dialogue import Dialogue, Domain, Edit, Labels, Relation, Scalar, Schema, Slot, Value
from slotwise.dialogue.state import revise_listed

_FILES = ("books", "people", "restaurants")
_DEV_QUERIES = 15  # One in this many.


def _shown(**names: str) -> dict[str, Slot]:
    return {field: Slot(name, informable=False) for field, name in names.items()}


_RATING = Slot("rating", type="number", range=(1, 5))
_REVIEWS = Slot("reviews", type="number", range=(13, 900))
_ADDRESS = {
    "address.addressLocality": Slot("city", values=made_up.CITIES),
    "address.addressRegion": Slot("state", values=made_up.STATES),
    "address.addressCountry": Slot("country", values=made_up.COUNTRIES),
    "address.postalCode": Slot("zip code", values=made_up.POSTCODES),
}
# Each table's slots by their ThingTalk fields. A query with any other field is left out.
_TABLES = {
    "book": {
        "id": Slot("title", values=made_up.TITLES, names_row=True),
        "author": Slot("author", values=made_up.PEOPLE, multiple=True),
        "award": Slot("awards", values=made_up.AWARDS, multiple=True),
        "inLanguage": Slot("language"),
        "bookFormat": Slot("format"),
        "bookEdition": Slot("edition", values=made_up.EDITIONS),
        "isbn": Slot("isbn", values=made_up.ISBNS),
        "numberOfPages": Slot("pages", type="number", range=(40, 1200)),
        "datePublished": Slot("published", type="date"),
        "aggregateRating.ratingValue": _RATING,
        "aggregateRating.reviewCount": _REVIEWS,
        "aggregateRating.ratingCount": replace(_REVIEWS, name="number of ratings"),
        **_shown(image="picture", url="website", description="description"),
    },
    "person": {
        "id": Slot("name", values=made_up.PEOPLE, names_row=True),
        "jobTitle": Slot("job title", values=made_up.JOBS),
        "worksFor": Slot("employers", values=made_up.COMPANIES, multiple=True),
        "alumniOf": Slot("education", values=made_up.SCHOOLS, multiple=True),
        "award": Slot("awards", values=made_up.AWARDS, multiple=True),
        "knowsLanguage": Slot("languages", multiple=True),
        **_ADDRESS,
        **_shown(telephone="phone", faxNumber="fax", email="email", image="photo", url="website"),
    },
    "restaurant": {
        "id": Slot("name", values=made_up.RESTAURANTS, names_row=True),
        "servesCuisine": Slot("cuisine", values=made_up.CUISINES, multiple=True),
        "priceRange": Slot("price range"),
        "aggregateRating.ratingValue": _RATING,
        "aggregateRating.reviewCount": _REVIEWS,
        "starRating.ratingValue": Slot("michelin stars", type="number", range=(1, 3)),
        **_ADDRESS,
        **_shown(geo="address", telephone="phone", openingHours="opening hours", image="photo", url="website"),
    },
    "review": {
        "author": Slot("author", values=made_up.PEOPLE),
        "datePublished": Slot("date", type="date"),
        "reviewRating.ratingValue": _RATING,
        **_shown(description="text"),
    },
}
_QUERY = re.compile(
    r"(?:\[ (?P<asked>[\w., ]+) \] of )?(?P<sort>sort \( (?P<by>[\w.]+) (?P<direction>asc|desc) of )?"
    r"@org\.schema\.\w+\.(?P<table>\w+) \( \)(?: filter (?P<filter>.+?))?(?(sort) \)(?: \[ [\w :]+ \])?) ;"
)
_CONDITION = re.compile(
    r"(?P<negated>! )?(?:(?:contains|in_array)~? \( (?P<list>[\w.]+) , (?P<items>.+) \)"
    r"|(?:\( )?(?P<field>[\w.]+) (?P<operator>=[=~]|[<>]=) (?P<value>.+?)(?(negated) \)))"
)
_PLACEHOLDER = re.compile(r"(?:QUOTED_STRING|NUMBER|DATE|GENERIC_ENTITY_\S+?)_\d")
_ANY_PLACEHOLDER = re.compile(r"[A-Z]{4}\S*_\d")
_LITERAL = re.compile(r'(?:null \S+ \( )?" ([^"]+) "(?: \))?|enum (\w+)')
_NEGATION = re.compile(r"n't\b|\b(not|no|never|neither|nor|without|except|but|other than|exclud\w+|non)\b")
_SUPERLATIVE = re.compile(r"\b(\w{2,}est|most|least|top|worst|minimum|maximum)\b")
_RELATIONS: dict[str, Relation] = {">=": "gte", "<=": "lte"}
_STRICT: dict[Relation, Relation] = {"gte": "gt", "lte": "lt"}
_TOKENISERS_SPACES = re.compile(r" (?=[.,?!]|'(?:s|m|d|ve|re|ll)\b|n't\b)")

_Condition = tuple[Slot, Relation, str]


def is_schema2qa(folder: Traversable) -> bool:
    return any(_file(folder, name).is_file() for name in _FILES)


def read_schema2qa(folder: Traversable, name: str) -> Corpus:
    files = {it: _file(folder, it) for it in _FILES if _file(folder, it).is_file()}
    queries = dict(pair for part, file in files.items() for pair in _read(part, file))
    dialogues = [dialogue for dialogue, _ in queries.values()]
    counts = count_values(dialogues)

    def filled(key: str, slot: Slot) -> Slot:
        return slot if slot.is_quantity else replace(slot, values=tuple(dict.fromkeys([*slot.values, *counts[key]])))

    schema = Schema(tuple(Domain(table, tuple(slots.values())) for table, slots in _TABLES.items()))
    readers = train_and_dev(dialogues, lambda it: is_held_out(queries[it.id][1], _DEV_QUERIES))
    return Corpus(name, map_slots(schema, filled), readers)


def _file(folder: Traversable, name: str) -> Traversable:
    return folder / name / "human-paraphrase.tsv"


def _read(part: str, file: Traversable) -> Iterator[tuple[str, tuple[Dialogue, str]]]:
    with parsing(file):
        for number, line in enumerate(read_bytes(file).decode().splitlines()):
            id_, (_, text, query) = f"{part}-{number}", line.split("\t")
            if found := _example(_TOKENISERS_SPACES.sub("", text), query.replace(" . ", "."), Random(id_)):
                yield id_, (sentence(id_, *found), query)


def _example(text: str, code: str, rng: Random) -> tuple[str, Labels] | None:
    if not (query := _QUERY.fullmatch(code)) or not (slots := _TABLES.get(table := query["table"].lower())):
        return None
    asked = query["asked"].split(" , ") if query["asked"] else []
    clauses = [_alternatives(it, slots) for it in query["filter"].split(" && ")] if query["filter"] else []
    if not all(clauses) or not slots.keys() >= {*asked, *filter(None, [query["by"]])}:
        return None
    conditions = [condition for clause in clauses for condition in clause]
    relations = {relation for _, relation, _ in conditions}
    # Some paraphrases lose the query's "or" or "not", or add one.
    if relations.isdisjoint(_STRICT) and (
        ("not" in relations) != bool(_NEGATION.search(text)) or any(len(it) > 1 for it in clauses) != (" or " in text)
    ):
        return None
    fillers = _fillers(conditions, rng)
    text = _PLACEHOLDER.sub(lambda it: fillers[it[0]][1] if it[0] in fillers else it[0], text)
    if _ANY_PLACEHOLDER.search(text) or (found := _state(clauses, fillers, text)) is None:
        return None
    order = None if _SUPERLATIVE.search(re.sub("at (least|most)", "", text)) else ""
    if query["sort"]:
        by = slots[query["by"]]
        order = "-" * (query["direction"] == "desc") + by.name if by.is_quantity else None
    return text, replace(turn_labels(table, *found, [slots[it].name for it in asked], order), acts=())


def _alternatives(clause: str, slots: Mapping[str, Slot]) -> list[_Condition]:
    """The conditions of which one must hold. There are none unless they are plain, and all of one slot."""
    found: list[_Condition] = []
    is_bracketed = clause.startswith("( ") and " || " in clause
    for part in (clause[2:-2] if is_bracketed else clause).split(" || "):
        if not (it := _CONDITION.fullmatch(part)) or not (slot := slots.get(it["list"] or it["field"])):
            return []
        relation: Relation = "not" if it["negated"] else _RELATIONS.get(it["operator"], "is")
        if not slot.informable or (it["negated"] and it["operator"] in _RELATIONS):
            return []
        found += [(slot, relation, value) for value in (it["items"] or it["value"]).strip("[ ]").split(" , ")]
    is_choice = all(slot is found[0][0] and relation == "is" for slot, relation, _ in found)
    return found if len(found) == 1 or is_choice else []


def _fillers(conditions: list[_Condition], rng: Random) -> dict[str, tuple[Scalar, str]]:
    """For each placeholder, a value of its slot and the words for it."""
    fillers: dict[str, tuple[Scalar, str]] = {}
    for slot, _, name in conditions:
        if name.startswith("DATE_") and slot.type == "date":
            day = date(1990, 1, 1) + timedelta(rng.randrange(12000))
            wordings = f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%b %Y}", day.isoformat()
            fillers[name] = day.isoformat(), rng.choice(wordings)
        elif name.startswith("NUMBER_") and slot.range:
            low, high = map(int, slot.range)
            number = rng.choice([3, 3.5, 4, 4.2, 4.5]) if slot is _RATING else rng.randint(low, high)
            fillers[name] = number, str(number)
        elif _PLACEHOLDER.fullmatch(name) and slot.values:
            value = rng.choice([it for it in slot.values if (it, it) not in fillers.values()])
            fillers[name] = value, rng.choice([str(value), str(value).lower()])
    return fillers


def _state(
    clauses: list[list[_Condition]], fillers: Mapping[str, tuple[Scalar, str]], text: str
) -> tuple[dict[str, Value], dict[str, tuple[int, int]]] | None:
    said: dict[str, list[list[Edit]]] = defaultdict(list)
    spans, slots = {}, {clause[0][0].name: clause[0][0] for clause in clauses}
    for clause in clauses:
        found = [it for condition in clause if (it := _edit(condition, fillers, text))]
        if len(found) < len(clause):
            return None
        said[clause[0][0].name].append([edit for edit, _ in found])
        spans[clause[0][0].name] = found[0][1]
    values = {name: _value(slots[name], own) for name, own in said.items()}
    kept = {name: value for name, value in values.items() if value is not None}
    return (kept, spans) if len(kept) == len(values) else None


def _value(slot: Slot, clauses: list[list[Edit]]) -> Value | None:
    edits, choices = [edit for clause in clauses for edit in clause], [it for it in clauses if len(it) > 1]
    if len(choices) > 1 or len({edit.value for edit in edits}) < len(edits):
        return None
    if not slot.multiple:
        # One cell cannot equal two values.
        return value_of(edits) if sum(it[0].relation == "is" for it in clauses) < 2 else None
    value = revise_listed(None, [it[0] for it in clauses if len(it) == 1], either=False, afresh=False)
    return revise_listed(value, choices[0], either=True, afresh=False) if choices else value


def _edit(
    condition: _Condition, fillers: Mapping[str, tuple[Scalar, str]], text: str
) -> tuple[Edit, tuple[int, int]] | None:
    slot, relation, code = condition
    value: Scalar
    if code in fillers:
        value, places = fillers[code][0], places_of(fillers[code][1], text)
    elif slot.type == "number" and (number := number_in(code)) is not None:
        value, places = number, places_of_number(number, text)
    elif slot.type == "string" and (literal := _LITERAL.fullmatch(code)):
        value = literal[1] or re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", literal[2].removesuffix("Format")).lower()
        places = places_of(value, text)
    else:
        return None
    if len(places) != 1 or (slot.range and not isinstance(value, str) and value > slot.range[1]):
        return None
    if not slot.is_quantity:
        return Edit(relation, value), places[0]
    # ThingTalk has no strict bounds, so the words decide.
    is_strict = " than " in text and not _NEGATION.search(text) and not re.search(r"\b(equal|or)\b", text)
    checked = checked_relation(_STRICT.get(relation, relation) if is_strict else relation, text, places[0])
    return (Edit(checked, value), places[0]) if checked else None
