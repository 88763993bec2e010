"""The DNN tracker: "Deep Neural Network Approach for the Dialog State Tracking Challenge" (Henderson et al. 2013).

It reads no words, only scored SLU hypotheses and system acts. Hand-made features describe a candidate value in each of
the last turns, and one network with tied weights scores every candidate, however many there are. A learned scalar
scores "none of these". Nothing is recurrent: the window and a sum over older turns are the only memory.

Departures from the paper, which tracked bus timetables in the first challenge:
- A value that the system asks to have confirmed is a candidate too, and `deny` counts as negating.
- The turns before the window are summed, unless `older_turns` is off.
- With `asr_weight`, acts that rules derive from the ASR list are averaged with the supplied SLU list.
- Requests are tracked by a second network of the same kind, in which a slot's one candidate is "asked about".
- The optimiser is AdamW, and dev accuracy chooses the epoch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from slotwise.dialogue import Belief, Context, DialogueAct, Distribution, Scalar, Turn, flatten
from slotwise.dialogue.spoken import CONFIRMING, IMPLICITLY_CONFIRMING, INFORMING
from slotwise.language.normalise import normalise
from slotwise.systems.shared.base import Rate, TrainingData
from slotwise.systems.shared.classic import UNKNOWN, ClassicConfig, ClassicLearner, ClassicTracker
from slotwise.systems.shared.layers import RULED_OUT, summed_loss
from slotwise.systems.shared.nlu import rule_nlu
from slotwise.systems.shared.ontology import REQUEST, Candidate, Ontology, belief_after


class WindowDnnConfig(ClassicConfig):
    window: PositiveInt = 10
    """How many turns are read one by one."""
    older_turns: bool = True
    """The turns before the window are read too, as one sum."""
    asr_weight: Rate = 0
    """The share of a spoken turn's evidence that is derived from its ASR list, not taken from its SLU list."""
    hidden: tuple[PositiveInt, ...] = (20, 10, 2)
    feature_families: Annotated[int, Field(ge=1, le=12)] = 12
    """The first so many are used. The paper tries 1, 6, 8 and 12."""
    sharing: Literal["shared", "per_slot", "tuned"] = "tuned"
    """One network for all slots, one for each, or one for all that is then tuned for each."""
    shared_share: Annotated[float, Field(gt=0, lt=1)] = 0.6
    """With `tuned`, the share of the steps before tuning begins."""


# The paper's twelve families of features, for each candidate in each turn.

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
    reader, width = rule_nlu(ontology.schema), len(types.families)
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
            slot = str(candidate.value) if candidate.slot == REQUEST else candidate.slot
            if (flags := each.of_slot.get(slot)) is not None:
                row += flags
    return features


def windowed(features: Array, window: int) -> Array:
    """[turns, candidates, columns] -> [candidates, (window + 1) * columns]: newest first, then the older turns' sum."""
    newest_first = features[::-1]
    blocks = np.zeros((window + 1, *features.shape[1:]), np.float32)
    blocks[: min(window, len(features))] = newest_first[:window]
    blocks[window] = newest_first[window:].sum(0)
    return blocks.transpose(1, 0, 2).reshape(features.shape[1], (window + 1) * features.shape[2])


# Shapes: B turns, S slots, C candidates, X a candidate's features over the window.


class SlotWeights(nn.Module):
    """A weight for each slot: a part that all share, plus a part of its own."""

    def __init__(self, config: WindowDnnConfig, slots: int, rows: int, columns: int) -> None:
        super().__init__()
        spread = 0 if rows == 1 else rows**-0.5
        self.shared = None if config.sharing == "per_slot" else nn.Parameter(spread * torch.randn(1, rows, columns))
        start = torch.randn(slots, rows, columns) * (spread if config.sharing == "per_slot" else 0)
        self.own = None if config.sharing == "shared" else nn.Parameter(start)

    def forward(self, is_tuning: bool) -> Tensor:
        """[S or 1, rows, columns]"""
        if self.shared is None or self.own is None:
            return next(self.parameters())
        # The resting part gets a gradient of zero, not none, which several processes would refuse.
        learning, resting = (self.own, self.shared) if is_tuning else (self.shared, self.own)
        return learning + resting.detach() + 0 * resting


