"""The mistakes and gaps that training puts into a turn, so that the ranker learns to cope with them."""

from dataclasses import replace
from random import Random

from slotwise.dialogue import DONTCARE, Context, Turn, Value
from slotwise.dialogue.spoken import as_typed, confirmed, drawn_text
from slotwise.systems.ranker.candidates import Candidate, copied
from slotwise.systems.ranker.catalogue import is_pointable, plain
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.examples import Example
from slotwise.systems.ranker.features import Reading
from slotwise.systems.ranker.inputs import NOTHING, Arrays
from slotwise.systems.ranker.targets import Wanted, find_words


def as_heard(example: Example, config: RankerConfig, chance: Random) -> Context:
    """A spoken turn as its transcript or as one of its hypotheses."""
    schema, (*earlier, turn), previous = example.context
    if turn.asr:
        turn = as_typed(turn, drawn_text(turn, example.labels, config.transcript_rate, config.asr_temperature, chance))
    return Context(schema, (*earlier, turn), previous)


def corrupt_state(reading: Reading, wanted: Wanted, chance: Random) -> Reading:
    """Spoil the previous state where the user's last two messages show the truth.

    A value is lost, or swapped for another, or put in another slot that could take it. A mistake that the text could
    not reveal would only teach the model to guess.
    """
    said = [candidate for candidate in reading.candidates if candidate.distance in (0, 2) and candidate.tokens]
    evident = [
        candidate
        for candidate in said
        if candidate.value == wanted.get(candidate.slot)
        and (candidate.distance == 0 or reading.ages.get(candidate.slot) == 1)
    ]
    if not evident:
        return reading
    truth, catalogue = chance.choice(evident), reading.layout.catalogue
    values = {slot: value for slot, value in reading.values.items() if slot != truth.slot}
    if truth.distance == 0:
        mistakes = [(truth.slot, value) for value in (*catalogue.slots[truth.slot].values, DONTCARE)]
    else:
        mistakes = [(other.slot, other.value) for other in said if other.distance and _could_be_misread(truth, other)]
    mistakes = [(slot, value) for slot, value in mistakes if slot == truth.slot or slot not in values | wanted]
    ages = {slot: reading.ages[slot] for slot in values}
    if mistakes and (truth.distance == 0 or chance.random() < 0.5):
        slot, value = chance.choice(mistakes)
        values[slot], ages[slot] = value, 1 if truth.distance else chance.randint(1, 3)
    return _with_state(reading, values, ages)


def lose_confirmed(reading: Reading, wanted: Wanted, turn: Turn) -> Reading:
    """Drop from the previous state the right values that the system asks to confirm, as though they were misheard."""
    numbers = reading.layout.catalogue.numbers
    asked = {(numbers.get(act.slot), plain(act.value)) for act in confirmed(turn.system_acts or ())}
    lost = {slot for slot, value in wanted.items() if isinstance(value, str) and (slot, plain(value)) in asked}
    values = {slot: value for slot, value in reading.values.items() if slot not in lost}
    return _with_state(reading, values, {slot: reading.ages[slot] for slot in values})


def unlist_value(reading: Reading, wanted: Wanted, chance: Random) -> Reading:
    """Withhold a new value from the candidates, as though the schema lacked it."""
    if not (found := _new_open_values(reading, wanted)):
        return reading
    wording, (first, last) = chance.choice(found)
    listed = reading.layout.listed
    disowned = [each._replace(slot=NOTHING) if plain(each.value) == wording else each for each in listed]
    kept = [
        candidate
        for candidate in reading.candidates[len(listed) :]
        if plain(candidate.value) != wording
        and not (candidate.origin == "partial" and candidate.tokens and first <= candidate.tokens[0] <= last)
    ]
    return replace(reading, candidates=disowned + kept)


def mask_value(reading: Reading, wanted: Wanted, arrays: Arrays, mask: int, chance: Random) -> None:
    """Hide the words of a new value from the encoder."""
    if found := _new_open_values(reading, wanted):
        _, (first, last) = chance.choice(found)
        arrays["tokens"][first : last + 1] = mask


def _with_state(reading: Reading, values: dict[int, Value], ages: dict[int, int]) -> Reading:
    candidates = [candidate for candidate in reading.candidates if candidate.origin != "copied"]
    return replace(reading, values=values, ages=ages, candidates=candidates + copied(reading.layout.catalogue, values))


def _new_open_values(reading: Reading, wanted: Wanted) -> list[tuple[str, tuple[int, int]]]:
    """The values that this turn gives to open slots, each with its first and last token."""
    return [
        (plain(value), tokens)
        for slot, value in wanted.items()
        if isinstance(value, str)
        and value != reading.values.get(slot)
        and is_pointable(reading.layout.catalogue.slots[slot])
        and (tokens := find_words(reading, value))
    ]


def _could_be_misread(truth: Candidate, other: Candidate) -> bool:
    """Other words for the same slot, or the same words for another slot."""
    return (other.slot == truth.slot) != (other.tokens == truth.tokens)
