"""KVRET, also called SMD (Eric et al. 2017): a driver and an in-car assistant, with a table for each dialogue.

The release's slot labels are free text, often in the wrong slot or taken from the assistant's own reply. As in
Sequicity, a state keeps only the slots that a driver constrains, and the labels that name a listed entity.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, cast

from slotwise.corpora.corpus import SPLITS, Corpus
from slotwise.corpora.readers.release import filled, parsing, read_json
from slotwise.corpora.seeds import read_seeds
from slotwise.dialogue import Dialogue, Domain, Labels, Row, Schema, Seed, Slot, Turn, Value
from slotwise.language.normalise import normalise

SIZES = {"train": 2425, "dev": 302, "test": 304}

_TASKS = {
    "navigate": "find a place nearby and the way there",
    "schedule": "look up or add an event in the calendar",
    "weather": "get a weather forecast",
}
_DESCRIPTIONS = {
    "navigate": {
        "poi": "the name of the place",
        "poi_type": "the kind of place",
        "address": "the street address of the place",
        "distance": "how far away the place is",
        "traffic_info": "the traffic on the way",
    },
    "schedule": {
        "event": "what the event is",
        "date": "the day of the event",
        "time": "the time of the event",
        "party": "who attends the event",
        "room": "the room of the event",
        "agenda": "what the event is about",
    },
    "weather": {
        "location": "the city of the forecast",
        "date": "the day or days of the forecast",
        "weather_attribute": "the kind of weather",
        "temperature": "the lowest and the highest temperature",
    },
}
_LOOKED_UP = ("poi", "address", "distance", "traffic_info", "temperature")
_LABELS = {"poi": "place", "poi_type": "kind of place", "traffic_info": "traffic", "weather_attribute": "weather"}
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORECAST = re.compile(r"(.*), low of (\w+), high of (\w+)")


def is_kvret(folder: Traversable) -> bool:
    return bool(_split_files(folder))


def read_kvret(folder: Traversable, name: str) -> Corpus:
    with parsing(file := folder / "kvret_entities.json"):
        schema = _schema(entities := read_json(file))

    def read_split(split: str, source: Traversable) -> list[Dialogue]:
        dialogues = list(_read_split(source, schema))
        # States keep only the listed entities. The release's dialogues use every list.
        for kind, listed in entities.items() if len(dialogues) == SIZES[split] else ():
            filled(listed, file, f"the list for {kind!r}")
        return dialogues

    readers = {split: partial(read_split, split, source) for split, source in _split_files(folder).items()}
    return Corpus(name, schema, readers, release_sizes=SIZES, seeds=partial(_seeds, folder / "domain_descriptions"))


def _split_files(folder: Traversable) -> dict[str, Traversable]:
    return {split: file for split in SPLITS if (file := folder / f"kvret_{split}_public.json").is_file()}


def _seeds(folder: Traversable) -> list[Seed]:
    files = (folder / f"{domain}.tsv" for domain in _TASKS)
    return [seed for file in files if file.is_file() for seed in read_seeds(cast(Path, file), annotated_only=True)]


def _schema(entities: Any) -> Schema:
    listed = {
        **entities,
        "poi": [place["poi"] for place in entities["poi"]],
        "address": [place["address"] for place in entities["poi"]],
        "distance": [f"{miles} miles" for miles in entities["distance"]],
        "temperature": [f"{degrees}f" for degrees in entities["temperature"]],
    }

    def slot(domain: str, name: str) -> Slot:
        given = [*_WEEK, *entities["weekly_time"]] if (domain, name) == ("weather", "date") else listed[name]
        values = tuple(dict.fromkeys(value.lower() for value in given))
        # People say "the dentist" and "gas".
        short = {value.split()[0]: value for value in values if " " in value and name in ("event", "poi_type")}
        return Slot(
            name,
            _DESCRIPTIONS[domain][name],
            values=values,
            synonyms=short,
            informable=name not in _LOOKED_UP,
            names_row=name == "poi",
            label=_LABELS.get(name, ""),
        )

    domains = (Domain(name, tuple(slot(name, it) for it in _DESCRIPTIONS[name]), task) for name, task in _TASKS.items())
    return Schema(tuple(domains))


def _read_split(file: Traversable, schema: Schema) -> Iterator[Dialogue]:
    entities = {domain.name: _entities(domain) for domain in schema.domains}
    with parsing(file):
        for record in read_json(file):
            scenario = record["scenario"]
            with parsing(file, scenario["uuid"]):
                domain = scenario["task"]["intent"]
                turns, labels = _exchanges(record["dialogue"], domain, entities[domain])
                rows = [row for item in scenario["kb"]["items"] or () for row in _rows(item, domain)]
                yield Dialogue(scenario["uuid"], tuple(turns), tuple(labels), (domain,), {domain: rows})


def _entities(domain: Domain) -> dict[str, tuple[str, Value]]:
    """The slot and the value for each wording's form."""
    return {
        _form(wording): (slot.name, value)
        for slot in domain.slots
        if slot.informable
        for wording, value in [*slot.synonyms.items(), *((str(value), value) for value in slot.values)]
    }


def _form(wording: str) -> str:
    return normalise(re.sub(r"(?<=\w\w)s\b|'s\b", "", wording.lower()))


def _exchanges(
    utterances: list[Any], domain: str, entities: Mapping[str, tuple[str, Value]]
) -> tuple[list[Turn], list[Labels]]:
    """The labels come with the assistant's turn, so a driver who gets no answer has none."""
    turns: list[Turn] = []
    labels: list[Labels] = []
    constraints: dict[str, Value] = {}
    system = ""
    for utterance in utterances:
        data = utterance["data"]
        text = data["utterance"].strip()
        if utterance["turn"] == "driver":
            turns.append(Turn(system, text))
            labels.append(Labels(domain=domain))
            system = ""
            continue
        given = {name: label for name, label in data["slots"].items() if label.strip()}
        for name, label in given.items():
            entity = entities.get(_form(label)) or entities.get(_form(label.split()[0]))
            if entity and (name not in _LOOKED_UP or name == "distance"):
                constraints = constraints | dict([entity])
        # The release marks as requested the slots that the driver gave, too.
        asked = sorted(f"{domain}.{name}" for name, is_so in data["requested"].items() if is_so and name not in given)
        if labels and labels[-1].response is None:
            labels[-1] = Labels(
                {domain: constraints} if constraints else {}, tuple(asked), response=text, domain=domain
            )
        system = text
    return turns, labels


def _rows(item: Any, domain: str) -> Iterator[Row]:
    """A city's forecast gives a row for each day, and for today and tomorrow."""
    if domain != "weather":
        yield {name: None if (cell := item.get(name, "-")) == "-" else cell for name in _DESCRIPTIONS[domain]}
        return
    tomorrow = _WEEK[(_WEEK.index(item["today"]) + 1) % len(_WEEK)]
    for date, day in {"today": item["today"], "tomorrow": tomorrow, **dict(zip(_WEEK, _WEEK, strict=True))}.items():
        if found := _FORECAST.fullmatch(item[day]):
            kind, span = found[1], f"{found[2]} to {found[3]}"
            yield {"location": item["location"], "date": date, "weather_attribute": kind, "temperature": span}
