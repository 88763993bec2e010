"""Private-use characters that bracket a value while its sentence is built and roughened, and then become its span."""

import re
from collections.abc import Sequence

Spans = dict[str, tuple[int, int]]

_FIRST = 0xF0000
CLOSE = "\U0010fffd"
OPEN = "[\U000f0000-\U000ffffd]"
MARKED = re.compile(f"({OPEN}[^{CLOSE}]*{CLOSE})")


def mark(text: str, slot: int) -> str:
    """`slot` is the slot's place in the schema."""
    return f"{chr(_FIRST + slot)}{text}{CLOSE}"


def unmark(marked: str, keys: Sequence[str]) -> tuple[str, Spans]:
    """The plain text, and the span of each slot's last value in it."""
    text, spans = "", {}
    for position, piece in enumerate(MARKED.split(marked)):
        if position % 2:
            spans[keys[ord(piece[0]) - _FIRST]] = (len(text), len(text) + len(piece) - 2)
        text += piece[1:-1] if position % 2 else piece
    return text, spans
