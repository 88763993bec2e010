"""Static word vectors of length one: from a file, from a pretrained encoder, or at random."""

import hashlib
import json
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from slotwise.errors import SlotwiseError
from slotwise.language.tokens import is_marker
from slotwise.language.words import base_language
from slotwise.systems.config import VectorsConfig
from slotwise.systems.ranker.config import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from slotwise.systems.saved import read_json
from slotwise.systems.tensors import TOKENIZER, VOCABULARY, read_tensors, read_tokenizer, write_tensors
from slotwise.systems.vector_files import read_vector_file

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
    def make(cls, config: VectorsConfig, language: str, wanted: Collection[str]) -> Self:
        if config.vectors == "random":
            return cls(np.zeros((0, _RANDOM_WIDTH), np.float16), _Index(words=[]))
        if config.vectors == "encoder":
            usual = ENGLISH_ENCODER if base_language(language) == "en" else MULTILINGUAL_ENCODER
            made = cls._from_encoder(config.encoder or usual)
            made._refuse_unreadable(config.encoder or usual, wanted)
            return made
        vectors = read_vector_file(Path(config.vectors).expanduser(), config.vector_words, wanted)
        return cls(np.array([_unit(vector) for vector in vectors.values()], np.float16), _Index(words=list(vectors)))

    @classmethod
    def _from_encoder(cls, name: str) -> Self:
        """A word is the sum of its pieces' input embeddings, less the mean that all pieces share."""
        from slotwise.systems.encoders import load_encoder  # Transformers takes seconds to import.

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
        (folder / VOCABULARY).write_text(json.dumps(self._index.model_dump()) + "\n", encoding="utf-8")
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
