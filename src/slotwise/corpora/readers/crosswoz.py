"""CrossWOZ (Zhu et al. 2020): Chinese dialogues about Beijing, with the state that its benchmark scores."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources.abc import Traversable
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers.release import parsing, read_bytes, read_json
from slotwise.corpora.values import count_values, distinct, map_slots
from slotwise.dialogue import ACTS, Act, Dialogue, Domain, Labels, Row, Schema, Slot, Turn, nest
from slotwise.errors import SlotwiseError

SIZES = {"train": 5012, "dev": 500, "test": 500}
FILES = {"train": "train.json", "dev": "val.json", "test": "test.json"}
TABLES = {"景点": "attraction", "餐馆": "restaurant", "酒店": "hotel", "地铁": "metro"}
NAME = "名称"
NEARBY = ("周边景点", "周边餐馆", "周边酒店")
CONTACTS = ("地址", "电话")
USER_ACTS: dict[str, Act] = {"thank": "thanks", "bye": "bye"}

# Each domain's slots in the state, and those that can only be asked about.
_SLOTS = {
    "景点": ((NAME, "门票", "游玩时间", "评分", *NEARBY), CONTACTS),
    "餐馆": ((NAME, "推荐菜", "人均消费", "评分", *NEARBY), (*CONTACTS, "营业时间")),
    "酒店": ((NAME, "酒店类型", "酒店设施", "价格", "评分", *NEARBY), CONTACTS),
    "地铁": (("出发地", "目的地"), ("出发地附近地铁站", "目的地附近地铁站")),
    "出租": (("出发地", "目的地"), ("车型", "车牌")),
}
_LIST_SEPARATOR = "、"

Records = Mapping[str, Sequence[Mapping[str, Any]]]
"""Each domain's rows as the release has them, where a cell may be a list."""


def is_crosswoz(folder: Traversable) -> bool:
    return (folder / "database" / "metro_db.json").is_file()


def read_crosswoz(folder: Traversable, name: str) -> Corpus:
    present = [
        split for split, file in FILES.items() if (folder / file).is_file() or (folder / f"{file}.zip").is_file()
    ]
    readers: dict[str, Any] = {split: partial(_dialogues, folder, split) for split in present}
    train = list(readers["train"]()) if "train" in readers else []
    records = read_records(folder)
    readers |= {"train": train.copy} if train else {}
    return Corpus(name, _schema(records, train), readers, release_sizes=SIZES, tables=as_tables(records))


def read_split(folder: Traversable, split: str) -> Any:
    """A split's records by id. The release zips each file."""
    file = folder / FILES[split]
    if file.is_file():
        return read_json(file)
    archive = folder / f"{file.name}.zip"
    try:
        opened = zipfile.ZipFile(io.BytesIO(read_bytes(archive)))
    except zipfile.BadZipFile as error:
        raise SlotwiseError(f"{archive}: not a whole zip file. Download or copy it again.") from error
    opened.filename = str(archive)
    return read_json(zipfile.Path(opened, file.name))


def read_records(folder: Traversable) -> Records:
    records = {}
    for domain, table in TABLES.items():
        with parsing(file := folder / "database" / f"{table}_db.json"):
            records[domain] = [{key: cell for key, cell in row.items() if key != "领域"} for _, row in read_json(file)]
    return records


def as_tables(records: Records) -> dict[str, list[Row]]:
    return {
        domain: [
            {key: _LIST_SEPARATOR.join(it) if isinstance(it, list) else it for key, it in row.items()} for row in rows
        ]
        for domain, rows in records.items()
    }


def cells_of(rows: Sequence[Mapping[str, Any]], column: str) -> list[Any]:
    """A column's filled cells, and the items of those that are lists."""
    cells = (row.get(column) for row in rows)
    return [item for cell in cells for item in (cell if isinstance(cell, list) else [cell]) if item not in (None, "")]


def requested(acts: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """A question about one facility has the slot `酒店设施-健身房`."""
    return tuple(sorted({f"{domain}.{slot.partition('-')[0]}" for act, domain, slot, _ in acts if act == "Request"}))


def general_acts(acts: Sequence[Sequence[str]]) -> tuple[Act, ...] | None:
    """Unknown unless the user thanks or leaves, since the release labels no agreeing or refusing."""
    found = {USER_ACTS.get(kind) for act, kind, _, _ in acts if act == "General"}
    return tuple(act for act in ACTS if act in found) or None


def _schema(records: Records, train: Sequence[Dialogue]) -> Schema:
    domains = (
        Domain(
            name, (*(Slot(it, names_row=it == NAME) for it in tracked), *(Slot(it, informable=False) for it in rest))
        )
        for name, (tracked, rest) in _SLOTS.items()
    )
    counts = count_values(train)

    def filled(key: str, slot: Slot) -> Slot:
        rows = records.get(key.partition(".")[0], ())
        # Any place can be an end of a journey, and the metro's table has them all.
        cells = cells_of(records["地铁"], NAME) if slot.name in _SLOTS["出租"][0] else cells_of(rows, slot.name)
        known = counts[key] + Counter(cell for cell in cells if isinstance(cell, str))
        return replace(slot, values=distinct(known)) if slot.informable else slot

    return map_slots(Schema(tuple(domains), "zh"), filled)


def _dialogues(folder: Traversable, split: str) -> Iterator[Dialogue]:
    for id_, record in read_split(folder, split).items():
        with parsing(folder / FILES[split], id_):
            users, systems = record["messages"][::2], record["messages"][1::2]
            before = ["", *(system["content"] for system in systems)]
            turns = tuple(Turn(system, user["content"]) for system, user in zip(before, users, strict=False))
            yield Dialogue(id_, turns, tuple(_labels(*pair) for pair in zip(users, systems, strict=True)))


def _labels(user: Any, system: Any) -> Labels:
    """The state is the wizard's first query of the turn, made before any constraint is relaxed."""
    values = {
        f"{domain}.{slot}": value
        for domain, (tracked, _) in _SLOTS.items()
        for slot in tracked
        if (value := system["sys_state_init"][domain][slot].strip())
    }
    acts = user["dialog_act"]
    return Labels(nest(values), requested(acts), general_acts(acts), response=system["content"])
