"""A saved model: a folder with a manifest, a schema, and the system's own vocabulary and weights."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from slotwise.dialogue import Row, Schema, Tracker
from slotwise.errors import SlotwiseError, invalid
from slotwise.language.words import base_language
from slotwise.systems.focus import FocusTracker
from slotwise.systems.registry import SYSTEMS, System, find_system, part
from slotwise.systems.shared.base import ENGLISH_ENCODER
from slotwise.systems.shared.hub import HUB_ID, fetch_model
from slotwise.systems.shared.integrity import checksum, verify_checksums, verify_tokenizer

FORMAT_VERSION = 2
MANIFEST = "model.json"
SCHEMA = "schema.json"
TABLES = "tables.json"
TOKENIZER = "tokenizer.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "model.safetensors"
PACKAGED_NAME = "default"
LLM_NAME = "llm"
"""In place of a model: the language model that `--llm` names."""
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


def load_model(name: str | Path | None = None, *, system: str | System | None = None) -> Model:
    """Return the model in a folder or at a hub id, or the rule tracker `focus`; by default, the packaged ranker.

    Nothing is imported on a model's word. One whose system is not part of slotwise opens only with `system`, which is
    that `System` or its `package:NAME`, or if the environment variable `SLOTWISE_SYSTEMS` lists that name.
    """
    if isinstance(name, str) and name in FOCUS_MODELS:
        return Model(FocusTracker(FOCUS_MODELS[name]), Schema(()))
    folder = find_model(name, for_training=False, system=system)
    _, found, config = _open_manifest(folder, system)
    return Model(part(found, "tracker")(folder, config), read_json(folder / SCHEMA, Schema))


def find_model(name: str | Path | None, *, for_training: bool = True, system: str | System | None = None) -> Path:
    """Return a model's folder, with its files checked. Those that only training reads count if it is for that."""
    if name is None or name == PACKAGED_NAME:
        return PACKAGED_FOLDER
    path = Path(name).expanduser()
    if path.is_dir():
        return _verified(path, for_training, system)
    if name == LLM_NAME:
        raise SlotwiseError("A language model needs its server and its name. Add --llm URL --llm-model NAME.")
    # A mistyped path under an existing folder, such as runs/modle, must not be fetched from a stranger's account.
    if isinstance(name, str) and HUB_ID.fullmatch(name) and not Path(path.parts[0]).is_dir():

        def unneeded(folder: Path) -> Sequence[str]:
            training_files = _open_manifest(folder, system)[1].training_files
            return () if for_training else training_files

        return _verified(fetch_model(name, MANIFEST, unneeded), for_training, system)
    raise SlotwiseError(
        f"{name}: no such model folder. Give a folder written by `slotwise train`, a hub id, or '{PACKAGED_NAME}'."
    )


def read_manifest(folder: Path, system: str | System | None = None) -> tuple[str, BaseModel]:
    """Return the name of a saved model's system, and its config. `system` is as for `load_model`."""
    manifest, _, config = _open_manifest(folder, system)
    return manifest.system, config


def write_manifest(folder: Path, system: str, config: BaseModel, schema: Schema) -> None:
    """Finish a folder in which the system has saved its own files."""
    write_json(folder / SCHEMA, schema)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        system=system,
        config=config.model_dump(mode="json"),
        checksums={path.name: checksum(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def write_tables(folder: Path, tables: Tables) -> None:
    """Write the rows from which a model fills its replies."""
    write_json(folder / TABLES, {domain: list(rows) for domain, rows in tables.items()})


def read_tables(folder: Path) -> tuple[Schema, Tables]:
    return read_json(folder / SCHEMA, Schema), read_json(folder / TABLES, dict[str, list[Row]])


def read_json(path: Path, kind: type[T]) -> T:
    """Return a JSON file of a model's folder as the type `kind`. Raise an error if it is missing or damaged."""
    try:
        return TypeAdapter(kind).validate_json(whole_file(path).read_bytes())
    except ValidationError as error:
        raise invalid(path, error) from error


def write_json(path: Path, value: object) -> None:
    """Write plain data, a dataclass or a pydantic model as a JSON file that `read_json` reads back."""
    path.write_bytes(TypeAdapter(type(value)).dump_json(value, exclude_defaults=isinstance(value, Schema)) + b"\n")


def whole_file(path: Path) -> Path:
    """Return the path of a file that a model's folder must have, or raise an error that names it."""
    if not path.is_file():
        raise SlotwiseError(
            f"{path.parent} is not a whole slotwise model: it has no {path.name}. "
            "Give a folder written by `slotwise train`."
        )
    return path


def _open_manifest(folder: Path, given: str | System | None) -> tuple[Manifest, System, BaseModel]:
    manifest = read_json(folder / MANIFEST, Manifest)
    if manifest.format_version > FORMAT_VERSION:
        raise SlotwiseError(
            f"{folder} has model format {manifest.format_version}, and this slotwise reads up to {FORMAT_VERSION}. "
            "Upgrade slotwise."
        )
    name, allowed = manifest.system, os.environ.get("SLOTWISE_SYSTEMS", "").replace(",", " ").split()
    if ":" in name and given is None and name not in allowed:
        raise SlotwiseError(
            f"{folder} needs the system {name!r}, which is not part of slotwise, and importing it would run its code. "
            f"If you trust it, pass system={name!r}, or list it in the environment variable SLOTWISE_SYSTEMS."
        )
    system = find_system(given if given is not None and name not in SYSTEMS else name)
    try:
        return manifest, system, part(system, "config").model_validate(manifest.config)
    except ValidationError as error:
        raise invalid(folder / MANIFEST, error) from error


def _verified(folder: Path, for_training: bool, given: str | System | None) -> Path:
    manifest, system, config = _open_manifest(folder, given)
    if manifest.format_version == 1:
        encoder = getattr(config, "encoder", "")
        if encoder is None and base_language(read_json(folder / SCHEMA, Schema).language) == "en":
            encoder = ENGLISH_ENCODER  # The default source of word vectors.
        verify_tokenizer(folder, PACKAGED_FOLDER if encoder == ENGLISH_ENCODER else None)
    else:
        names, training_files = set(manifest.checksums), set(system.training_files)
        verify_checksums(folder, manifest.checksums, names | training_files if for_training else names - training_files)
    return folder


class Spread(NamedTuple):
    """A figure over the runs of several seeds."""

    mean: float
    deviation: float
    """The sample standard deviation."""

    @classmethod
    def of(cls, figures: Sequence[float]) -> "Spread":
        return cls(fmean(figures), stdev(figures) if len(figures) > 1 else 0)


def seed_folder(out: Path, seed: int) -> Path:
    return out / f"seed-{seed}"


def seed_folders(out: str | Path) -> dict[int, Path]:
    """Return the folders of the finished runs in `out`, by seed. A saved model has none."""
    folders = {path.name.removeprefix("seed-"): path for path in Path(out).expanduser().glob("seed-*/")}
    return dict(sorted((int(seed), path) for seed, path in folders.items() if seed.removeprefix("-").isdecimal()))
