"""Corpora: one reader for each format, and downloads."""

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.load import load_corpus

__all__ = ["Corpus", "load_corpus"]
