"""Values marked in a sentence, so that one text gives both the reply and its delexicalised form."""

import re

from slotwise.dialogue.protocols import CHOICE

# Noncharacters, which Unicode keeps for a program's own use.
_START, _MIDDLE, _END = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKED = re.compile(f"{_START}([^{_MIDDLE}]*){_MIDDLE}([^{_END}]*){_END}")
_UNMARKING = str.maketrans("", "", _START + _MIDDLE + _END)


def marked(text: str, slot: str | None) -> str:
    """A value of `slot`, or without one a number of rows."""
    return f"{_START}{(slot or CHOICE).translate(_UNMARKING)}{_MIDDLE}{text.translate(_UNMARKING)}{_END}"


def unmarked(text: str) -> str:
    return _MARKED.sub(r"\2", text)


def delexicalised(text: str) -> str:
    return _MARKED.sub(r"[\1]", text)


def capitalised(sentence: str) -> str:
    """One that starts with "iPhone" keeps its small letter."""
    at = found.start(2) if (found := _MARKED.match(sentence)) else 0
    is_lower = unmarked(sentence).split()[0].islower()
    return f"{sentence[:at]}{sentence[at].upper()}{sentence[at + 1 :]}" if is_lower else sentence
