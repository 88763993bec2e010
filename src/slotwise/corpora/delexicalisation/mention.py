"""A stretch of a reply that may be a value."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

# The placeholder for a number of matches, which is no slot's value.
CHOICE: Final = "choice"
PLACEHOLDER = re.compile(r"\[([^][]+)\]")

# A full stop after a lone letter or "St" ends an abbreviation.
SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\b[A-Za-z]\.)(?<!\b[Ss]t\.) ")


class Mention(NamedTuple):
    start: int
    end: int
    keys: tuple[str, ...]
    """Each `domain.slot` that it could be a value of."""
    value: str
    """In the schema's or the table's spelling, where either has it."""
    is_telling: bool = False
    """It is a value whatever the reply is about, as a name or a phone number is and "free" is not."""
    is_number: bool = False


def longest_first(mentions: Iterable[Mention]) -> list[Mention]:
    """Those that no longer one overlaps, in the order of the text. Among equals, a telling one wins."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda it: (it.start - it.end, not it.is_telling)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept)
