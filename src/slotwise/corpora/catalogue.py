"""The corpora that have names, and where they come from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import platformdirs


class RemoteFile(NamedTuple):
    url: str
    path: str
    """Where it goes in the corpus's folder. A `.tar.gz` is unpacked into a folder of its name."""
    sha256: str | None = None


@dataclass(frozen=True)
class Release:
    title: str
    licence: str
    folder: str
    format: str
    files: tuple[RemoteFile, ...] = ()
    by_hand: str = ""
    """What to fetch, where there is no pinned address to download from."""
    options: Mapping[str, str] = field(default_factory=dict)
    """For the format's reader."""

    @property
    def home(self) -> Path:
        return data_folder() / self.folder

    @property
    def is_present(self) -> bool:
        return self.home.is_dir() and any(self.home.iterdir())


def data_folder() -> Path:
    """`$SLOTWISE_DATA`, or else the platform's folder for this user's application data."""
    return Path(os.environ.get("SLOTWISE_DATA") or platformdirs.user_data_dir("slotwise")).expanduser()


def how_to_get(name: str) -> str:
    release = RELEASES[name]
    if release.files:
        return f"Run `slotwise data download {name}`"
    return f"Put {release.by_hand}, zipped or unpacked, in {release.home}"


_RAW = "https://raw.githubusercontent.com"
_WOZ = f"{_RAW}/nmrksic/neural-belief-tracker/63b5933d867fd9dacc2bfadcc5f6be3a3ef8ee77"
_MULTIWOZ = f"{_RAW}/budzianowski/multiwoz/fe0c8e65cfcd8462bd33c86e35f21addc84ca82b"
_SGD = (
    "https://github.com/google-research-datasets/dstc8-schema-guided-dialogue"
    "/archive/e852981ae34990f4358979625854259302feaa78.zip"
)
_CROSSWOZ = f"{_RAW}/thu-coai/CrossWOZ/df82c9fdff91b9b130f2d6b89110d3870ba6260e/data/crosswoz"
_DSTC2 = "https://github.com/matthen/dstc/releases/download/v1"
_BABI = f"{_RAW}/HLTCHKUST/Mem2Seq/4224ccf9e14956115cfdc98814d340d9bd7b953e/data/dialog-bAbI-tasks"
_BABI_CHECKSUMS = {
    "dialog-babi-task5trn.txt": "4200d60e301a94ba5a3f0675179d0f5f51ea1ac52d8cc855cd62a2e7e2a6b2d9",
    "dialog-babi-task5dev.txt": "1b5c95aee4b3120872af02840537508f9c585daea95e893c1ee7bc85c320d0e3",
    "dialog-babi-task5tst.txt": "584d16f1931de4793a983fbf0bfbfc3adb5f2feff974005eaddf7459debce8af",
    "dialog-babi-task5tst-OOV.txt": "e009111ff20308c0abdb3356d2449f140939ded022623578b2e1e4263b1a8350",
}
_CAMREST = f"{_RAW}/WING-NUS/sequicity/e3ae9590c6a7553fc22c85f5ca1d7e6c9324ad45/data/CamRest676"
_CAMREST_CHECKSUMS = {
    "CamRest676.json": "a0367a29cbd2ab53f240ba63e5f79d893a902105b3a2770b0ce112a42fbff261",
    "CamRestDB.json": "1166068fd597aca5d2cca0124d726550e207c9b501f8cefe0c9cfa01c9f931b8",
    "CamRestOTGY.json": "e39c7dda7918bba38c625dcdec96bc3a3f8962e27d1f0e21d15cceec6a6b2846",
}
_KVRET = f"{_RAW}/snakeztc/NeuralDialog-ZSDG/1d1548457a16a2e07567dc8532ea8b2fba178540/data/stanford"
_KVRET_CHECKSUMS = {
    "kvret_train_public.json": "38967f783340726088bed8903b0926b911761c8c0b915955279dedfdc5dbaa68",
    "kvret_dev_public.json": "6dba98a6947c85ac01e384d45fdbd455f95203cd2f402031252177a5a62e4b26",
    "kvret_test_public.json": "9dfbd7b7c9763a67bfe3fc092a1b81449443186aa1e0dd2e98cd75918f5ae791",
    "kvret_entities.json": "539bb1889b60a8c98f59be56252924f6dc0a8dd0b119f96b8e1e71cb82683b70",
    "domain_descriptions/navigate.tsv": "01238559c20a63d4764b3b689c04f0466501bbd628942fe97e686365d77e2f68",
    "domain_descriptions/schedule.tsv": "7509b14833e318876f0bde811c166b5ebc7ae7d67cbe2b3c6cdaff2450938bed",
    "domain_descriptions/weather.tsv": "e5c907ad8161f041f4f1322bfa8c49140ff19b5758c39ee03b56c833d5a41d62",
}
_WOZ_CHECKSUMS = {
    "ontologies/ontology_dstc2_de.json": "ccde218006a5c2c726b7390b14f0d34ea7a11e354bbd3e0f7d9cd37b49ddf209",
    "ontologies/ontology_dstc2_en.json": "7b8bed8b0b3d32934984c2fe4efff76ba23799f41bd968a55fbb9169a38fc6ae",
    "ontologies/ontology_dstc2_it.json": "f08d0af508e2b169f31c0cedd256fdedf1f8e9e9b4f8eb92ec3610e8898a8059",
    "woz_test_de.json": "e40219302733703ae5beadccd7cc4079befdc720903b9ccf22b4a952c83bdbe6",
    "woz_test_en.json": "3673e433b21a6b0d74e9144bd059e64b29bc3e1c5dc0e18654a98ec597c0d72c",
    "woz_test_it.json": "5a86bd9fb3f86fde802dd5121f6b1e83e3f9b4925d5b7e0ee32fb574b3b2d28b",
    "woz_train_de.json": "5a45bf0aefd258dbd05fd178b0be04ea7bbd4594b245e381f4ffeaabe3fa3c8a",
    "woz_train_en.json": "7cd9e971553e5f3e80bb0c93164bf4c619c7f49f45d636a0512474cdeb074485",
    "woz_train_it.json": "233b8b473f1a5d65e576cdbcb86e282388b5035f93394f136375654ff1753b05",
    "woz_validate_de.json": "d2c0086b86430b61eab7f816c6f34d52e79a403a46e9b45d5867b0fa912cfb48",
    "woz_validate_en.json": "ae1ea9067fd05c0179d349f140b38de1b2db587d5bfcb4f99ef0d77474ab00ad",
    "woz_validate_it.json": "81daa64a2969d181702332597e291c298156c1b2a9ce525c52889327dafe91e0",
}


