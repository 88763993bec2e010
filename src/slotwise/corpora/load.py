"""From a corpus's name or path to the corpus."""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from slotwise.corpora.catalogue import GENERATED, RELEASES, Release, how_to_get
from slotwise.corpora.corpus import Corpus
from slotwise.corpora.formats import FORMATS, find_corpus, is_zip
from slotwise.corpora.own import read_own_file, read_own_splits
from slotwise.corpora.readers import simdial
from slotwise.dialogue import Schema
from slotwise.errors import SlotwiseError, unknown
from slotwise.resources import collector_paused

# Naming one of these files means the folder that it is in.
_RELEASE_FILE = re.compile(r"(data|dialogues(_\d+)?)\.json")


def load_corpus(
    name_or_path: str | Path | Corpus | Mapping[str, Iterable[Any]], *, schema: Schema | None = None, seed: int = 0
) -> Corpus:
    """Return a corpus by its name under `$SLOTWISE_DATA`, or by the path of a folder, zip file or JSON Lines file.

    A dictionary from "train", "dev" or "test" to dialogues, each a `Dialogue` or like a line of JSON Lines, makes a
    corpus in memory. `schema` replaces the corpus's own or inferred one. `seed` decides how a single file is split.
    """
    if not isinstance(schema, Schema | None):
        raise SlotwiseError(f"`schema` must be a `Schema`, not {schema!r}. A table's is `Assistant(table).schema`.")
    with collector_paused():
        if isinstance(name_or_path, Corpus):
            corpus = name_or_path
        elif isinstance(name_or_path, Mapping):
            corpus = read_own_splits(name_or_path)
        elif isinstance(name_or_path, str) and name_or_path in RELEASES:
            corpus = _load_named(name_or_path)
        elif isinstance(name_or_path, str) and name_or_path in GENERATED:
            corpus = resolve_name(GENERATED[name_or_path].maker)(name_or_path)
        else:
            corpus = _load_path(Path(name_or_path).expanduser(), seed)
    return replace(corpus, schema=schema) if schema else corpus


def read_release(release: Release, name: str, folder: Path, closing: ExitStack | None = None) -> Corpus:
    kind = FORMATS[release.format]
    found = find_corpus(folder, [kind], closing)
    corpus = kind.read(found[1], name, **release.options) if found else None
    if not corpus or not corpus.splits:
        raise SlotwiseError(
            f"{folder} does not hold {release.title} ({kind.layout}). Move it away and get {name} again."
        )
    return corpus


def _load_named(name: str) -> Corpus:
    release = RELEASES[name]
    if not release.is_present:
        raise SlotwiseError(
            f"{name} is not in {release.home}. {how_to_get(name)}, "
            f"or set SLOTWISE_DATA to the folder that holds your {release.folder} folder."
        )
    return read_release(release, name, release.home)


def _load_path(path: Path, seed: int) -> Corpus:
    if not path.exists():
        stranger = unknown("corpus", str(path), [*RELEASES, *GENERATED])
        raise SlotwiseError(f"{stranger} Or give the path of an existing file or folder.")
    if _RELEASE_FILE.fullmatch(path.name) and any(kind.recognises(path.parent) for kind in FORMATS.values()):
        path = path.parent
    # ConvLab calls every archive data.zip, so the folder says more.
    name = path.resolve().parent.name if path.name == "data.zip" else path.resolve().name
    if simdial.FILE_NAME.fullmatch(path.name):
        return simdial.read_simdial(path, name)
    if not path.is_dir() and not is_zip(path):
        return read_own_file(path, name, seed)
    if found := find_corpus(path, FORMATS.values()):
        kind, folder = found
        return kind.read(folder, name)
    layouts = "; ".join(kind.layout for kind in FORMATS.values())
    raise SlotwiseError(f"{path} holds no corpus in a known layout. It needs one of: {layouts}.")
