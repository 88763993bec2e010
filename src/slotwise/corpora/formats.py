"""Recognising a corpus by its layout, zipped or unpacked. A new format adds one line to `FORMATS`."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import NamedTuple

from slotwise.corpora import own
from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers import (
    babi,
    camrest,
    chase,
    convlab,
    crosswoz,
    crosswoz_search,
    dstc2,
    kvret,
    multiwoz,
    polyai,
    queryner,
    schema2qa,
    schema_guided,
    simdial,
    snips,
    topv2,
    wikisql,
    woz,
)
from slotwise.errors import SlotwiseError

# Deep enough for a folder that holds a repository's zip file, with the corpus in its data/NAME/.
_DEEPEST = 4


class Format(NamedTuple):
    layout: str
    recognises: Callable[[Traversable], bool]
    read: Callable[..., Corpus]
    """Takes the folder and the corpus's name."""


# Where a folder fits two formats, the earlier wins.
FORMATS = {
    "jsonl": Format("train.jsonl, dev.jsonl, test.jsonl", own.is_own_folder, own.read_own_folder),
    "woz": Format("woz_train_en.json and the like", woz.is_woz, woz.read_woz),
    "dstc2": Format("scripts/config/dstc2_train.flist and the like", dstc2.is_dstc2, dstc2.read_dstc2),
    "babi": Format("dialog-babi-task5trn.txt and the like", babi.is_babi, babi.read_babi),
    "camrest": Format("CamRest676.json", camrest.is_camrest, camrest.read_camrest),
    "kvret": Format("kvret_test_public.json and the like", kvret.is_kvret, kvret.read_kvret),
    "simdial": Format("movie-MixSpec-500.json and the like", simdial.is_simdial, simdial.read_simdial),
    "multiwoz22": Format(
        "train/dialogues_001.json and the like", schema_guided.is_multiwoz22, schema_guided.read_multiwoz22
    ),
    "sgd": Format("dialogues_001.json and the like, with a schema.json", schema_guided.is_sgd, schema_guided.read_sgd),
    "multiwoz": Format("data.json", multiwoz.is_multiwoz, multiwoz.read_multiwoz),
    "convlab": Format("ontology.json and dialogues.json", convlab.is_unified, convlab.read_unified),
    "wikisql": Format("wikisql.json.bz2 and tables/", wikisql.is_wikisql, wikisql.read_wikisql),
    "snips": Format("PlayMusic/train_PlayMusic_full.json and the like", snips.is_snips, snips.read_snips),
    "topv2": Format("event_train.tsv and the like", topv2.is_topv2, topv2.read_topv2),
    "queryner": Format("offset-splits/ and with_text/", queryner.is_queryner, queryner.read_queryner),
    "restaurants8k": Format("restaurant8k/train_0.json", polyai.is_restaurants8k, polyai.read_restaurants8k),
    "nlupp": Format("ontology.json and hotels/fold0.json and the like", polyai.is_nlupp, polyai.read_nlupp),
    "schema2qa": Format("books/human-paraphrase.tsv and the like", schema2qa.is_schema2qa, schema2qa.read_schema2qa),
    "chase": Format("chase_tables.json and the like", chase.is_chase, chase.read_chase),
    "crosswoz": Format("val.json.zip and the like, with database/", crosswoz.is_crosswoz, crosswoz.read_crosswoz),
    "crosswoz-search": Format("val.json.zip and database/", crosswoz.is_crosswoz, crosswoz_search.read_crosswoz_search),
}


def find_corpus(
    path: Path, formats: Iterable[Format], closing: ExitStack | None = None
) -> tuple[Format, Traversable] | None:
    """The shallowest corpus in one of `formats`, at or under a folder or zip file.

    Zip files stay open for splits that are read later, until `closing` closes them.
    """
    candidates = list(formats)
    level = [_opened(path, closing)]
    for _ in range(_DEEPEST + 1):
        fitting = ((next((kind for kind in candidates if kind.recognises(folder)), None), folder) for folder in level)
        found = [(kind, folder) for kind, folder in fitting if kind]
        if len(found) > 1:
            raise SlotwiseError(f"{path} holds several corpora. Name one: {', '.join(str(at) for _, at in found)}.")
        if found:
            return found[0]
        level = [inner for folder in level for inner in _inner_folders(folder, closing)]
    return None


def _inner_folders(folder: Traversable, closing: ExitStack | None) -> Iterator[Traversable]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            yield entry
        elif isinstance(entry, Path) and is_zip(entry):
            yield _opened(entry, closing)


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _opened(path: Path, closing: ExitStack | None) -> Traversable:
    if path.is_dir():
        return path
    try:
        archive = zipfile.ZipFile(path)
        return zipfile.Path(closing.enter_context(archive) if closing else archive)
    except zipfile.BadZipFile as error:
        raise SlotwiseError(f"{path}: not a whole zip file. Download or copy it again.") from error
