"""Versions of a corpus with other names and values, so that a model learns to read a schema, not recall one."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from slotwise.dialogue import Dialogue, Domain, Schema, Slot
from slotwise.systems.learning import Material
from slotwise.systems.swapping import swap_values
from slotwise.training.recipe import Variety


def varied(material: Material, variety: Variety, seed: int) -> Iterator[Material]:
    chance = Random(seed)
    dialogues = [swap_values(each, material.schema, variety.swap, chance) for each in material.dialogues]
    versions = [chance.randrange(variety.schemas) for _ in dialogues]
    for version in range(variety.schemas):
        own = [each for each, number in zip(dialogues, versions, strict=True) if number == version]
        if version == 0:
            yield material._replace(dialogues=own)
            continue
        schema = replace(material.schema, domains=tuple(_domain(it, variety, chance) for it in material.schema.domains))
        own = [_with_bystanders(each, schema, variety.bystanders, f"{seed} {version}") for each in own]
        yield material._replace(schema=schema, dialogues=own)


def _domain(domain: Domain, variety: Variety, chance: Random) -> Domain:
    slots = tuple(_slot(slot, variety, chance) for slot in domain.slots)
    return replace(domain, slots=slots, label=chance.choice([domain.label, *variety.names.get(domain.name, ())]))


def _slot(slot: Slot, variety: Variety, chance: Random) -> Slot:
    if not slot.closed and chance.random() < variety.unlisted:
        slot = replace(slot, values=(), synonyms={})
    return replace(slot, label=chance.choice([slot.label, *variety.names.get(slot.name, ())]))


def _with_bystanders(dialogue: Dialogue, schema: Schema, most: int, seed: str) -> Dialogue:
    """Dialogues about the same domains get the same ones, so that there are few schemas to index."""
    if not (most and dialogue.domains):
        return dialogue
    chance, offered = Random(f"{seed} {sorted(dialogue.domains)}"), list(map(schema.domain, dialogue.domains))
    for other in chance.sample(schema.domains, min(chance.randint(0, most), len(schema.domains))):
        # With two services for hotels, nothing would tell which is meant.
        if all(other.spoken_name != domain.spoken_name for domain in offered):
            offered.append(other)
    return replace(dialogue, domains=tuple(domain.name for domain in offered))
