"""Training and running the pointer tracker."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from slotwise.dialogue import DONTCARE, Belief, Context, Scalar, flatten
from slotwise.dialogue.spoken import as_typed, drawn_text
from slotwise.language.normalise import normalise
from slotwise.language.tokens import value_words, words_of
from slotwise.systems.classic.learner import UNKNOWN, ClassicLearner, Example, summed_loss
from slotwise.systems.classic.ontology import Ontology, belief_after
from slotwise.systems.layers import RULED_OUT
from slotwise.systems.learning import Material, blaming
from slotwise.systems.pointer.aliases import with_aliases
from slotwise.systems.pointer.config import PointerConfig
from slotwise.systems.pointer.history import History, Mention, mentions, read_history, value_at
from slotwise.systems.pointer.network import ANY, NONE, OTHER, ZEROS, Histories, PointerNetwork
from slotwise.systems.saved import read_json
from slotwise.systems.swapping import swap_values, swaps_for
from slotwise.systems.tensors import VOCABULARY

LONGEST_VALUE = 8  # Words.


class _Lesson(NamedTuple):
    words: list[int]
    speakers: list[int]
    gates: list[int]
    requests: list[int]
    spans: list[list[Mention]]
    """For each goal slot, the mentions that count as right."""


class PointerLearner(ClassicLearner[PointerConfig]):
    def __init__(self, config: PointerConfig, materials: Sequence[Material], start: Path | None) -> None:
        super().__init__(config, materials, start)
        ontology = self.ontology = Ontology(with_aliases(self.ontology.schema, self.examples))
        # A word that training never meets is left out, so that it is read as zeros and not as its first, random vector.
        swappable = (value for key in ontology.goals for value in swaps_for(ontology.schema.slots[key]))
        met = {word for value in swappable if config.value_swapping for word in value_words(value)}
        for number, (_, dialogue, turn) in enumerate(self.examples):
            with blaming(dialogue):
                history = read_history(dialogue.turns[: turn + 1], config, ontology)
                met.update(history.words, words_of(dialogue.labels[turn].transcript or ""))
            self.lengths[number] = len(history.words)
        self._words = read_json(start / VOCABULARY, list[str]) if start else sorted(met)
        self._numbers = {word: number for number, word in enumerate(self._words, start=ZEROS + 1)}
        self.adopt(PointerNetwork(config, len(self._words) + 1, len(ontology.goals), len(ontology.requestable)), start)

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        lessons = [self._lesson(self.examples[number], chance) for number, chance in examples]
        histories = self._histories([(lesson.words, lesson.speakers) for lesson in lessons])
        right = np.zeros((2, len(lessons), len(self.ontology.goals), histories.words.shape[1]), bool)
        for row, lesson in enumerate(lessons):
            for slot, spans in enumerate(lesson.spans):
                for span in spans:
                    right[0, row, slot, span.first] = right[1, row, slot, span.last] = True
        starts = self.tensor([[spans[-1].first if spans else 0 for spans in lesson.spans] for lesson in lessons])
        gates, requests, *pointed = network(histories, starts)
        return (
            summed_loss(gates, self.tensor([lesson.gates for lesson in lessons]))
            + summed_loss(requests, self.tensor([lesson.requests for lesson in lessons], starts.dtype))
            + sum(map(_pointing_loss, pointed, self.tensor(right)))
        )

    def believe(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]:
        histories = [read_history(context.turns, self.config, ontology) for context in contexts]
        outputs = self.network(self._histories([(self._numbered(each), each.speakers) for each in histories]))
        rows = zip(*(output.float().cpu().numpy() for output in outputs), strict=True)
        return [
            self._belief(context, history, ontology, *row)
            for context, history, row in zip(contexts, histories, rows, strict=True)
        ]

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / VOCABULARY).write_text(json.dumps(self._words) + "\n", encoding="utf-8")

    def _belief(self, context: Context, history: History, ontology: Ontology, *logits: NDArray[np.float32]) -> Belief:
        """The whole state is predicted afresh."""
        gates, requests, starts, ends = logits
        values: dict[str, Scalar | None] = {}
        spans = {}
        for key, gate, first, end in zip(
            ontology.goals, gates.argmax(-1), starts.argmax(-1).tolist(), ends, strict=True
        ):
            values[key] = DONTCARE if gate == ANY else None
            if gate == OTHER:
                utterance = history.utterance_at(first)
                stop = max(min(first + LONGEST_VALUE, utterance.first + len(utterance.words)), first + 1)
                last = first + int(end[first:stop].argmax())
                values[key], spans[key] = value_at(history, first, last, key, context.turns, ontology)
        asked = [key for key, (no, yes) in zip(ontology.requestable, requests, strict=True) if yes > no]
        belief = belief_after(context, values, asked)
        return replace(belief, spans={key: span for key in flatten(belief.state) if (span := spans.get(key))})

    def _lesson(self, example: Example, chance: Random) -> _Lesson:
        config, ontology, (schema, dialogue, turn) = self.config, self.ontology, example
        # A history is all transcripts or all hypotheses, as a real one is.
        rate = float(chance.random() < config.transcript_rate)
        labels = dialogue.labels[: turn + 1]
        turns = tuple(
            as_typed(each, drawn_text(each, its, rate, config.asr_temperature, chance)) if each.asr else each
            for each, its in zip(dialogue.turns, labels, strict=False)
        )
        dialogue = swap_values(
            replace(dialogue, turns=turns, labels=labels), ontology.schema, config.value_swapping, chance
        )
        history, truth = read_history(dialogue.turns, config, ontology), dialogue.labels[-1]
        found = mentions(history, dialogue.turns, ontology)

        words = [ZEROS if chance.random() < config.word_dropout else word for word in self._numbered(history)]
        for first, last in dict.fromkeys((mention.first, mention.last) for mention in found):
            if chance.random() < config.targeted_dropout:
                words[first : last + 1] = [ZEROS] * (last - first + 1)

        state, gates, spans = flatten(truth.state or {}), [], []
        for key in ontology.goals:
            value = state.get(key)
            is_known = truth.state is not None and key in schema.slots and not isinstance(value, dict)
            gates.append(UNKNOWN if not is_known else NONE if value is None else ANY if value == DONTCARE else OTHER)
            # Where recognition has destroyed the value there is no span, and only the gate learns.
            wanted = (key, normalise(value)) if gates[-1] == OTHER and isinstance(value, Scalar) else None
            right = sorted((it for it in found if (it.slot, it.value) == wanted), key=lambda it: it.first)
            spans.append(right[-1:] if config.occurrence == "last" else right)
        return _Lesson(words, history.speakers, gates, self.request_targets(truth, schema), spans)

    def _numbered(self, history: History) -> list[int]:
        return [self._numbers.get(word, ZEROS) for word in history.words]

    def _histories(self, rows: Sequence[tuple[list[int], list[int]]]) -> Histories:
        lengths = [len(words) for words, _ in rows]
        # A multiple of 8, so that the LSTM's kernels are reused.
        padded = np.zeros((2, len(rows), -(-max(lengths) // 8) * 8), np.int64)
        for number, row in enumerate(rows):
            padded[:, number, : lengths[number]] = row
        return Histories(self.tensor(padded[0]), self.tensor(padded[1]), self.tensor(lengths))


def _pointing_loss(logits: Tensor, right: Tensor) -> Tensor:
    """The negative log of the probability of all the right places [B, S, T] together, where there are any."""
    return ((logits.logsumexp(-1) - logits.masked_fill(~right, RULED_OUT).logsumexp(-1)) * right.any(-1)).sum()