def _pinned(address: str, checksums: Mapping[str, str]) -> tuple[RemoteFile, ...]:
    return tuple(RemoteFile(f"{address}/{path}", path, checksum) for path, checksum in checksums.items())


def _woz(language: str, title: str) -> Release:
    """The three languages share a folder, so any of them downloads all."""
    files = tuple(
        RemoteFile(f"{_WOZ}/data/woz/{path}" if path.startswith("woz_") else f"{_WOZ}/{path}", path, checksum)
        for path, checksum in _WOZ_CHECKSUMS.items()
    )
    return Release(title, "Apache-2.0", "woz2", "woz", files, options={"language": language})


def _multiwoz_archive(version: str, folder: str) -> Release:
    archive = f"MultiWOZ_{version}.zip"
    return Release(
        f"MultiWOZ {version}", "MIT", folder, "multiwoz", (RemoteFile(f"{_MULTIWOZ}/data/{archive}", archive),)
    )


def _multiwoz22() -> Release:
    counts = {"train": 17, "dev": 2, "test": 2}
    parts = [f"{split}/dialogues_{part:03}.json" for split, count in counts.items() for part in range(1, count + 1)]
    tables = [f"db/{domain}_db.json" for domain in ("attraction", "hotel", "restaurant", "train")]
    files = (
        *(RemoteFile(f"{_MULTIWOZ}/data/MultiWOZ_2.2/{path}", path) for path in ("schema.json", *parts)),
        *(RemoteFile(f"{_MULTIWOZ}/{path}", path) for path in tables),
    )
    return Release("MultiWOZ 2.2", "MIT", "multiwoz22", "multiwoz22", files)


def _crosswoz(title: str, format_: str) -> Release:
    splits = [f"{split}.json.zip" for split in ("train", "val", "test")]
    tables = [f"database/{table}_db.json" for table in ("attraction", "hotel", "metro", "restaurant")]
    files = tuple(RemoteFile(f"{_CROSSWOZ}/{path}", path) for path in (*splits, *tables))
    return Release(title, "Apache-2.0", "crosswoz", format_, files)


