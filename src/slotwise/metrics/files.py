"""Prediction files: our JSON Lines or, where the name ends in `.json`, the format of the corpus's usual scorer."""

import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from slotwise.corpora.lines import read_lines, write_lines
from slotwise.files import read_text
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.standard_format import from_standard, to_standard
from slotwise.metrics.tracker_output import TrackerRun, from_tracker_output, to_tracker_output

# People give JSON Lines files this ending too.
_OUR_LINE = re.compile(r'\s*\{\s*"(id|turns)"\s*:')
_SESSIONS = re.compile(r'"sessions"\s*:')


def read_predictions(path: str | Path) -> list[Prediction]:
    path = Path(path)
    if _is_json(path) and not _OUR_LINE.match(text := read_text(path)):
        return (from_tracker_output if _SESSIONS.search(text) else from_standard)(text, path)
    return list(read_lines(path, TypeAdapter(Prediction)))


def write_predictions(path: str | Path, predictions: Iterable[Prediction], run: TrackerRun | None = None) -> None:
    """Write a new file, gzipped if its name ends in `.gz`. With `run`, a `.json` is DSTC2's, and else MultiWOZ's."""
    path = Path(path)
    if not _is_json(path):
        write_lines(path, (prediction.to_dict() for prediction in predictions))
    else:
        write_lines(path, [to_tracker_output(predictions, run) if run else to_standard(list(predictions))])


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"
