"""Replies with placeholders for their values: "[name] is in the [area]"."""

from slotwise.corpora.delexicalisation.delexicaliser import Delexicaliser
from slotwise.corpora.delexicalisation.mention import CHOICE, PLACEHOLDER

__all__ = ["CHOICE", "PLACEHOLDER", "Delexicaliser"]
