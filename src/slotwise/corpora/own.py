"""A user's own corpus: a folder with a JSON Lines file for each split, or one file to be split."""

import hashlib
from collections.abc import Iterable, Mapping
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, cast

from slotwise.corpora.corpus import SPLITS, Corpus, first_repeat
from slotwise.corpora.inference import infer_schema
from slotwise.corpora.jsonl import read_dialogues
from slotwise.dialogue import Dialogue
from slotwise.errors import SlotwiseError, unknown


def is_own_folder(folder: Traversable) -> bool:
    return any(_files(folder, split) for split in SPLITS)


def read_own_folder(folder: Traversable, name: str) -> Corpus:
    splits = {}
    for split in SPLITS:
        files = _files(folder, split)
        if len(files) > 1:
            raise SlotwiseError(f"{folder} has both {files[0].name} and {files[1].name}. Keep one of them.")
        if files:
            splits[split] = _read(files[0])
    return _corpus(name, splits)


def read_own_file(path: Path, name: str, seed: int) -> Corpus:
    """A tenth is dev and a tenth is test. Ids and the seed decide which, so the order of lines does not matter."""
    dialogues = _read(path)
    if len(dialogues) < len(SPLITS):
        raise SlotwiseError(
            f"{path} has too few dialogues to split into train, dev and test. "
            "Add more, or put it in a folder of its own as test.jsonl."
        )
    dialogues.sort(key=lambda dialogue: hashlib.sha256(f"{seed}:{dialogue.id}".encode()).digest())
    tenth = max(1, len(dialogues) // 10)
    splits = {"train": dialogues[2 * tenth :], "dev": dialogues[tenth : 2 * tenth], "test": dialogues[:tenth]}
    return _corpus(f"{name} (seed {seed})", splits)


def read_own_splits(splits: Mapping[str, Iterable[Dialogue | Mapping[str, Any]]]) -> Corpus:
    for split in splits.keys() - set(SPLITS):
        raise unknown("split", split, SPLITS)
    return _corpus("in memory", {split: list(read_dialogues(given, split)) for split, given in splits.items()})


def _files(folder: Traversable, split: str) -> list[Traversable]:
    return [file for file in (folder / f"{split}.jsonl", folder / f"{split}.jsonl.gz") if file.is_file()]


def _read(file: Traversable) -> list[Dialogue]:
    # A path inside a zip file has all that reading needs of a Path.
    dialogues = list(read_dialogues(cast(Path, file)))
    if not dialogues:
        raise SlotwiseError(f"{file} is empty. Write one dialogue a line.")
    if (id_ := first_repeat(dialogue.id for dialogue in dialogues)) is not None:
        raise SlotwiseError(f"{file}: two dialogues have the id {id_!r}. Rename or remove one.")
    return dialogues


def _corpus(name: str, splits: Mapping[str, list[Dialogue]]) -> Corpus:
    held_out = [*splits.get("dev", ()), *splits.get("test", ())]
    schema = infer_schema(splits.get("train", ()), held_out)
    return Corpus(name, schema, {split: dialogues.copy for split, dialogues in splits.items()})