class TiedNetwork(nn.Module):
    def __init__(self, config: WindowDnnConfig, slots: int, inputs: int) -> None:
        super().__init__()
        sizes = (inputs, *config.hidden)
        self.weights = nn.ModuleList(SlotWeights(config, slots, rows, columns) for rows, columns in pairwise(sizes))
        self.biases = nn.ModuleList(SlotWeights(config, slots, 1, size) for size in config.hidden)
        self.output = SlotWeights(config, slots, sizes[-1], 1)
        self.none_of_these = SlotWeights(config, slots, 1, 1)
        # A feature that training seldom meets keeps its first weights, so those must be too small to matter.
        for weight in self.weights[0].parameters() if config.hidden else self.output.parameters():
            weight.data *= 0.1

    def forward(self, features: Tensor, is_candidate: Tensor, is_tuning: bool) -> Tensor:
        """features [B, S, C, X], is_candidate [B, S, C] -> log probabilities [B, S, 1 + C], "none of these" first."""
        turns, slots, candidates, _ = features.shape
        hidden = features.transpose(0, 1).flatten(1, 2)  # [S, B * C, X]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            hidden = (hidden @ weight(is_tuning) + bias(is_tuning)).tanh()
        energies = (hidden @ self.output(is_tuning)).view(slots, turns, candidates).transpose(0, 1)
        none = self.none_of_these(is_tuning)[:, 0].expand(turns, slots, 1)
        return torch.cat([none, energies.masked_fill(~is_candidate, RULED_OUT)], -1).log_softmax(-1)


class WindowDnnNetwork(nn.Module):
    def __init__(self, config: WindowDnnConfig, goals: int, requestable: int, inputs: int) -> None:
        super().__init__()
        self.goals, self.requests = TiedNetwork(config, goals, inputs), TiedNetwork(config, requestable, inputs)
        self.is_tuning = False

    def forward(self, goals: Tensor, is_candidate: Tensor, requests: Tensor) -> tuple[Tensor, Tensor]:
        """requests [B, requestable slots, 1, X] gives log probabilities [B, requestable slots, 2]."""
        always = torch.ones(requests.shape[:3], dtype=torch.bool, device=requests.device)
        # The network is tiny, and its probabilities are its product, so bf16 would only blunt them.
        with torch.autocast(goals.device.type, enabled=False):
            return self.goals(goals, is_candidate, self.is_tuning), self.requests(requests, always, self.is_tuning)


_CACHED_TURNS = 1 << 15


class _Features(NamedTuple):
    values: list[list[Scalar]]
    """For each goal slot, those proposed so far."""
    features: Array
    """[those values in order and then the requestable slots, X]"""


