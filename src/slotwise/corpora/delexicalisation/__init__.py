"""Replies with placeholders for their values: "[name] is in the [area]".

It finds values and numbers by rules of its own. Its output is the reference of every reply's score, which must not
move when the finders in `language` are tuned for users' messages.
"""

from slotwise.corpora.delexicalisation.cues import PLACEHOLDER
from slotwise.corpora.delexicalisation.delexicaliser import Delexicaliser
from slotwise.dialogue.protocols import CHOICE

__all__ = ["CHOICE", "PLACEHOLDER", "Delexicaliser"]