def _people(title: str, licence: str, folder: str, format_: str, by_hand: str) -> Release:
    return Release(title, licence, f"people/{folder}", format_, by_hand=by_hand)


_POLYAI = "github.com/PolyAI-LDN/task-specific-datasets"

RELEASES = {
    "woz2": _woz("en", "WOZ 2.0, English"),
    "woz2-de": _woz("de", "WOZ 2.0, German"),
    "woz2-it": _woz("it", "WOZ 2.0, Italian"),
    "dstc2": Release(
        "DSTC2",
        "GPL-3.0",
        "dstc2",
        "dstc2",
        tuple(RemoteFile(f"{_DSTC2}/{path}", path) for path in ("dstc2_traindev.tar.gz", "dstc2_test.tar.gz")),
    ),
    "dialog_babi": Release("Dialog bAbI, task 5", "CC BY 3.0", "dialog_babi", "babi", _pinned(_BABI, _BABI_CHECKSUMS)),
    "camrest676": Release("CamRest676", "CC BY 4.0", "camrest676", "camrest", _pinned(_CAMREST, _CAMREST_CHECKSUMS)),
    "kvret": Release("KVRET, with ZSDG's seeds", "none stated", "kvret", "kvret", _pinned(_KVRET, _KVRET_CHECKSUMS)),
    "multiwoz20": _multiwoz_archive("2.0", "multiwoz20"),
    "multiwoz21": _multiwoz_archive("2.1", "multiwoz21"),
    "multiwoz22": _multiwoz22(),
    "multiwoz24": Release(
        "MultiWOZ 2.4",
        "MIT",
        "multiwoz24",
        "multiwoz",
        by_hand="data/MULTIWOZ2.4.zip from github.com/smartyfh/MultiWOZ2.4",
    ),
    "sgd": Release("Schema-Guided Dialogue", "CC BY-SA 4.0", "sgd", "sgd", (RemoteFile(_SGD, "sgd.zip"),)),
    "wikisql": _people(
        "WikiSQL, over TabFact's tables",
        "BSD-3-Clause; MIT",
        "wikisql",
        "wikisql",
        "wikisql.json.bz2 from github.com/jkkummerfeld/text2sql-data and, as tables/, "
        "the .html.csv files of github.com/wenhuchen/Table-Fact-Checking",
    ),
    "snips": _people("SNIPS", "CC0", "snips", "snips", "github.com/sonos/nlu-benchmark"),
    "topv2": _people("TOPv2", "CC BY-SA 4.0", "topv2", "topv2", "TOPv2's DOMAIN_train.tsv and DOMAIN_eval.tsv files"),
    "queryner": _people(
        "QueryNER",
        "MIT; Apache-2.0",
        "queryner",
        "queryner",
        "offset-splits/ from github.com/bltlab/query-ner and, as with_text/, github.com/mdfwg/queryner-kd",
    ),
    "restaurants8k": _people("Restaurants-8k", "CC BY 4.0", "polyai", "restaurants8k", _POLYAI),
    "nlupp": _people("NLU++", "CC BY 4.0", "polyai", "nlupp", _POLYAI),
    "schema2qa": _people(
        "Schema2QA, paraphrases", "CC BY", "schema2qa", "schema2qa", "github.com/stanford-oval/schema2qa"
    ),
    "chase": _people("Chase", "MIT", "chase", "chase", "data/Chase.zip from github.com/xjtu-intsoft/chase"),
    "crosswoz": _crosswoz("CrossWOZ", "crosswoz"),
    "crosswoz-search": _crosswoz("CrossWOZ dev, as searches", "crosswoz-search"),
}
# It has schemas and no dialogues, so it is no corpus.
SGD_X = _people(
    "SGD-X",
    "CC BY-SA 4.0",
    "sgd_x",
    "sgd",
    "sgd_x/ from github.com/google-research-datasets/dstc8-schema-guided-dialogue",
)


class Generated(NamedTuple):
    title: str
    maker: str
    """A function from the name to the corpus, as `module:attribute`. It is imported only when it is used."""


# These need no download.
GENERATED = {"simdial": Generated("Simulated, after SimDial", "slotwise.simulation.simdial:simdial")}