class WindowDnnTracker(ClassicTracker[WindowDnnConfig]):
    network: WindowDnnNetwork
    vocabulary_type = ActTypes

    def __init__(self, config: WindowDnnConfig, ontology: Ontology, acts: Sequence[str], types: ActTypes) -> None:
        super().__init__(config, ontology, acts, types)
        self._columns = np.flatnonzero(np.array(types.families) <= config.feature_families)
        self._inputs = len(self._columns) * (config.window + 1)
        self._evidence = lru_cache(_CACHED_TURNS)(partial(read_turn, types=types, asr_weight=config.asr_weight))
        self.network = WindowDnnNetwork(config, len(ontology.goals), len(ontology.requestable), self._inputs)

    def predict(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]:
        batch = [self.features(context.turns, ontology) for context in contexts]
        outputs = self.network(*self.tensors(batch))
        goals, requests = (each.exp().cpu().double().round(decimals=6).tolist() for each in outputs)
        beliefs = []
        for context, inputs, rows, asking in zip(contexts, batch, goals, requests, strict=True):
            offered = context.schema.slots
            distributions: dict[str, Distribution] = {
                key: sorted(zip([None, *values], row, strict=False), key=lambda pair: -pair[1])
                for key, values, row in zip(ontology.goals, inputs.values, rows, strict=True)
                if values and key in offered and offered[key].informable
            }
            asked = {key: yes for key, (_, yes) in zip(ontology.requestable, asking, strict=True) if key in offered}
            modes = {key: distribution[0][0] for key, distribution in distributions.items()}
            belief = belief_after(context, modes, [key for key, yes in asked.items() if yes >= 0.5])
            beliefs.append(replace(belief, distributions=distributions, request_probabilities=asked))
        return beliefs

    def features(self, turns: Sequence[Turn], ontology: Ontology) -> _Features:
        evidence = [self._evidence(turn, ontology) for turn in turns]
        proposed = dict.fromkeys(candidate for each in evidence for candidate in each.proposed)
        values = [[value for slot, value in proposed if slot == key] for key in ontology.goals]
        candidates = [Candidate(key, value) for key, own in zip(ontology.goals, values, strict=True) for value in own]
        candidates += [Candidate(REQUEST, key) for key in ontology.requestable]
        read = evidence if self.config.older_turns else evidence[-self.config.window :]
        return _Features(values, windowed(history(read, candidates)[..., self._columns], self.config.window))

    def tensors(self, batch: Sequence[_Features]) -> tuple[Tensor, ...]:
        counts = np.array([[len(values) for values in inputs.values] for inputs in batch])  # [B, S]
        is_candidate = np.arange(max(counts.max(), 1)) < counts[..., None]
        goals = np.zeros((*is_candidate.shape, self._inputs), np.float32)
        ends = counts.sum(1)
        goals[is_candidate] = np.concatenate([each.features[:end] for each, end in zip(batch, ends, strict=True)])
        requests = np.array([each.features[end:, None] for each, end in zip(batch, ends, strict=True)])
        return self.tensor(goals), self.tensor(is_candidate), self.tensor(requests)


class WindowDnnLearner(ClassicLearner[WindowDnnTracker]):
    config: WindowDnnConfig
    tracker_type = WindowDnnTracker

    def __init__(self, config: WindowDnnConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        super().__init__(config, datasets, start)
        self._features = lru_cache(_CACHED_TURNS)(self._read_example)

    def make_vocabulary(self) -> ActTypes:
        reader = rule_nlu(self.ontology.schema)
        turns = [dialogue.turns[turn] for _, dialogue, turn in self.examples]
        user = {act.act for turn in turns for acts, _ in reader.slu(turn, self.config.asr_weight) for act in acts}
        system = {act.act for turn in turns for act in reader.system_acts(turn)}
        return ActTypes(tuple(sorted(user)), tuple(sorted(system)))

    def set_progress(self, progress: float) -> None:
        self.model.network.is_tuning = progress >= self.config.shared_share

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        batch, targets = zip(*(self._features(number) for number, _ in examples), strict=True)
        goals, requests = network(*self.model.tensors(batch))
        right = self.model.tensor(targets)
        return summed_loss(goals, right[:, : goals.shape[1]]) + summed_loss(requests, right[:, goals.shape[1] :])

    def _read_example(self, number: int) -> tuple[_Features, list[int]]:
        """Its features, and the right outcome of each goal slot and each requestable one. 0 is "none of these"."""
        schema, dialogue, turn = self.examples[number]
        inputs, labels = self.model.features(dialogue.turns[: turn + 1], self.ontology), dialogue.labels[turn]
        state, targets = flatten(labels.state or {}), []
        for key, values in zip(self.ontology.goals, inputs.values, strict=True):
            truth = state.get(key)
            if labels.state is None or key not in schema.slots or isinstance(truth, dict):
                targets.append(UNKNOWN)
            else:
                outcomes = {normalise(value): number for number, value in enumerate(values, start=1)}
                targets.append(0 if truth is None else outcomes.get(normalise(truth), 0))
        return inputs, targets + self.request_targets(labels, schema)
