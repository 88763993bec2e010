"""The words by which a booking's details are known again in a message, so that no language model is sent them."""

import re
from collections.abc import Mapping

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action


def telling_phrases(action: Action | None, details: Mapping[str, Scalar]) -> list[str]:
    """Return each detail that is text, and each part of a name, since "Mrs Byron" tells as much as "Ada Byron"."""
    names = [name for name, slot in action.slots.items() if slot.type == "name"] if action else []
    parts = (part for name in names for part in re.findall(r"\w{2,}", str(details.get(name, ""))))
    return [*(it for it in details.values() if isinstance(it, str) and it), *parts]
