"""The `schema.json` of the Schema-Guided Dialogue format, in which a domain is called a service."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from slotwise.corpora.corpus import first_repeat
from slotwise.dialogue import DONTCARE, Domain, Schema, Slot
from slotwise.errors import SlotwiseError, invalid, unknown
from slotwise.files import read_text


@dataclass
class _Slot:
    name: str
    description: str = ""
    is_categorical: bool = False
    possible_values: list[str | bool | int | float] = field(default_factory=list)


@dataclass
class _Intent:
    required_slots: list[str] = field(default_factory=list)
    optional_slots: dict[str, object] | list[str] = field(default_factory=list)


@dataclass
class _Service:
    service_name: str
    slots: list[_Slot]
    description: str = ""
    intents: list[_Intent] = field(default_factory=list)


def read_sgd_schema(path: str | Path) -> Schema:
    """Categorical slots are closed. A slot that no intent accepts can only be asked about."""
    return Schema(parse_services(read_text(Path(path)), path))


def parse_services(text: str | bytes, place: object) -> tuple[Domain, ...]:
    try:
        services = TypeAdapter(list[_Service]).validate_json(text)
    except ValidationError as error:
        raise SlotwiseError(
            f"{invalid(place, error)}. An SGD schema is a list of services, each with service_name and slots."
        ) from error
    if not services or not all(service.slots for service in services):
        raise SlotwiseError(f"{place}: there is nothing to track. List at least one service, and give each a slot.")
    _refuse_repeats("service", (service.service_name for service in services), place)
    return tuple(_domain(service, f"{place}, service {service.service_name}") for service in services)


def own_name(service: str, slot: str) -> str:
    """MultiWOZ 2.2 repeats the service in the slot's name, as in `hotel-area`."""
    return slot.removeprefix(f"{service}-")


def _domain(service: _Service, place: str) -> Domain:
    if "." in service.service_name:
        raise SlotwiseError(f"{place}: the name has a dot, which is kept for 'domain.slot'. Rename the service.")
    names = [slot.name for slot in service.slots]
    _refuse_repeats("slot", names, place)
    accepted = {name for intent in service.intents for name in (*intent.required_slots, *intent.optional_slots)}
    if strangers := sorted(accepted - set(names)):
        raise unknown("slot", strangers[0], names, place=f"{place}, intents")
    slots = tuple(
        Slot(
            own_name(service.service_name, slot.name),
            slot.description,
            values=tuple(str(value) for value in slot.possible_values if value != DONTCARE),
            closed=slot.is_categorical and bool(slot.possible_values),
            informable=slot.name in accepted or not service.intents,
        )
        for slot in service.slots
    )
    # RentalCars_1 is spoken of as "rental cars".
    label = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", re.sub(r"_\d+$", "", service.service_name)).lower()
    return Domain(service.service_name, slots, service.description, label)


def _refuse_repeats(kind: str, names: Iterable[str], place: object) -> None:
    if (name := first_repeat(names)) is not None:
        raise SlotwiseError(f"{place}: two {kind}s are called {name!r}. Rename or remove one.")
