"""What the corpora of single sentences share. A sentence becomes a dialogue of one turn, about one domain."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from slotwise.dialogue import Dialogue, Domain, Edit, Labels, Relation, Slot, Turn, Value, revise, scalars
from slotwise.language import read_values
from slotwise.language.comparisons import Surroundings

_CONJUNCTION = re.compile(r"\s*(,|/|&|,? ?(and|or)\b)\s*", re.IGNORECASE)
_COMPARATIVE = re.compile(
    r"\b(?P<negated>(no|not) )?((?P<less>less|fewer|lower|smaller|earlier|shorter)|more|greater|higher|larger|bigger)"
    r"( [a-z]+){0,3} than $",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"-?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?")


class Tag(NamedTuple):
    """The characters of a text that are a slot's value."""

    slot: str
    start: int
    end: int


def turn_labels(
    domain: str,
    values: Mapping[str, Value],
    spans: Mapping[str, tuple[int, int]],
    requests: Iterable[str] | None = None,
    order: str | None = None,
) -> Labels:
    """Labels from the names of one domain's slots. An `order` that descends starts with a minus."""
    return Labels(
        state={domain: dict(values)} if values else {},
        requests=None if requests is None else tuple(f"{domain}.{slot}" for slot in requests),
        spans={f"{domain}.{slot}": span for slot, span in spans.items()},
        domain=domain,
        order=order and f"{'-' * order.startswith('-')}{domain}.{order.removeprefix('-')}",
    )


def sentence(id_: str, text: str, labels: Labels, system: str = "") -> Dialogue:
    return Dialogue(id_, (Turn(system, text),), (labels,), (str(labels.domain),))


def tagged_labels(domain: str, text: str, tags: Iterable[Tag], requests: Iterable[str] | None = None) -> Labels | None:
    """None where a slot is tagged twice and no conjunction shows two values, as in "tomorrow, say at nine"."""
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for slot, start, end in sorted(tags):
        words = text[start:end]
        if not words.strip():
            return None
        places[slot].append((end - len(words.lstrip()), start + len(words.rstrip())))
    values: dict[str, Value] = {}
    for slot, spans in places.items():
        if not all(_CONJUNCTION.fullmatch(text[one[1] : other[0]]) for one, other in pairwise(spans)):
            return None
        said = list(dict.fromkeys(text[start:end] for start, end in spans))
        values[slot] = {"any_of": [*said]} if len(said) > 1 else said[0]
    return turn_labels(domain, values, {slot: spans[0] for slot, spans in places.items()}, requests)


def unlisted_domain(name: str, label: str, slots: Iterable[str]) -> Domain:
    """A domain of text slots that list no values, so that a tracker must find each value in the text."""
    return Domain(name, tuple(map(Slot, dict.fromkeys(slots))), label=label)


def is_held_out(key: str, one_in: int) -> bool:
    """The same keys are chosen in every run, whatever else the corpus holds."""
    return zlib.crc32(key.encode()) % one_in == 0


def train_and_dev(
    dialogues: Iterable[Dialogue], is_dev: Callable[[Dialogue], bool]
) -> dict[str, Callable[[], Iterable[Dialogue]]]:
    """A corpus's `readers`, for the splits that get a dialogue."""
    splits: dict[str, list[Dialogue]] = {"train": [], "dev": []}
    for dialogue in dialogues:
        splits["dev" if is_dev(dialogue) else "train"].append(dialogue)
    return {name: own.copy for name, own in splits.items() if own}


def places_of(wording: str, text: str) -> list[tuple[int, int]]:
    """Where the text has this wording in any case, other than inside a longer Latin word or number."""
    wording, lowered = wording.lower(), text.lower()
    if not wording or len(lowered) != len(text):
        return []
    starts = (start for start in range(len(text)) if lowered.startswith(wording, start))
    spans = ((start, start + len(wording)) for start in starts)
    return [span for span in spans if not any(_is_inside_a_word(lowered, place) for place in span)]


def places_of_number(number: float, text: str, language: str = "en") -> list[tuple[int, int]]:
    """Where the text has the number in figures, or else in words."""
    return (
        places_of(f"{number}", text)
        or places_of(f"{number:,}", text)
        or [(it.start, it.end) for it in read_values(text, language, types=["number"]) if it.value == number]
    )


def _is_inside_a_word(text: str, place: int) -> bool:
    pair, around = text[max(place - 1, 0) : place + 1], text[max(place - 2, 0) : place + 2]
    return (len(pair) == 2 and pair.isascii() and pair.isalnum()) or bool(re.search(r"\d[.,]\d", around))


def number_in(text: str) -> int | float | None:
    """The number, if the text is one and no more."""
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", ""))
    return int(number) if number.is_integer() else number


def value_of(edits: Sequence[Edit]) -> Value | None:
    """One slot's conditions as its value, or None where some of them contradict others."""
    value = revise(None, edits)
    return value if value is not None and len(scalars(value)) == len(edits) else None


def checked_relation(relation: Relation, text: str, span: tuple[int, int], language: str = "en") -> Relation | None:
    """A query's relation to a number, made as strict as the words around it. None where they contradict it."""
    stated = Surroundings(text, *span, language).bound
    if not stated and (words := _COMPARATIVE.search(text, 0, span[0])):  # As in "a lower score than 5".
        stated = ("gte" if words["less"] else "lte") if words["negated"] else "lt" if words["less"] else "gt"
    if relation == "is":
        return None if stated in ("gt", "lt") else relation
    return relation if stated is None else stated if stated[0] == relation[0] else None
