"""QueryNER (Palen-Michel et al. 2024): terse shopping queries. Its tags and its text are in different files."""

import json
from collections.abc import Iterator
from functools import partial
from importlib.resources.abc import Traversable

from slotwise.corpora.corpus import SPLITS, Corpus
from slotwise.corpora.readers.release import parsing, read_bytes, read_json
from slotwise.corpora.readers.sentences import Tag, sentence, tagged_labels, unlisted_domain
from slotwise.dialogue import Dialogue, Schema

_DOMAIN = "product"
_SLOTS = {
    "core_product_type": "product type",
    "product_name": "product name",
    "product_number": "model number",
    "creator": "brand",
    "modifier": "features",
    "content": "theme",
    "UoM": "size",
    "time": "year",
    **{it: it for it in ("department", "color", "material", "shape", "occasion", "origin", "condition")},
    **{it: it for it in ("price", "quantity")},
}


def is_queryner(folder: Traversable) -> bool:
    return (folder / "offset-splits").is_dir() and (folder / "with_text").is_dir()


def read_queryner(folder: Traversable, name: str) -> Corpus:
    readers = {split: partial(_read, folder, split) for split in SPLITS if _tags_file(folder, split).is_file()}
    return Corpus(name, Schema((unlisted_domain(_DOMAIN, "", _SLOTS.values()),)), readers)


def _tags_file(folder: Traversable, split: str) -> Traversable:
    return folder / "offset-splits" / f"{split}.jsonl"


def _read(folder: Traversable, split: str) -> Iterator[Dialogue]:
    file = _tags_file(folder, split)
    texts = read_json(folder / "with_text" / "data" / "raw" / f"{'validation' if split == 'dev' else split}.json")
    with parsing(file):
        for number, (line, query) in enumerate(zip(read_bytes(file).splitlines(), texts["examples"], strict=True)):
            text, start = " ".join(query["tokens"]), 0
            tags: list[Tag] = []
            for token, label in zip(query["tokens"], json.loads(line)["labels"], strict=True):
                if label != "O":
                    first = tags.pop().start if label.startswith("I-") else start
                    tags.append(Tag(_SLOTS[label[2:]], first, start + len(token)))
                start += len(token) + 1
            if labels := tagged_labels(_DOMAIN, text, tags, requests=()):
                yield sentence(f"{split}-{number}", text, labels)
