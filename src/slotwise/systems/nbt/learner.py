"""NBT's inputs and its state update."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from slotwise.dialogue import Belief
from slotwise.dialogue.spoken import confirmed
from slotwise.language.tokens import value_words
from slotwise.systems.classic.candidates import CandidatesLearner, Exchange, slot_words
from slotwise.systems.classic.ontology import REQUEST, Ontology
from slotwise.systems.learning import Material
from slotwise.systems.nbt.config import NbtConfig
from slotwise.systems.nbt.network import NbtNetwork
from slotwise.systems.vectors import Vector

_NEGLIGIBLE = 0.01


class NbtLearner(CandidatesLearner[NbtConfig]):
    def __init__(self, config: NbtConfig, materials: Sequence[Material], start: Path | None) -> None:
        super().__init__(config, materials, start)
        self._candidates = lru_cache(maxsize=32)(self._candidate_vectors)
        network = NbtNetwork(config, self.vectors.width, len(self.ontology.groups))
        network.start_matching(
            [(torch.tensor(slot), torch.tensor(values)) for slot, values in self._candidates(self.ontology)]
        )
        self.adopt(network, start)

    def inputs(self, exchanges: Sequence[Exchange], ontology: Ontology) -> tuple[object, ...]:
        acts = [[act for act in each.system_acts if act.slot in ontology.schema.slots] for each in exchanges]
        offered = list(map(confirmed, acts))
        requests = np.zeros((len(exchanges), self.vectors.width), np.float32)
        pairs = np.zeros((2, len(exchanges), max(1, *map(len, offered)), self.vectors.width), np.float32)
        for row, each in enumerate(acts):
            for key in {slot: None for act, slot, _ in each if act == "request"}:
                requests[row] += self._slot_vector(key, ontology)
            for place, (_, key, value) in enumerate(offered[row]):
                pairs[:, row, place] = self._slot_vector(key, ontology), self.vectors.phrase(value_words(value))
        candidates = [(self.tensor(slot), self.tensor(values)) for slot, values in self._candidates(ontology)]
        utterances = self.sequences([each.words for each in exchanges])
        return utterances, self.tensor(requests), *self.tensor(pairs), candidates

    def evidence(self, ratings: Vector, previous: Belief, ontology: Ontology) -> tuple[Vector, dict[str, object]]:
        """b_t = recency * p_t + (1 - recency) * b_t-1"""
        beliefs = self.config.recency * ratings
        for slot, value, earlier in previous.notes.get("beliefs", ()):
            if (number := ontology.number(slot, value)) is not None:
                beliefs[number] += (1 - self.config.recency) * earlier
        kept = [
            [*ontology.candidates[number], round(float(beliefs[number]), 3)]
            for number in np.flatnonzero(beliefs > _NEGLIGIBLE)
            if ontology.candidates[number].slot != REQUEST
        ]
        return beliefs, {"beliefs": kept}

    def _candidate_vectors(self, ontology: Ontology) -> list[tuple[Vector, Vector]]:
        vectors = [
            self._slot_vector(str(value), ontology) if slot == REQUEST else self.vectors.phrase(value_words(value))
            for slot, value in ontology.candidates
        ]
        return [(self._slot_vector(key, ontology), np.array(vectors[group])) for key, group in ontology.groups.items()]

    def _slot_vector(self, key: str, ontology: Ontology) -> Vector:
        return self.vectors.phrase([REQUEST] if key == REQUEST else slot_words(key, ontology))
