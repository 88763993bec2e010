"""A saved model: a folder with a manifest, a schema, and the system's own vocabulary and weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from slotwise.dialogue import Row, Schema, Tracker
from slotwise.errors import SlotwiseError, invalid
from slotwise.language.words import base_language
from slotwise.systems.focus import FocusTracker
from slotwise.systems.hub import HUB_ID, fetch_file, fetch_folder
from slotwise.systems.integrity import checksum, verify_checksums, verify_tokenizer
from slotwise.systems.ranker.config import ENGLISH_ENCODER
from slotwise.systems.registry import SYSTEMS, part

FORMAT_VERSION = 2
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
    checksums: dict[str, str] = {}
    """Of each other file that was saved with it. Format 1 has none."""


@dataclass(frozen=True)
class Model:
    """A model that is ready to run."""

    tracker: Tracker
    schema: Schema
    """The schema that it was trained on."""


def load_model(name: str | Path | None = None) -> Model:
    """Open a folder or a hub id, or the rule tracker by its name; by default, the packaged ranker."""
    if isinstance(name, str) and name in FOCUS_MODELS:
        return Model(FocusTracker(FOCUS_MODELS[name]), Schema(()))
    folder = find_model(name, for_training=False)
    system, config = read_manifest(folder)
    return Model(part(system, "tracker")(folder, config), read_json(folder / SCHEMA, Schema))


def find_model(name: str | Path | None, *, for_training: bool = True) -> Path:
    """The folder of a model whose files belong together. Files that only training reads count if it is for that."""
    if name is None or name == PACKAGED_NAME:
        return PACKAGED_FOLDER
    path = Path(name).expanduser()
    if path.is_dir():
        return _verified(path, for_training)
    # A mistyped path under an existing folder, such as runs/modle, must not be fetched from a stranger's account.
    if isinstance(name, str) and HUB_ID.fullmatch(name) and not Path(path.parts[0]).is_dir():
        # The manifest comes first, so that another kind of model is refused before its weights come. The rest is
        # taken from the same commit, however its branch moves meanwhile.
        snapshot = fetch_file(name, MANIFEST).parent
        unneeded = () if for_training else SYSTEMS[read_manifest(snapshot)[0]].training_files
        return _verified(fetch_folder(name, snapshot.name, unneeded), for_training)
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
    """Finish a folder in which the system has saved its own files."""
    (folder / SCHEMA).write_bytes(TypeAdapter(Schema).dump_json(schema, exclude_defaults=True) + b"\n")
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        system=system,
        config=config.model_dump(mode="json"),
        checksums={path.name: checksum(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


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


def _verified(folder: Path, for_training: bool) -> Path:
    system, config = read_manifest(folder)
    manifest = read_json(folder / MANIFEST, Manifest)
    if manifest.format_version == 1:
        encoder = getattr(config, "encoder", "")
        if encoder is None and base_language(read_json(folder / SCHEMA, Schema).language) == "en":
            encoder = ENGLISH_ENCODER  # The default source of word vectors.
        verify_tokenizer(folder, PACKAGED_FOLDER if encoder == ENGLISH_ENCODER else None)
    else:
        names, training_files = set(manifest.checksums), set(SYSTEMS[system].training_files)
        verify_checksums(folder, manifest.checksums, names | training_files if for_training else names - training_files)
    return folder
