"""Prediction files: our JSON Lines, or the standardised MultiWOZ evaluator's format where the name ends in `.json`."""

import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from slotwise.corpora.lines import read_lines, write_lines
from slotwise.files import read_text
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.standard_format import from_standard, to_standard

# People give JSON Lines files this ending too.
_OUR_LINE = re.compile(r'\s*\{\s*"(id|turns)"\s*:')


def read_predictions(path: str | Path) -> list[Prediction]:
    path = Path(path)
    if _is_json(path) and not _OUR_LINE.match(text := read_text(path)):
        return from_standard(text, path)
    return list(read_lines(path, TypeAdapter(Prediction)))


def write_predictions(path: str | Path, predictions: Iterable[Prediction]) -> None:
    """Write a new file, gzipped if its name ends in `.gz`."""
    path = Path(path)
    write_lines(path, [to_standard(list(predictions))] if _is_json(path) else (it.to_dict() for it in predictions))


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"
