"""CrossWOZ as searches of its tables: the state is what the user has said, as typed constraints.

It is made from the release's dev split alone, so that a model that learns from it can be scored on the test split.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources.abc import Traversable
from itertools import groupby
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.readers import crosswoz
from slotwise.corpora.readers.crosswoz import NAME
from slotwise.corpora.readers.release import parsing
from slotwise.corpora.readers.sentences import checked_relation, number_in, places_of, places_of_number, train_and_dev
from slotwise.dialogue import Dialogue, Domain, Edit, Labels, Relation, Schema, Slot, Turn, Value, nest, revise
from slotwise.dialogue.state import revise_listed

_DOMAINS = ("景点", "餐馆", "酒店")
_UNITS = {"门票": "元", "人均消费": "元", "价格": "元", "评分": "分"}
_LISTS = ("推荐菜", "酒店设施")
# Users put these in their own words, so the text need not spell out their values.
_PARAPHRASED = ("酒店类型", "酒店设施", "游玩时间")
_FEES = {"免费": Edit("is", 0), "不免费": Edit("gt", 0)}
_AMOUNT = re.compile(r"([\d.]+)(?:-([\d.]+))?[元分](以上|以下)?")
_SAID_AMOUNT = re.compile(r"\d(元|块|分(?!钟))")
_RELATIONS: dict[str | None, Relation] = {"以上": "gte", "以下": "lte", None: "is"}
_DEV_DIALOGUES = 10  # One in this many.


def read_crosswoz_search(folder: Traversable, name: str) -> Corpus:
    records = {domain: rows for domain, rows in crosswoz.read_records(folder).items() if domain in _DOMAINS}
    domains = (Domain(domain, tuple(_slot(column, rows) for column in rows[0])) for domain, rows in records.items())
    schema = Schema(tuple(domains), "zh")
    found = crosswoz.read_split(folder, "dev")
    dev = set(sorted(found)[::_DEV_DIALOGUES])
    dialogues: list[Dialogue] = []
    for id_, record in found.items():
        with parsing(folder / crosswoz.FILES["dev"], id_):
            for part, own in groupby(_turns(record["messages"], schema), key=lambda it: it[0]):
                _, turns, labels = zip(*own, strict=True)
                dialogues.append(Dialogue(f"{id_}-{part}", turns, labels))
    readers = train_and_dev(dialogues, lambda it: it.id.rpartition("-")[0] in dev)
    return Corpus(name, schema, readers, tables=crosswoz.as_tables(records))


def _slot(column: str, rows: Sequence[Mapping[str, Any]]) -> Slot:
    cells = crosswoz.cells_of(rows, column)
    if column in _UNITS:
        return Slot(column, type="number", range=(min(cells), max(cells)), unit=("", _UNITS[column]))
    if column not in (NAME, *_LISTS, *_PARAPHRASED):
        return Slot(column, informable=False)
    return Slot(column, values=tuple(dict.fromkeys(cells)), names_row=column == NAME, multiple=column in _LISTS)


def _turns(messages: Sequence[Any], schema: Schema) -> Iterator[tuple[int, Turn, Labels]]:
    """Each turn with the number of its part, which starts from an empty state.

    A part ends at a turn whose acts cannot be trusted, and before a second search of a table, since nothing says which
    of the first one's constraints the user would keep.
    """
    part, values = 0, dict[str, Value]()
    goals: set[tuple[int, str]] = set()
    systems: list[Any] = [{"content": "", "dialog_act": []}, *messages[1::2]]
    for system, user in zip(systems, messages[::2], strict=False):
        # The release found names by matching strings, and one restaurant is called 酒吧, like a hotel's bar.
        text, acts = user["content"], [act for act in user["dialog_act"] if act[2:] != [NAME, "酒吧"]]
        begun = {(goal, domain) for goal, domain, _, _, is_said in user["user_state"] if is_said}
        is_second = any(key.startswith(domain) for _, domain in begun - goals for key in values)
        goals |= begun
        # A user who repeats the name on offer has chosen that row, which the acts record only at times.
        chosen = [act for act in system["dialog_act"] if act[0] == "Inform" and act[2] == NAME and act[3] in text]
        edits = _edits(text, acts if any(act[2] == NAME and act[3] for act in acts) else [*acts, *chosen], schema)
        if edits is None or is_second:
            part, values = part + 1, {}
        if edits is None:
            continue
        for key, own in edits.items():
            is_list = schema.slots[key].multiple
            value = revise_listed(values.get(key), own, either=False, afresh=False) if is_list else revise(None, own)
            values |= {} if value is None else {key: value}
        yield part, Turn(system["content"], text), replace(_labels(text, acts, edits), state=nest(values))


def _labels(text: str, acts: Sequence[Sequence[str]], edits: Mapping[str, Sequence[Edit]]) -> Labels:
    domains = {domain for act, domain, _, _ in acts if act != "General"}
    return Labels(
        # To ask for a name is to ask for a recommendation, which every search does.
        requests=tuple(key for key in crosswoz.requested(acts) if not key.endswith(NAME)),
        acts=None if domains else crosswoz.general_acts(acts),
        spans={key: place for key, own in edits.items() for place in places_of(str(own[0].value), text)[:1]},
        domain=domains.pop() if len(domains) == 1 else None,
        order=None if "最" in text else "",
    )


def _edits(text: str, acts: Sequence[Sequence[str]], schema: Schema) -> dict[str, list[Edit]] | None:
    """None for a turn about a journey, and for one whose acts and words disagree."""
    edits: dict[str, list[Edit]] = {}
    for act, domain, name, value in acts:
        if act != "General" and domain not in _DOMAINS:
            return None
        if act == "Inform":
            column, _, facility = name.partition("-")
            if not (own := _edits_of(column, facility or value, text)) or f"{domain}.{column}" not in schema.slots:
                return None
            edits.setdefault(f"{domain}.{column}", []).extend(own)
    amounts = sum(len(own) for key, own in edits.items() if schema.slots[key].is_quantity)
    has_two_names = any(key.endswith(NAME) and len(set(own)) > 1 for key, own in edits.items())
    return None if has_two_names or len(_SAID_AMOUNT.findall(text)) > amounts else edits


def _edits_of(column: str, value: str, text: str) -> list[Edit] | None:
    if column not in _UNITS:
        return [Edit("is", value)] if column in _PARAPHRASED or value in text else None
    if not (amount := _AMOUNT.fullmatch(value)):
        return [_FEES[value]] if value in _FEES else None
    numbers = [number for said in amount.group(1, 2) if said and (number := number_in(said)) is not None]
    places = [places_of_number(number, text, "zh") for number in numbers]
    if not (places and all(places)):
        return None
    if len(numbers) == 2:
        return [Edit("gte", numbers[0]), Edit("lte", numbers[1])]
    relation = checked_relation(_RELATIONS[amount[3]], text, places[0][0], "zh")
    return [Edit(relation, numbers[0])] if relation else None
