"""Prediction files: our JSON Lines or, where the name ends in `.json`, the format of the corpus's usual scorer."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from slotwise.corpora.lines import read_lines, write_lines
from slotwise.files import read_text
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.standard_format import from_standard, to_standard
from slotwise.metrics.tracker_output import TrackerRun, from_tracker_output, to_tracker_output
from slotwise.resources import collector_paused

# People give JSON Lines files this ending too.
_OUR_LINE = re.compile(r'\s*\{\s*"(id|turns)"\s*:')
_SESSIONS = re.compile(r'"sessions"\s*:')


@collector_paused()
def read_predictions(source: str | Path | Iterable[Prediction | Mapping[str, Any]]) -> list[Prediction]:
    """Read and check the predictions of a file, or of dictionaries like the lines of one."""
    source = Path(source).expanduser() if isinstance(source, str) else source
    if isinstance(source, Path) and _is_json(source) and not _OUR_LINE.match(text := read_text(source)):
        return (from_tracker_output if _SESSIONS.search(text) else from_standard)(text, source)
    return list(read_lines(source, TypeAdapter(Prediction), "predictions"))


def write_predictions(path: str | Path, predictions: Iterable[Prediction], run: TrackerRun | None = None) -> None:
    """Write a new file, gzipped if its name ends in `.gz`. With `run`, a `.json` is DSTC2's, and else MultiWOZ's."""
    path = Path(path)
    if not _is_json(path):
        write_lines(path, (prediction.to_dict() for prediction in predictions))
    else:
        write_lines(path, [to_tracker_output(predictions, run) if run else to_standard(list(predictions))])


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"
