"""The standardised evaluator's common names for the placeholders of different toolkits."""

import re

_PLACEHOLDER = re.compile(r"\[([\w ]+)\](?:-?e?s)?")
_PREFIX = re.compile(r"^(?:value|attraction|hospital|hotel|police|restaurant|taxi|train)_")
# Any other placeholder is its own name.
_SHARED_NAMES = {
    "COUNT": ("bookpeople", "bookstay", "choice", "people", "stars", "stay"),
    "DAY": ("bookday",),
    "OPEN": ("openhours",),
    "PLACE": ("departure", "destination"),
    "POST": ("postcode",),
    "PRICE": ("entrancefee", "pricerange"),
    "REFERENCE": ("ref",),
    "TIME": ("arrive", "arriveby", "booktime", "duration", "leave", "leaveat"),
    "TYPE": ("car",),
}
_NAMES = {slot: name for name, slots in _SHARED_NAMES.items() for slot in slots}
_TRAIN_IDS = ("id", "train", "train_id", "value_id")


def common_name(placeholder: str) -> str:
    """`value_reference`, `hotel_reference` and `ref` all give `REFERENCE`."""
    if placeholder in _TRAIN_IDS:
        return "TRAINID"
    slot = _PREFIX.sub("", placeholder).replace(" ", "")
    return _NAMES.get(slot, slot.upper().replace("_", ""))


def names_in(reply: str) -> set[str]:
    return set(map(common_name, _PLACEHOLDER.findall(reply.lower())))


def with_common_names(reply: str) -> str:
    """The reply in lower case, with a word in capitals for each placeholder and its plural ending."""
    return _PLACEHOLDER.sub(lambda found: common_name(found[1]), reply.lower())
