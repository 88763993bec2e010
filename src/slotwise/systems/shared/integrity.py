"""Checking that the files of a saved model belong together.

A tokenizer from another model loads without complaint, and gives each word another word's vector.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from slotwise.errors import SlotwiseError

_REMEDY = "A model's files belong together: copy the whole model again."
_TOKENIZER = "tokenizer.json"
_ENGLISH_PIECES = 30522  # Any later ones were added to the English encoder's.
# An embedding table may be padded beyond its tokenizer, to a round size.
_LEAST_USED = 0.95


def checksum(path: Path) -> str:
    """Its SHA-256. That of a JSON file leaves out carriage returns, which Git adds on Windows."""
    if path.suffix == ".json":
        return hashlib.sha256(path.read_bytes().replace(b"\r", b"")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verify_checksums(folder: Path, checksums: Mapping[str, str], names: Collection[str]) -> None:
    """Check those of the named files that are there. Whatever needs a missing one says so."""
    for name in names:
        if (path := folder / name).is_file() and checksum(path) != checksums.get(name):
            raise SlotwiseError(f"{path} is damaged, or is not the file that this model was saved with. {_REMEDY}")


def verify_tokenizer(folder: Path, reference: Path | None) -> None:
    """Check a model that has no checksums, as far as its other files describe its tokenizer.

    `reference` is a folder that holds the English encoder's tokenizer, if the model has that encoder.
    """
    path = folder / _TOKENIZER
    if not path.is_file():
        return
    try:
        pieces, rows, special = _pieces(path), _embedding_rows(folder), _read(folder / "vocabulary.json")
        # The ranker's markers, and the piece for an unknown word, are saved by their ids.
        markers = {"start": "cls|<s>", "separator": "sep|</s>", "mask": "mask", "unknown_piece": "unk"}
        ids = {special[name]: names for name, names in markers.items() if name in special and special[name] is not None}
        fits = all(any(it in pieces.get(id_, "").lower() for it in names.split("|")) for id_, names in ids.items())
        if rows:
            fits &= _LEAST_USED * rows <= len(pieces) <= rows + len(_read(path)["added_tokens"])
        if reference:
            fits &= pieces == {id_: it for id_, it in _pieces(reference / _TOKENIZER).items() if id_ < _ENGLISH_PIECES}
    except (LookupError, TypeError, ValueError):
        return  # The system's own loader names a damaged file.
    if not fits:
        raise SlotwiseError(f"{path} is not the tokenizer that this model was trained with. {_REMEDY}")


def _pieces(path: Path) -> dict[int, str]:
    described = _read(path)
    vocabulary = described["model"]["vocab"]
    # A unigram model lists its pieces in order, each with its score.
    pairs = vocabulary.items() if isinstance(vocabulary, dict) else ((it[0], at) for at, it in enumerate(vocabulary))
    return {id_: piece for piece, id_ in pairs} | {it["id"]: it["content"] for it in described["added_tokens"]}


def _embedding_rows(folder: Path) -> int | None:
    if (vectors := folder / "vectors.safetensors").is_file():
        with vectors.open("rb") as file:  # It starts with the length of a JSON header.
            length = min(int.from_bytes(file.read(8), "little"), 1 << 20)
            return int(json.loads(file.read(length))["table"]["shape"][0])
    rows: int | None = _read(folder / "encoder.json").get("vocab_size")
    return rows or _read(folder / "backbone.json").get("shape", {}).get("tokens")


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
