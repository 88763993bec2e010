"""Training and running the DNN tracker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter
from torch import Tensor, nn

from slotwise.dialogue import Belief, Context, Distribution, Labels, Scalar, Schema, Turn, flatten
from slotwise.language.normalise import normalise
from slotwise.systems.classic.learner import UNKNOWN, ClassicLearner, summed_loss
from slotwise.systems.classic.ontology import REQUEST, Candidate, Ontology, belief_after
from slotwise.systems.learning import Material
from slotwise.systems.saved import read_json
from slotwise.systems.tensors import VOCABULARY
from slotwise.systems.understanding import understander
from slotwise.systems.window_dnn.config import WindowDnnConfig
from slotwise.systems.window_dnn.features import ActTypes, Array, history, read_turn, windowed
from slotwise.systems.window_dnn.network import WindowDnnNetwork

_CACHED_TURNS = 1 << 15


class _Reading(NamedTuple):
    values: list[list[Scalar]]
    """For each goal slot, those proposed so far."""
    features: Array
    """[those values in order and then the requestable slots, X]"""


class WindowDnnLearner(ClassicLearner[WindowDnnConfig]):
    network: WindowDnnNetwork

    def __init__(self, config: WindowDnnConfig, materials: Sequence[Material], start: Path | None) -> None:
        super().__init__(config, materials, start)
        self._types = read_json(start / VOCABULARY, ActTypes) if start else self._act_types()
        self._columns = np.flatnonzero(np.array(self._types.families) <= config.feature_families)
        self._inputs = len(self._columns) * (config.window + 1)
        self._evidence = lru_cache(_CACHED_TURNS)(partial(read_turn, types=self._types, asr_weight=config.asr_weight))
        self._training_readings = lru_cache(_CACHED_TURNS)(self._read_example)
        ontology = self.ontology
        self.adopt(WindowDnnNetwork(config, len(ontology.goals), len(ontology.requestable), self._inputs), start)

    def reach(self, progress: float) -> None:
        self.network.is_tuning = progress >= self.config.shared_share

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        readings = [self._training_readings(number) for number, _ in examples]
        targets = []
        for (number, _), reading in zip(examples, readings, strict=True):
            schema, dialogue, turn = self.examples[number]
            targets.append(self._targets(reading, dialogue.labels[turn], schema))
        goals, requests = network(*self._batch(readings))
        right = self.tensor(targets)
        return summed_loss(goals, right[:, : goals.shape[1]]) + summed_loss(requests, right[:, goals.shape[1] :])

    def believe(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]:
        readings = [self._read(context.turns, ontology) for context in contexts]
        goals, requests = (
            each.exp().cpu().double().round(decimals=6).tolist() for each in self.network(*self._batch(readings))
        )
        beliefs = []
        for context, reading, rows, asking in zip(contexts, readings, goals, requests, strict=True):
            offered = context.schema.slots
            distributions: dict[str, Distribution] = {
                key: sorted(zip([None, *values], row, strict=False), key=lambda pair: -pair[1])
                for key, values, row in zip(ontology.goals, reading.values, rows, strict=True)
                if values and key in offered and offered[key].informable
            }
            asked = {key: yes for key, (_, yes) in zip(ontology.requestable, asking, strict=True) if key in offered}
            modes = {key: distribution[0][0] for key, distribution in distributions.items()}
            belief = belief_after(context, modes, [key for key, yes in asked.items() if yes >= 0.5])
            beliefs.append(replace(belief, distributions=distributions, request_probabilities=asked))
        return beliefs

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / VOCABULARY).write_bytes(TypeAdapter(ActTypes).dump_json(self._types) + b"\n")

    def _act_types(self) -> ActTypes:
        reader = understander(self.ontology.schema)
        turns = [dialogue.turns[turn] for _, dialogue, turn in self.examples]
        user = {act.act for turn in turns for acts, _ in reader.slu(turn, self.config.asr_weight) for act in acts}
        system = {act.act for turn in turns for act in reader.system_acts(turn)}
        return ActTypes(tuple(sorted(user)), tuple(sorted(system)))

    def _read_example(self, number: int) -> _Reading:
        _, dialogue, turn = self.examples[number]
        return self._read(dialogue.turns[: turn + 1], self.ontology)

    def _read(self, turns: Sequence[Turn], ontology: Ontology) -> _Reading:
        evidence = [self._evidence(turn, ontology) for turn in turns]
        proposed = dict.fromkeys(candidate for each in evidence for candidate in each.proposed)
        values = [[value for slot, value in proposed if slot == key] for key in ontology.goals]
        candidates = [Candidate(key, value) for key, own in zip(ontology.goals, values, strict=True) for value in own]
        candidates += [Candidate(REQUEST, key) for key in ontology.requestable]
        read = evidence if self.config.older_turns else evidence[-self.config.window :]
        return _Reading(values, windowed(history(read, candidates)[..., self._columns], self.config.window))

    def _batch(self, readings: Sequence[_Reading]) -> tuple[Tensor, ...]:
        counts = np.array([[len(values) for values in reading.values] for reading in readings])  # [B, S]
        is_candidate = np.arange(max(counts.max(), 1)) < counts[..., None]
        goals = np.zeros((*is_candidate.shape, self._inputs), np.float32)
        ends = counts.sum(1)
        goals[is_candidate] = np.concatenate([each.features[:end] for each, end in zip(readings, ends, strict=True)])
        requests = np.array([each.features[end:, None] for each, end in zip(readings, ends, strict=True)])
        return self.tensor(goals), self.tensor(is_candidate), self.tensor(requests)

    def _targets(self, reading: _Reading, labels: Labels, schema: Schema) -> list[int]:
        """The right outcome of each goal slot and then of each requestable one. 0 is "none of these"."""
        state, targets = flatten(labels.state or {}), []
        for key, values in zip(self.ontology.goals, reading.values, strict=True):
            truth = state.get(key)
            if labels.state is None or key not in schema.slots or isinstance(truth, dict):
                targets.append(UNKNOWN)
            else:
                outcomes = {normalise(value): number for number, value in enumerate(values, start=1)}
                targets.append(0 if truth is None else outcomes.get(normalise(truth), 0))
        return targets + self.request_targets(labels, schema)
