"""What the systems share that track only the slots that they were trained on."""

from collections.abc import Container

from slotwise.dialogue import Schema, State
from slotwise.errors import SlotwiseError


def refuse_strange(schema: Schema, known: Container[str]) -> None:
    strange = [key for key, slot in schema.slots.items() if slot.informable and key not in known]
    if strange:
        raise SlotwiseError(
            f"This model tracks only the slots that it was trained on, and {strange[0]} is not one. "
            "Use its own domain, train it on this one, or use the packaged ranker, which reads any table."
        )


def domain_in_focus(state: State, previous: State, previous_domain: str | None) -> str | None:
    """The domain in which most was newly said, and otherwise the one in focus before."""
    changes = {
        domain: sum(previous.get(domain, {}).get(slot) != value for slot, value in values.items())
        for domain, values in sorted(state.items())
    }
    return max(changes, key=changes.__getitem__) if any(changes.values()) else previous_domain


def sole_domain(schema: Schema) -> str | None:
    return schema.domains[0].name if len(schema.domains) == 1 else None
