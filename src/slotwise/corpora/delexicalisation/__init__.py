"""Replies with placeholders for their values: "[name] is in the [area]"."""

from slotwise.corpora.delexicalisation.delexicaliser import Delexicaliser
from slotwise.corpora.delexicalisation.mention import CHOICE

__all__ = ["CHOICE", "Delexicaliser"]
