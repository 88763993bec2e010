"""What each of the network's inputs means, and how they are batched.

Shapes: T tokens, S slots, C candidates, V distinct values, H the encoder's width.
"""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from slotwise.dialogue import SlotType
from slotwise.language.mentions import Origin
from slotwise.systems.ranker.text import PLACES

Array = NDArray[Any]
Arrays = dict[str, Array]

VALUE_TOKENS = 6
THEME_TOKENS = 16
CANDIDATE_LINKS = 5
NOTHING = -1  # Pads every integer array.

# The network's arguments, each with the number of its leading axes that vary, the batch's included.
INPUTS = {
    "tokens": 2,  # [T]
    "places": 2,  # [T]
    "phrases": 2,  # [S, 3, H] the slot's name, its description and its domain's name
    "themes": 2,  # [S, 2, THEME_TOKENS] the words of its name and unit, and those of some of its values
    "slot_facts": 2,  # [S, len(SLOT_FACTS)]
    "slot_links": 2,  # [S, 2] its domain, and the row of its current value
    "hints": 3,  # [S, T, 2] whether the token is part of one of the slot's candidates, or of its name
    "values": 2,  # [V, VALUE_TOKENS]
    "candidate_facts": 2,  # [C, len(CANDIDATE_FACTS)]
    "candidate_links": 2,  # [C, CANDIDATE_LINKS] its slot, value row, first token, last token and source slot
}

# Small facts, each with its number of cases. A fact's case picks one row of an embedding table.
SLOT_FACTS = {
    "type": len(get_args(SlotType)),
    "role": 4,  # Only asked about, open, closed, or the name of a row.
    "comparison": 3,
    "held": 4,  # Unset, don't care, one value, or a constraint.
    "age": 5,  # Unset, or turns since it changed.
    "domain_change": 3,  # Its domain is empty, has values, or has the newest.
    "domain_named": PLACES + 1,  # Where its domain's name was last said.
    "domain_named_last": 2,
    "named_by_user": 3,  # Not at all, by one word, or in full.
    "named_by_system": 3,
    "value_from_user": 2,
    "value_from_system": 2,
}
CANDIDATE_FACTS = {
    "origin": len(get_args(Origin)),
    "place": PLACES + 1,
    "position": 3,  # Outside the window, within it, or within a longer value there.
    "held": 3,  # By no slot, by another, or by this one.
    "fit": 5,  # Nothing is known, one of the slot's values, within their range, near it, or foreign.
    "spelling": 4,  # How like a word of the newest message a listed value is spelt: "wensday", "refurb".
}


def stack(batch: Sequence[Arrays]) -> Arrays:
    """One batch. Sizes are padded to multiples of 8, so that the matrix kernels are reused."""
    stacked = {}
    for name, first in batch[0].items():
        shape = np.max([arrays[name].shape for arrays in batch], axis=0).astype(int)
        free = INPUTS.get(name, 2) - 1  # A target varies along its first axis only.
        shape[:free] = -(-shape[:free] // 8) * 8
        stacked[name] = np.full((len(batch), *shape), NOTHING if first.dtype.kind == "i" else 0, first.dtype)
        for number, arrays in enumerate(batch):
            stacked[name][number : number + 1][:, *map(slice, arrays[name].shape)] = arrays[name]
    return stacked


def phrase_arrays(tokens: list[int], encoder_width: int) -> Arrays:
    """The least input with which the network encodes a phrase."""
    return {
        "tokens": np.array(tokens, np.int64),
        "places": np.zeros(len(tokens), np.int64),
        "phrases": np.zeros((1, 3, encoder_width), np.float32),
        "themes": np.zeros((1, 2, THEME_TOKENS), np.int64),
        "slot_facts": np.zeros((1, len(SLOT_FACTS)), np.int64),
        "slot_links": np.zeros((1, 2), np.int64),
        "hints": np.zeros((1, len(tokens), 2), np.float32),
        "values": np.zeros((1, VALUE_TOKENS), np.int64),
        "candidate_facts": np.zeros((1, len(CANDIDATE_FACTS)), np.int64),
        "candidate_links": np.zeros((1, CANDIDATE_LINKS), np.int64),
    }
