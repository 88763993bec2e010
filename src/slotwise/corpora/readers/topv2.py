"""TOPv2 (Chen et al. 2020): requests to an assistant, whose nested parses are flattened to their outer slots."""

import re
from collections.abc import Iterator, Mapping
from importlib.resources.abc import Traversable

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_bytes
from slotwise.corpora.readers.sentences import Tag, sentence, tagged_labels, train_and_dev, unlisted_domain
from slotwise.dialogue import Dialogue, Schema

# Each domain's slots and their plain names. A sentence with a rarer slot is left out.
_SLOTS = {
    "alarm": {
        "DATE_TIME": "time",
        "DATE_TIME_RECURRING": "repeats",
        "DURATION": "duration",
        "PERIOD": "interval",
        "ALARM_NAME": "name",
    },
    "event": {
        "CATEGORY_EVENT": "category",
        "NAME_EVENT": "name",
        "ATTRIBUTE_EVENT": "features",
        "DATE_TIME": "date",
        "LOCATION": "location",
    },
    "messaging": {
        "RECIPIENT": "recipient",
        "SENDER": "sender",
        "GROUP": "group",
        "CONTENT_EXACT": "text",
        "TYPE_CONTENT": "media type",
        "TYPE_REACTION": "reaction",
        "RESOURCE": "app",
        "TAG_MESSAGE": "status",
        "DATE_TIME": "date",
    },
    "music": {
        "MUSIC_ARTIST_NAME": "artist",
        "MUSIC_GENRE": "genre",
        "MUSIC_TRACK_TITLE": "song title",
        "MUSIC_ALBUM_TITLE": "album",
        "MUSIC_PLAYLIST_TITLE": "playlist",
        "MUSIC_PROVIDER_NAME": "provider",
    },
    "navigation": {
        "SOURCE": "origin",
        "DESTINATION": "destination",
        "LOCATION": "area",
        "PATH": "route",
        "PATH_AVOID": "roads to avoid",
        "OBSTRUCTION_AVOID": "obstruction to avoid",
        "ROAD_CONDITION": "road condition",
        "METHOD_TRAVEL": "travel mode",
        "DATE_TIME": "date",
        "DATE_TIME_DEPARTURE": "departure time",
        "DATE_TIME_ARRIVAL": "arrival time",
    },
    "reminder": {
        "TODO": "task",
        "TODO_NEW": "new task",
        "DATE_TIME": "due date",
        "DATE_TIME_NEW": "new due date",
        "RECURRING_DATE_TIME": "repeats",
    },
    "timer": {"DATE_TIME": "duration", "TIMER_NAME": "name"},
    "weather": {
        "LOCATION": "location",
        "DATE_TIME": "date",
        "WEATHER_ATTRIBUTE": "conditions",
        "WEATHER_TEMPERATURE_UNIT": "unit",
    },
}
_LABELS = {"messaging": "message", "navigation": "trip", "weather": "forecast"}
# These tag words such as "me", "all" and "timer", which no table would have a column for.
_NO_VALUES = re.compile(r"PERSON_REMINDED|AMOUNT|ORDINAL|METHOD_TIMER|METHOD_RETRIEVAL_\w+|MUSIC_TYPE|UNIT_DISTANCE")
_TIMES = re.compile(r"DATE_TIME|DURATION")
_PREPOSITION = re.compile(r"(at|on|for|to) ", re.IGNORECASE)
_DEV = "weather"


def is_topv2(folder: Traversable) -> bool:
    return bool(_files(folder))


def read_topv2(folder: Traversable, name: str) -> Corpus:
    files = _files(folder)
    domains = (unlisted_domain(it, _LABELS.get(it, it), _SLOTS[it].values()) for it in dict.fromkeys(files.values()))
    dialogues = (dialogue for file, domain in files.items() for dialogue in _read(folder / file, domain))
    return Corpus(name, Schema(tuple(domains)), train_and_dev(dialogues, lambda it: it.domains == (_DEV,)))


def _files(folder: Traversable) -> dict[str, str]:
    names = {f"{domain}_{part}.tsv": domain for domain in _SLOTS for part in ("train", "eval")}
    return {name: domain for name, domain in names.items() if (folder / name).is_file()}


def _read(file: Traversable, domain: str) -> Iterator[Dialogue]:
    with parsing(file):
        for number, line in enumerate(read_bytes(file).decode().strip().split("\n")[1:]):
            _, text, parse = line.split("\t")
            # An unsupported request names places and times that nobody tagged. A name that holds an intent is a time.
            if "IN:UNSUPPORTED" in parse or "[SL:ALARM_NAME [IN:" in parse:
                continue
            tags = _outer_tags(text, parse, _SLOTS[domain])
            if tags is not None and (labels := tagged_labels(domain, text, tags)):
                yield sentence(f"{file.name.removesuffix('.tsv')}-{number}", text, labels)


def _outer_tags(text: str, parse: str, names: Mapping[str, str]) -> list[Tag] | None:
    tags = []
    opened: list[tuple[str, int]] = []
    place = 0
    for token in parse.split():
        if token.startswith(("[IN:", "[SL:")):
            opened.append((token[4:], len(text) - len(text[place:].lstrip())))
        elif token != "]":
            if (place := text.find(token, place)) < 0:
                return None
            place += len(token)
        else:
            slot, start = opened.pop()
            if len(opened) != 1 or _NO_VALUES.fullmatch(slot):
                continue
            if slot not in names:
                return None
            lead = _TIMES.search(slot) and _PREPOSITION.match(text, start, place)
            tags.append(Tag(names[slot], lead.end() if lead else start, place))
    return tags
