"""Data augmentation: other names and values, so that a model reads a schema and copies values, and recalls neither."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

from pydantic import BaseModel, NonNegativeInt, PositiveInt

from slotwise.corpora.readers import sgd_x
from slotwise.dialogue import Dialogue, Domain, Scalar, Schema, Slot, flatten, nest
from slotwise.systems.shared.base import Rate, TrainingData

# A slot with fewer values is often paraphrased ("downtown"), and the paraphrase would keep the old value.
_MANY_VALUES = 12


class Augmentation(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """How a corpus is augmented. A recipe has these settings under `mix.variety`."""

    schemas: PositiveInt = 1
    """The dialogues are shared among this many versions of the schema. The first is the corpus's own."""
    sgd_x: bool = False
    """The other versions of SGD's schema take turns at the five rewordings of SGD-X."""
    names: dict[str, tuple[str, ...]] = {}
    """For a slot's or a domain's name, what the other versions may call it."""
    unlisted: Rate = 0
    """The probability that, in one of those, an open slot lists no values."""
    bystanders: NonNegativeInt = 0
    """In those, a dialogue is offered up to this many more domains than its own."""
    swap: Rate = 0
    """The probability that a value is replaced by another throughout a dialogue."""


def augment(data: TrainingData, config: Augmentation, seed: int) -> Iterator[TrainingData]:
    """Yield `config.schemas` versions of the data, which share its dialogues among them."""
    rng = Random(seed)
    dialogues = [swap_values(each, data.schema, config.swap, rng) for each in data.dialogues]
    versions = [rng.randrange(config.schemas) for _ in dialogues]
    for version in range(config.schemas):
        own = [each for each, number in zip(dialogues, versions, strict=True) if number == version]
        if version == 0:
            yield data._replace(dialogues=own)
            continue
        schema = sgd_x.reworded_schema(data.schema, version % sgd_x.VERSIONS + 1) if config.sgd_x else data.schema
        schema = replace(schema, domains=tuple(_domain(it, config, rng) for it in schema.domains))
        own = [_with_bystanders(each, schema, config.bystanders, f"{seed} {version}") for each in own]
        yield data._replace(schema=schema, dialogues=own)


def _domain(domain: Domain, config: Augmentation, rng: Random) -> Domain:
    slots = tuple(_slot(slot, config, rng) for slot in domain.slots)
    return replace(domain, slots=slots, label=rng.choice([domain.label, *config.names.get(domain.name, ())]))


def _slot(slot: Slot, config: Augmentation, rng: Random) -> Slot:
    if not slot.closed and rng.random() < config.unlisted:
        slot = replace(slot, values=(), synonyms={})
    return replace(slot, label=rng.choice([slot.label, *config.names.get(slot.name, ())]))


def _with_bystanders(dialogue: Dialogue, schema: Schema, most: int, seed: str) -> Dialogue:
    """Dialogues about the same domains get the same ones, so that there are few schemas to index."""
    if not (most and dialogue.domains):
        return dialogue
    rng, offered = Random(f"{seed} {sorted(dialogue.domains)}"), list(map(schema.domain, dialogue.domains))
    for other in rng.sample(schema.domains, min(rng.randint(0, most), len(schema.domains))):
        # With two services for hotels, nothing would tell which is meant.
        if all(other.spoken_name != domain.spoken_name for domain in offered):
            offered.append(other)
    return replace(dialogue, domains=tuple(domain.name for domain in offered))


def swap_values(dialogue: Dialogue, schema: Schema, rate: float, rng: Random) -> Dialogue:
    """Return the dialogue with each value replaced with probability `rate`, if it was said verbatim when set."""
    if not rate:
        return dialogue
    states = [flatten(labels.state or {}) for labels in dialogue.labels]
    swaps: dict[str, str] = {}
    seen = set()
    for turn, state in zip(dialogue.turns, states, strict=True):
        for key, value in state.items():
            if isinstance(value, dict):
                return dialogue
            others = swaps_for(schema.slots[key])
            if isinstance(value, str) and value not in seen:
                seen.add(value)
                said = _whole_words([value]).search(f"{turn.system} {turn.user}")
                if said and value in others and rng.random() < rate:
                    swaps[value.lower()] = str(rng.choice(others))
    return with_swaps(dialogue, swaps, seen) if swaps else dialogue


def with_swaps(dialogue: Dialogue, swaps: Mapping[str, str], values: Iterable[str]) -> Dialogue:
    """All of `values` are matched, swapped or not, so that "european" is not replaced inside "modern european"."""
    states = [flatten(labels.state or {}) for labels in dialogue.labels]
    pattern = _whole_words(sorted(values, key=lambda value: (-len(value), value)))

    def reworded(text: str) -> str:
        return pattern.sub(lambda match: swaps.get(match[0].lower(), match[0]), text)

    turns = [
        replace(
            turn,
            system=reworded(turn.system),
            user=reworded(turn.user),
            system_acts=turn.system_acts and tuple(act._replace(value=reworded(act.value)) for act in turn.system_acts),
        )
        for turn in dialogue.turns
    ]
    swapped = [{key: swaps.get(str(value).lower(), value) for key, value in state.items()} for state in states]
    labels = [
        each if each.state is None else replace(each, state=nest(state))
        for each, state in zip(dialogue.labels, swapped, strict=True)
    ]
    return replace(dialogue, turns=tuple(turns), labels=tuple(labels))


def swaps_for(slot: Slot) -> tuple[Scalar, ...]:
    return slot.values if len(slot.values) > _MANY_VALUES else ()


def _whole_words(values: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, values))})(?!\w)", re.IGNORECASE)


def replace_words(words: Sequence[str], old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Return `words` with each run of `old` replaced by `new`, for a system whose examples are lists of words."""

    def lines(these: Sequence[str]) -> str:
        return "".join(f"\0{word}\0" for word in these)

    return lines(words).replace(lines(old), lines(new)).split("\0")[1::2]
