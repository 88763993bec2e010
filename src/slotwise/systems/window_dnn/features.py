"""The paper's twelve families of features, for each candidate in each turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slotwise.dialogue import DialogueAct, Turn
from slotwise.dialogue.spoken import CONFIRMING, IMPLICITLY_CONFIRMING, INFORMING
from slotwise.systems.classic.ontology import REQUEST, Candidate, Ontology
from slotwise.systems.understanding import understander

Array = NDArray[np.float32]

# Columns. Families 7 and 8, the types of the user's and the system's acts, follow with one column for each type.
SCORE, RANK, AFFIRM, NEGATE, GO_BACK, IMPLICIT, CANNOT_HELP, SLOT_CONFIRMED, SLOT_REQUESTED, SLOT_INFORMED = range(10)
_FAMILIES = (1, 2, 3, 4, 5, 6, 9, 10, 11, 12)
_SLOT_FLAGS = {
    **dict.fromkeys((*CONFIRMING, IMPLICITLY_CONFIRMING), SLOT_CONFIRMED),
    **dict.fromkeys(("request", "select"), SLOT_REQUESTED),
    **dict.fromkeys(INFORMING, SLOT_INFORMED),
}


@dataclass(frozen=True)
class ActTypes:
    """Those that training met."""

    user: tuple[str, ...]
    system: tuple[str, ...]

    @property
    def families(self) -> list[int]:
        """The family of each column."""
        return [*_FAMILIES, *[7] * len(self.user), *[8] * len(self.system)]


class Evidence(NamedTuple):
    """One turn's features, by what they depend on."""

    proposed: list[Candidate]
    of_candidate: dict[Candidate, Array]
    of_slot: dict[str, Array]
    of_turn: Array


def read_turn(turn: Turn, ontology: Ontology, types: ActTypes, asr_weight: float) -> Evidence:
    reader, width = understander(ontology.schema), len(types.families)
    system_acts, slu = reader.system_acts(turn), reader.slu(turn, asr_weight)
    evidence = Evidence([], {}, {}, np.zeros(width, np.float32))

    def about(act: DialogueAct) -> Candidate | None:
        value = reader.value_of(act)
        return None if value is None else Candidate(act.slot, value)

    def add(candidate: Candidate | None, column: int, amount: float) -> None:
        if candidate:
            evidence.of_candidate.setdefault(candidate, np.zeros(width, np.float32))[column] += amount

    confirmed = [it for act in system_acts if act.act in CONFIRMING and (it := about(act))]
    implied = [it for act in system_acts if act.act == IMPLICITLY_CONFIRMING and (it := about(act))]
    for act in system_acts:
        if act.act in types.system:
            evidence.of_turn[len(_FAMILIES) + len(types.user) + types.system.index(act.act)] += 1
        if act.act in _SLOT_FLAGS:
            evidence.of_slot.setdefault(act.slot, np.zeros(width, np.float32))[_SLOT_FLAGS[act.act]] = 1
        if act.act == "canthelp":
            add(about(act), CANNOT_HELP, 1)
    for candidate in implied:
        add(candidate, IMPLICIT, 1)

    ranks: dict[Candidate, int] = {}
    for rank, (acts, probability) in enumerate(slu, start=1):
        kinds = {act.act for act in acts}
        for kind in kinds.intersection(types.user):
            evidence.of_turn[len(_FAMILIES) + types.user.index(kind)] += probability
        said = [it for act in acts if act.act == "inform" and (it := about(act))]
        asked = [Candidate(REQUEST, act.slot) for act in acts if act.act == "request"]
        denied = [about(act) for act in acts if act.act == "deny"] + (confirmed if "negate" in kinds else [])
        for candidate in dict.fromkeys(said + asked):
            add(candidate, SCORE, probability)
            ranks.setdefault(candidate, rank)
        for candidate in confirmed if "affirm" in kinds else ():
            add(candidate, AFFIRM, probability)
        for refused in dict.fromkeys(denied):
            add(refused, NEGATE, probability)
        for act in acts:
            add(about(act) if act.act == "goback" else None, GO_BACK, probability)
        for candidate in implied:
            is_replaced = any(other.slot == candidate.slot and other != candidate for other in said)
            add(candidate, IMPLICIT, -probability * (is_replaced or candidate in denied or "negate" in kinds))
    for candidate, rank in ranks.items():
        add(candidate, RANK, 1 / rank)
    evidence.proposed.extend(it for it in (*ranks, *confirmed, *implied) if it.slot != REQUEST)
    return evidence


def history(turns: Sequence[Evidence], candidates: Sequence[Candidate]) -> Array:
    """[turns, candidates, columns]"""
    features = np.array([[each.of_turn] for each in turns]).repeat(len(candidates), axis=1)
    for rows, each in zip(features, turns, strict=True):
        for row, candidate in zip(rows, candidates, strict=True):
            if (own := each.of_candidate.get(candidate)) is not None:
                row += own
            if (
                flags := each.of_slot.get(str(candidate.value) if candidate.slot == REQUEST else candidate.slot)
            ) is not None:
                row += flags
    return features


def windowed(features: Array, window: int) -> Array:
    """[turns, candidates, columns] -> [candidates, (window + 1) * columns]: newest first, then the older turns' sum."""
    newest_first = features[::-1]
    blocks = np.zeros((window + 1, *features.shape[1:]), np.float32)
    blocks[: min(window, len(features))] = newest_first[:window]
    blocks[window] = newest_first[window:].sum(0)
    return blocks.transpose(1, 0, 2).reshape(features.shape[1], (window + 1) * features.shape[2])
