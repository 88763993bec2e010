"""Seed responses: files of them, and a choice of them from labelled dialogues."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from slotwise.corpora.queries import is_result, term, written
from slotwise.dialogue import Dialogue, DialogueAct, Schema, Seed, Value, flatten
from slotwise.errors import SlotwiseError, unknown
from slotwise.files import atomically, refuse_existing
from slotwise.tables.cells import tidy
from slotwise.tables.delimited import Delimited

_HEADERS = {"speaker": "speaker", "text": "text", "utt": "text", "acts": "acts", "act": "acts", "domain": "domain"}
_NEEDED = ("speaker", "text", "acts")
_SPEAKERS: dict[str, Literal["system", "user"]] = {
    "system": "system",
    "assistant": "system",
    "user": "user",
    "driver": "user",
}


def read_seeds(path: Path, *, annotated_only: bool = False) -> list[Seed]:
    """From a CSV or TSV file. Without a `domain` column, the domain is the file's stem."""
    stem = path.name.rpartition(".")[0]
    try:
        numbered = enumerate(([tidy(cell) for cell in cells] for cells in Delimited(path).lines()), start=1)
        seeds = list(_seeds(((number, cells) for number, cells in numbered if any(cells)), stem, annotated_only))
        if not seeds:
            raise SlotwiseError("it has no seed. Write one in each row, under the headers speaker, text and acts.")
    except SlotwiseError as error:
        raise SlotwiseError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    return seeds


def _seeds(lines: Iterator[tuple[int, list[str]]], domain: str, annotated_only: bool) -> Iterator[Seed]:
    for _, header in lines:
        # ZSDG's own files have two `act` columns, of which it uses the later.
        places = {_HEADERS[name.lower()]: at for at, name in enumerate(header) if name.lower() in _HEADERS}
        if places.keys() >= set(_NEEDED):
            break
    for number, cells in lines:
        if any(cells[len(header) :]):
            raise SlotwiseError(f"row {number} has more cells than the header. Put quotes around text with a comma.")
        row = {name: cells[at] if at < len(cells) else "" for name, at in places.items()}
        if cells == header or (annotated_only and not row["acts"]):
            continue
        if blank := [name for name in row if not row[name]]:
            raise SlotwiseError(f"row {number} has no {blank[0]}. Fill it in, or remove the row.")
        if row["speaker"].lower() not in _SPEAKERS:
            raise unknown("speaker", row["speaker"], _SPEAKERS, f"row {number}")
        yield Seed(row.get("domain", domain), _SPEAKERS[row["speaker"].lower()], row["text"], row["acts"])


def write_seeds(path: Path, seeds: Iterable[Seed]) -> None:
    """Write a new TSV file. A space before a cell, which reading drops, keeps a spreadsheet from running it."""
    refuse_existing(path)
    with atomically(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        rows = ([f" {cell}" if cell.startswith(tuple("=+-@")) else cell for cell in seed] for seed in seeds)
        csv.writer(file, delimiter="\t").writerows([("domain", *_NEEDED), *rows])


def draw_seeds(dialogues: Iterable[Dialogue], schema: Schema, count: int) -> list[Seed]:
    """Up to `count` different utterances for each domain. Commoner kinds get more, but not in proportion."""
    terms = _terms(schema)
    kinds: defaultdict[str, defaultdict[object, list[Seed]]] = defaultdict(lambda: defaultdict(list))
    for dialogue in dialogues:
        for domain, speaker, text, acts in _utterances(dialogue):
            if domain and text and acts:
                kind = (speaker, *((act.act, act.slot) for act in acts))
                kinds[domain][kind].append(Seed(domain, speaker, text, _annotation(acts, terms)))
    seeds: list[Seed] = []
    for groups in kinds.values():
        ranks = {
            seed: place / math.sqrt(len(group))
            for group in groups.values()
            for place, seed in enumerate(dict.fromkeys(group), start=1)
        }
        seeds += sorted(ranks, key=ranks.__getitem__)[:count]
    return seeds


def _terms(schema: Schema) -> dict[str, str]:
    """A searched slot goes by its place, so that asking for the first is one act in every domain."""
    terms = {key: term(key) for key in schema.slots}
    for domain in schema.domains:
        searched = (slot.name for slot in domain.slots if slot.informable and not slot.names_row)
        terms |= {f"{domain.name}.{name}": f"#slot{place}" for place, name in enumerate(searched, start=1)}
    return terms


def _annotation(acts: Sequence[DialogueAct], terms: Mapping[str, str]) -> str:
    """As in "implicit_confirm #slot1 north ; request #slot2"."""
    return " ; ".join(" ".join(filter(None, [act, terms.get(key), value])) for act, key, value in acts)


def _utterances(dialogue: Dialogue) -> Iterator[tuple[str | None, Literal["system", "user"], str, list[DialogueAct]]]:
    before: dict[str, Value] = {}
    for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
        state = flatten(labels.state or {})
        if not is_result(turn.user):
            acts = [DialogueAct(act) for act in labels.acts or ()]
            acts += [DialogueAct("inform", key, written(it)) for key, it in state.items() if before.get(key) != it]
            acts += [DialogueAct("request", key) for key in labels.requests or ()]
            yield labels.domain, "user", turn.user, acts
        yield labels.domain, "system", labels.response or "", list(labels.response_acts or ())
        before = state
