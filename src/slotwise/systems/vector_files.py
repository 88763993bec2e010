"""Word vectors in text files: GloVe's, Paragram's, and word2vec's, which begin with their two sizes."""

import gzip
import re
import zlib
from collections.abc import Container, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from slotwise.errors import SlotwiseError
from slotwise.language.tokens import fold

_ENDS_IN_A_NUMBER = re.compile(r"[ \t]-?\d[\d.e-]*$")
_REMEDY = "Give a UTF-8 text file with a word and its numbers on each line."


def read_vector_file(path: Path, first: int, wanted: Container[str]) -> dict[str, NDArray[np.float32]]:
    """The file's `first` words and any `wanted` later ones, in lower case. It is streamed: it may be gigabytes."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        # Paragram's file has a few words that are not UTF-8.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
            vectors = _read(lines, path, first, wanted)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SlotwiseError(f"{path}: not a whole gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise SlotwiseError(f"model.vectors: {path}: {error.strerror}. Give `encoder`, `random` or a file.") from error
    if not vectors:
        raise SlotwiseError(f"{path} has no word vectors. {_REMEDY}")
    return vectors


def _read(lines: Iterable[str], path: Path, first: int, wanted: Container[str]) -> dict[str, NDArray[np.float32]]:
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
        if len(vectors) >= first and fold(line.split(None, 1)[0]) not in wanted:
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
