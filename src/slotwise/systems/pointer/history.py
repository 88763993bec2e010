"""A dialogue as one sequence of words, and the way from a span of it to a slot's value."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, get_args

from rapidfuzz import process

from slotwise.dialogue import Scalar, Span, Turn
from slotwise.dialogue.spoken import hypotheses
from slotwise.language.mentions import Origin
from slotwise.language.normalise import normalise
from slotwise.language.tokens import Word, split
from slotwise.systems.classic.ontology import Ontology
from slotwise.systems.pointer.config import PointerConfig
from slotwise.systems.understanding import understander

SPEAKERS = ("system", "user")
ENDS = ("<system>", "<user>")

_LEAST_LIKENESS = 75


class Utterance(NamedTuple):
    turn: int
    speaker: int
    text: str
    words: tuple[Word, ...]
    first: int
    """The place of its first word in the history. It is negative if the beginning was cut off."""


class History(NamedTuple):
    words: list[str]
    """Each utterance is followed by its speaker's end mark."""
    speakers: list[int]
    utterances: list[Utterance]

    def utterance_at(self, place: int) -> Utterance:
        return next(each for each in reversed(self.utterances) if each.first <= place)


class Mention(NamedTuple):
    slot: str
    value: str
    """In its normal form."""
    first: int
    last: int


def read_history(turns: Sequence[Turn], config: PointerConfig, ontology: Ontology) -> History:
    """The newest `history_words` words. A spoken turn is read from its best hypothesis."""
    backwards, count = [], 0
    for number in reversed(range(len(turns))):
        turn = turns[number]
        system = turn.system if config.system_side == "text" else _spelt_acts(turn, ontology)
        for speaker, text in ((1, hypotheses(turn, 1)[0][0]), (0, system)):
            if count < config.history_words:
                count += len(split(text)) + 1
                backwards.append(Utterance(number, speaker, text, split(text), -count))
        if count >= config.history_words:
            break
    kept = min(count, config.history_words)
    utterances = [each._replace(first=each.first + kept) for each in reversed(backwards)]
    words = [word for each in utterances for word in (*(it.text for it in each.words), ENDS[each.speaker])]
    speakers = [each.speaker for each in utterances for _ in range(len(each.words) + 1)]
    return History(words[-kept:], speakers[-kept:], utterances)


def mentions(history: History, turns: Sequence[Turn], ontology: Ontology) -> list[Mention]:
    """Where the history spells out a known value. This gives training its spans; tracking does not use it."""
    return [
        Mention(slot, value, each.first + first, each.first + last)
        for each in history.utterances
        for slot, value, first, last in _mentions(each.text, turns[each.turn].local_now, ontology)
        if each.first + first >= 0
    ]


def value_at(
    history: History, first: int, last: int, slot: str, turns: Sequence[Turn], ontology: Ontology
) -> tuple[Scalar | None, Span | None]:
    """The value that some words stand for, in the schema's spelling if it has one, and where the turn has them."""
    utterance = history.utterance_at(first)
    turn, speaker = turns[utterance.turn], SPEAKERS[utterance.speaker]
    words = utterance.words[first - utterance.first : last - utterance.first + 1]
    if not words:
        return None, None
    start, end = words[0].start, words[-1].end
    span = Span(utterance.turn, speaker, start, end) if utterance.text == getattr(turn, speaker) else None
    finder, column = understander(ontology.schema).finder, ontology.schema.slots[slot]
    overlapping = [
        mention
        for mention in finder.mentions(utterance.text, turn.local_now)
        if mention.entry.kind == "value" and finder.keys[mention.entry.number] == slot
        if mention.start < end and start < mention.end
    ]
    # An unlisted value may hold a listed one, as "south indian" does, so an open slot's mention must cover the span.
    is_open = column.type == "string" and not column.closed
    fitting = [it for it in overlapping if not is_open or (it.start <= start and end <= it.end)]
    if fitting:
        return min(fitting, key=lambda it: (it.nested, get_args(Origin).index(it.origin))).entry.value, span
    said = " ".join(utterance.text[start:end].lower().split())
    if is_open:
        return (said, span) if any(map(str.isalnum, said)) else (None, None)
    nearest = process.extractOne(said, [str(value).lower() for value in column.values], score_cutoff=_LEAST_LIKENESS)
    return (column.values[nearest[2]], span) if nearest and column.type == "string" else (None, None)


@lru_cache(maxsize=1 << 16)
def _mentions(text: str, now: datetime | None, ontology: Ontology) -> list[Mention]:
    finder = understander(ontology.schema).finder
    starts = {word.start: place for place, word in enumerate(split(text))}
    ends = {word.end: place for place, word in enumerate(split(text))}
    return [
        Mention(finder.keys[entry.number], normalise(entry.value), starts[start], ends[end])
        for entry, _, start, end, nested in finder.mentions(text, now)
        if entry.kind == "value" and not nested and start in starts and end in ends
    ]


def _spelt_acts(turn: Turn, ontology: Ontology) -> str:
    """`request food`, or `inform thai`: a goal's value stands for its slot."""
    return " ".join(
        f"{act.replace('-', '_')} {value if value and slot in ontology.goals else slot.partition('.')[2]}"
        for act, slot, value in understander(ontology.schema).system_acts(turn)
    )
