"""Static word vectors of length one: from a file, from a pretrained encoder, or at random."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Collection, Container, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from slotwise.errors import SlotwiseError
from slotwise.language.tokens import fold, is_marker
from slotwise.language.words import base_language
from slotwise.systems.saved import TOKENIZER, VOCABULARY, read_json, write_json
from slotwise.systems.shared.base import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, VectorsConfig
from slotwise.systems.shared.tensors import load_encoder, read_tensors, read_tokenizer, write_tensors

TABLE = "vectors.safetensors"

Vector = NDArray[np.float32]

_RANDOM_WIDTH = 300
_MOST_UNREAD = 0.2


class _Index(BaseModel):
    words: list[str] | None
    """The word of each row, or None where the rows are a tokenizer's pieces."""
    unknown_piece: int | None = None


class WordVectors:
    """A word that the source lacks gets a vector from its spelling, which is the same in every process."""

    def __init__(self, table: NDArray[np.float16], index: _Index, tokenizer: Tokenizer | None = None) -> None:
        self.width: int = table.shape[1]
        self._table, self._index, self._tokenizer = table, index, tokenizer
        self._rows = {word: row for row, word in enumerate(index.words or ())}
        self.of = lru_cache(maxsize=1 << 16)(self._of)
        if tokenizer:
            tokenizer.no_padding()
            tokenizer.no_truncation()

    @classmethod
    def make(cls, config: VectorsConfig, language: str, needed: Collection[str]) -> Self:
        if config.vectors == "random":
            return cls(np.zeros((0, _RANDOM_WIDTH), np.float16), _Index(words=[]))
        if config.vectors == "encoder":
            usual = ENGLISH_ENCODER if base_language(language) == "en" else MULTILINGUAL_ENCODER
            made = cls._from_encoder(config.encoder or usual)
            made._refuse_unreadable(config.encoder or usual, needed)
            return made
        vectors = read_vector_file(Path(config.vectors).expanduser(), config.vector_words, needed)
        return cls(np.array([_unit(vector) for vector in vectors.values()], np.float16), _Index(words=list(vectors)))

    @classmethod
    def _from_encoder(cls, name: str) -> Self:
        """A word is the sum of its pieces' input embeddings, less the mean that all pieces share."""
        encoder, tokenizer = load_encoder(name)
        table = encoder.get_input_embeddings().get_parameter("weight").detach()
        index = _Index(words=None, unknown_piece=tokenizer.unk_token_id)
        return cls((table - table.mean(0)).half().numpy(), index, tokenizer.backend_tokenizer)

    def _refuse_unreadable(self, name: str, words: Collection[str]) -> None:
        """A word in a script that the encoder lacks gets no vector, or that of a lone letter."""
        assert self._tokenizer
        spoken = [word for word in words if word.isalpha()]
        pieces = {word: self._tokenizer.encode(word, add_special_tokens=False).ids for word in spoken}
        unread = sorted(
            word
            for word, ids in pieces.items()
            if self._index.unknown_piece in ids or (not word.isascii() and len(ids) >= len(word) > 3)
        )
        if len(unread) > _MOST_UNREAD * len(spoken):
            raise SlotwiseError(
                f"model.encoder: {name} cannot read {len(unread) / len(spoken):.0%} of the corpus's words, such as "
                f"{unread[-1]!r}. Set the recipe's `language`, or model.encoder={MULTILINGUAL_ENCODER}"
            )

    @classmethod
    def load(cls, folder: Path) -> Self:
        table, index = read_tensors(folder / TABLE)["table"].numpy(), read_json(folder / VOCABULARY, _Index)
        return cls(table, index, read_tokenizer(folder) if index.words is None else None)

    def save(self, folder: Path) -> None:
        write_tensors(folder / TABLE, {"table": torch.from_numpy(self._table)})
        write_json(folder / VOCABULARY, self._index)
        if self._tokenizer:
            self._tokenizer.save(str(folder / TOKENIZER), pretty=False)

    def phrase(self, words: Sequence[str]) -> Vector:
        """The direction of the words' sum."""
        return _unit(sum(map(self.of, words), np.zeros(self.width, np.float32)))

    def _of(self, word: str) -> Vector:
        if not len(self._table):
            return _hashed(word, self.width)  # Not by spelling, which is knowledge too.
        if self._tokenizer:
            rows = self._tokenizer.encode(word, add_special_tokens=False).ids
        else:
            rows = [self._rows[word]] if word in self._rows else []
        if not rows or self._index.unknown_piece in rows or is_marker(word):
            return spelling_vector(word, self.width)
        return _unit(self._table[rows].astype(np.float32).sum(0))


@lru_cache(maxsize=1 << 16)
def spelling_vector(word: str, width: int) -> Vector:
    """The sum of fixed random vectors, one for each run of two to four letters, so that a typo lands near its word."""
    marked = f"#{word}#"
    runs = [marked[start : start + size] for size in (2, 3, 4) for start in range(len(marked) - size + 1)]
    return _unit(np.sum([_hashed(run, width) for run in runs], axis=0))


def _hashed(text: str, width: int) -> Vector:
    """From the hash's own bytes: NumPy's generators may change between versions, and saved models must not."""
    noise = np.frombuffer(hashlib.shake_128(text.encode()).digest(width), np.uint8)
    return _unit(noise.astype(np.float32) - np.float32(127.5))


def _unit(vector: Vector) -> Vector:
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1e-8))


_ENDS_IN_A_NUMBER = re.compile(r"[ \t]-?\d[\d.e-]*$")
_REMEDY = "Give a UTF-8 text file with a word and its numbers on each line."


def read_vector_file(path: Path, first: int, needed: Container[str]) -> dict[str, NDArray[np.float32]]:
    """The file's `first` words and any `needed` later ones, in lower case. It is streamed: it may be gigabytes."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        # Paragram's file has a few words that are not UTF-8.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
            vectors = _read(lines, path, first, needed)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SlotwiseError(f"{path}: not a whole gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise SlotwiseError(f"model.vectors: {path}: {error.strerror}. Give `encoder`, `random` or a file.") from error
    if not vectors:
        raise SlotwiseError(f"{path} has no word vectors. {_REMEDY}")
    return vectors


def _read(lines: Iterable[str], path: Path, first: int, needed: Container[str]) -> dict[str, NDArray[np.float32]]:
    vectors: dict[str, NDArray[np.float32]] = {}
    width = 0
    for number, line in enumerate(lines, start=1):
        if "\0" in line:
            raise SlotwiseError(f"{path} is binary or UTF-16. {_REMEDY}")
        if not line.strip():
            continue
        if not width:
            fields = line.split()
            is_header = len(fields) == 2 and all(field.isdecimal() for field in fields)
            width = int(fields[1]) if is_header else max(len(fields) - 1, 1)
            if is_header:
                continue
        if len(vectors) >= first and fold(line.split(None, 1)[0]) not in needed:
            continue
        # From the right, since a few of GloVe's words hold or are spaces.
        fields = line.rsplit(None, width)
        word = fields.pop(0) if len(fields) > width or not line[0].isspace() else ""
        try:
            vector = np.array(fields, np.float32)
        except ValueError:
            vector = np.array([], np.float32)
        if len(vector) != width or not np.isfinite(vector).all() or _ENDS_IN_A_NUMBER.search(word):
            raise SlotwiseError(f"{path}, line {number}: expected a word and {width} numbers. {_REMEDY}")
        if word and (word.islower() or fold(word) not in vectors):
            vectors[fold(word)] = vector
    return vectors
