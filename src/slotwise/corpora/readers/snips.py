"""SNIPS (Coucke et al. 2018): requests of seven intents, each of which becomes a domain."""

import json
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from itertools import accumulate

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_bytes
from slotwise.corpora.readers.sentences import Tag, sentence, tagged_labels, train_and_dev, unlisted_domain
from slotwise.dialogue import Dialogue, Schema

_PLACE = {"city": "city", "state": "state", "country": "country", "spatial_relation": "distance"}
# Each intent's label, and its slots' plain names. Tags on words such as "my" and "this" have no slot.
_INTENTS = {
    "AddToPlaylist": (
        "playlist entry",
        {"playlist": "playlist", "artist": "artist", "entity_name": "title", "music_item": "item type"},
    ),
    "BookRestaurant": (
        "restaurant",
        {
            **_PLACE,
            "restaurant_name": "name",
            "restaurant_type": "type",
            "cuisine": "cuisine",
            "served_dish": "dish",
            "facility": "amenity",
            "sort": "rating",
            "poi": "landmark",
            "timeRange": "date and time",
            "party_size_number": "party size",
            "party_size_description": "guest names",
        },
    ),
    "GetWeather": (
        "forecast",
        {
            **_PLACE,
            "geographic_poi": "park",
            "timeRange": "date and time",
            "condition_description": "conditions",
            "condition_temperature": "temperature",
        },
    ),
    "PlayMusic": (
        "music",
        {
            **{name: name for name in ("artist", "album", "track", "playlist", "genre", "year")},
            "music_item": "item type",
            "service": "streaming service",
            "sort": "ranking",
        },
    ),
    "RateBook": (
        "book review",
        {
            "object_name": "title",
            "object_type": "type",
            "object_part_of_series_type": "type",
            "rating_value": "rating",
            "best_rating": "maximum rating",
        },
    ),
    "SearchCreativeWork": ("work", {"object_name": "title", "object_type": "category"}),
    "SearchScreeningEvent": (
        "screening",
        {
            "movie_name": "movie title",
            "location_name": "cinema name",
            "timeRange": "showtime",
            "spatial_relation": "distance",
        },
    ),
}
# TOPv2 holds out its weather too, so that the subject stays unseen in a mix of both.
_DEV = "GetWeather"
_QUESTIONS = ("GetWeather", "SearchScreeningEvent")


def is_snips(folder: Traversable) -> bool:
    return any(_file(folder, intent).is_file() for intent in _INTENTS)


def read_snips(folder: Traversable, name: str) -> Corpus:
    present = [intent for intent in _INTENTS if _file(folder, intent).is_file()]
    schema = Schema(tuple(unlisted_domain(it, _INTENTS[it][0], _INTENTS[it][1].values()) for it in present))
    dialogues = (dialogue for intent in present for dialogue in _read(_file(folder, intent), intent))
    return Corpus(name, schema, train_and_dev(dialogues, lambda it: it.domains == (_DEV,)))


def _file(folder: Traversable, intent: str) -> Traversable:
    return folder / intent / f"train_{intent}_full.json"


def _read(file: Traversable, intent: str) -> Iterator[Dialogue]:
    names = _INTENTS[intent][1]
    with parsing(file):
        # The release's PlayMusic file has a few bytes that are not UTF-8.
        for number, record in enumerate(json.loads(read_bytes(file).decode(errors="ignore"))[intent]):
            parts = record["data"]
            text, ends = "".join(it["text"] for it in parts), accumulate(len(it["text"]) for it in parts)
            tags = [
                Tag(names[part["entity"]], end - len(part["text"]), end)
                for part, end in zip(parts, ends, strict=True)
                if part.get("entity") in names
            ]
            if labels := tagged_labels(intent, text, tags, None if intent in _QUESTIONS else ()):
                yield sentence(f"{intent}-{number}", text.rstrip(), labels)
