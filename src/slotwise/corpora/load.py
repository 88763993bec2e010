"""From a corpus's name or path to the corpus."""

import os
from dataclasses import replace
from pathlib import Path

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.multiwoz import read_multiwoz
from slotwise.corpora.woz import read_woz
from slotwise.dialogue import Schema


def load_corpus(name_or_path: str, *, schema: Schema | None = None, seed: int = 0) -> Corpus:
    folder, _, language = name_or_path.partition("-")
    home = Path(os.environ["SLOTWISE_DATA"]).expanduser() / folder
    corpus = read_woz(home, name_or_path, language or "en") if folder == "woz2" else read_multiwoz(home, name_or_path)
    return replace(corpus, schema=schema) if schema else corpus
