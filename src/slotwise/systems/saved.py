"""A saved model: a folder with a manifest, a schema, and the system's own vocabulary and weights."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from slotwise.dialogue import Row, Schema, Tracker
from slotwise.errors import SlotwiseError, invalid
from slotwise.systems.focus import FocusTracker
from slotwise.systems.registry import part

FORMAT_VERSION = 1
MANIFEST = "model.json"
SCHEMA = "schema.json"
TABLES = "tables.json"
PACKAGED_NAME = "default"
# The rule tracker's names, each with the weight that it gives to acts derived from the ASR list.
FOCUS_MODELS = {"focus": 0.0, "focus-asr": 0.5}
PACKAGED_FOLDER = Path(__file__).parent / "ranker" / "packaged"

T = TypeVar("T")
Tables = Mapping[str, Sequence[Row]]


class Manifest(BaseModel):
    format_version: int
    system: str
    config: dict[str, Any]


@dataclass(frozen=True)
class Model:
    tracker: Tracker
    schema: Schema
    """The schema that it was trained on."""


def load_model(name: str | Path | None = None) -> Model:
    """Open a folder or a hub id, or the rule tracker by its name; by default, the packaged ranker."""
    if isinstance(name, str) and name in FOCUS_MODELS:
        return Model(FocusTracker(FOCUS_MODELS[name]), Schema(()))
    folder = find_model(name)
    system, config = read_manifest(folder)
    return Model(part(system, "tracker")(folder, config), read_json(folder / SCHEMA, Schema))


def find_model(name: str | Path | None) -> Path:
    if name is None or name == PACKAGED_NAME:
        return PACKAGED_FOLDER
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    # A mistyped path under an existing folder, such as runs/modle, must not be fetched from a stranger's account.
    if isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not path.parent.is_dir():
        return _download(name)
    raise SlotwiseError(
        f"{name}: no such model folder. Give a folder written by `slotwise train`, a hub id, or '{PACKAGED_NAME}'."
    )


def read_manifest(folder: Path) -> tuple[str, BaseModel]:
    """The system's name and its settings."""
    manifest = read_json(folder / MANIFEST, Manifest)
    if manifest.format_version > FORMAT_VERSION:
        raise SlotwiseError(
            f"{folder} has model format {manifest.format_version}, and this slotwise reads up to {FORMAT_VERSION}. "
            "Upgrade slotwise."
        )
    try:
        return manifest.system, part(manifest.system, "config").model_validate(manifest.config)
    except ValidationError as error:
        raise invalid(folder / MANIFEST, error) from error


def write_manifest(folder: Path, system: str, config: BaseModel, schema: Schema) -> None:
    manifest = Manifest(format_version=FORMAT_VERSION, system=system, config=config.model_dump(mode="json"))
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (folder / SCHEMA).write_bytes(TypeAdapter(Schema).dump_json(schema, exclude_defaults=True) + b"\n")


def write_tables(folder: Path, tables: Tables) -> None:
    """The rows from which a model fills its replies."""
    (folder / TABLES).write_bytes(to_json({domain: list(rows) for domain, rows in tables.items()}) + b"\n")


def read_tables(folder: Path) -> tuple[Schema, Tables]:
    return read_json(folder / SCHEMA, Schema), read_json(folder / TABLES, dict[str, list[Row]])


def read_json(path: Path, kind: type[T]) -> T:
    """One of the JSON files in a model's folder."""
    try:
        return TypeAdapter(kind).validate_json(whole_file(path).read_bytes())
    except ValidationError as error:
        raise invalid(path, error) from error


def whole_file(path: Path) -> Path:
    """A file that a model's folder must have."""
    if not path.is_file():
        raise SlotwiseError(
            f"{path.parent} is not a whole slotwise model: it has no {path.name}. "
            "Give a folder written by `slotwise train`."
        )
    return path


def _download(hub_id: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        hf_hub_download(hub_id, MANIFEST)  # First, so that another kind of model is refused before its weights come.
        return Path(snapshot_download(hub_id))
    except (OSError, ValueError) as error:
        raise SlotwiseError(
            f"{hub_id} is neither a folder nor a slotwise model that the hub could supply ({type(error).__name__}). "
            "Check the name and the connection."
        ) from error
