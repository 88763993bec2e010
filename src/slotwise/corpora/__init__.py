"""Corpora: one reader for each format. `slotwise.corpora.download` is apart, since it is slow to import."""

from slotwise.corpora.catalogue import GENERATED, RELEASES, data_folder
from slotwise.corpora.check import Findings, check_corpus
from slotwise.corpora.corpus import Corpus, Goal
from slotwise.corpora.delexicalisation import CHOICE, PLACEHOLDER, Delexicaliser
from slotwise.corpora.jsonl import read_dialogues, write_dialogues
from slotwise.corpora.load import load_corpus
from slotwise.corpora.readers.schema_guided import read_sgd_schema
from slotwise.corpora.seeds import read_seeds, write_seeds

__all__ = [
    "CHOICE",
    "GENERATED",
    "PLACEHOLDER",
    "RELEASES",
    "Corpus",
    "Delexicaliser",
    "Findings",
    "Goal",
    "check_corpus",
    "data_folder",
    "load_corpus",
    "read_dialogues",
    "read_seeds",
    "read_sgd_schema",
    "write_dialogues",
    "write_seeds",
]
