"""A slot's known values, gathered from a database and from training labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from slotwise.dialogue import Dialogue, Scalar, Schema, Slot, flatten, scalars
from slotwise.language.normalise import normalise

Held = Iterable[tuple[str, Scalar]]


def count_values(dialogues: Iterable[Dialogue]) -> defaultdict[str, Counter[Scalar]]:
    """For each `domain.slot`, the number of dialogues whose states hold each value."""
    return count_held(map(held_values, dialogues))


def held_values(dialogue: Dialogue) -> Iterator[tuple[str, Scalar]]:
    """Each `domain.slot` and value of each turn's state."""
    for labels in dialogue.labels:
        yield from ((key, item) for key, value in flatten(labels.state or {}).items() for item in scalars(value))


def count_held(dialogues: Iterable[Held]) -> defaultdict[str, Counter[Scalar]]:
    """As `count_values`, from each dialogue's `held_values`."""
    counts: defaultdict[str, Counter[Scalar]] = defaultdict(Counter)
    for held in dialogues:
        for key, item in dict.fromkeys(held):
            counts[key][item] += 1
    return counts


def with_labelled_values(schema: Schema, train: Iterable[Dialogue]) -> Schema:
    """The schema with each open slot listing the values that it has in `train`, and no others."""
    counts = count_values(train)

    def fill(key: str, slot: Slot) -> Slot:
        return slot if slot.closed else replace(slot, values=distinct(counts[key]))

    return map_slots(schema, fill)


def map_slots(schema: Schema, change: Callable[[str, Slot], Slot]) -> Schema:
    """The schema with each slot replaced by `change("domain.slot", slot)`."""
    domains = tuple(
        replace(domain, slots=tuple(change(f"{domain.name}.{slot.name}", slot) for slot in domain.slots))
        for domain in schema.domains
    )
    return replace(schema, domains=domains)


def distinct(counts: Counter[Scalar]) -> tuple[Scalar, ...]:
    """The counted values in order, each in its commonest spelling."""
    return tuple(sorted(one_spelling_each((value for value, _ in counts.most_common()), {}).values(), key=str))


def one_spelling_each(values: Iterable[Scalar], spellings: Mapping[str, str]) -> dict[str, Scalar]:
    """The first of the values that share a normal form, keyed by that form."""
    chosen: dict[str, Scalar] = {}
    for value in values:
        chosen.setdefault(normalise(value, spellings), value)
    return chosen
