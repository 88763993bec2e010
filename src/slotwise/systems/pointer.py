"""The pointer tracker: "An End-to-end Approach for Handling Unknown Slot Values in DST" (Xu and Hu 2018).

A BiLSTM reads the whole dialogue. For each slot, a gate says "none", "don't care" or "other", and for "other" a decoder
points at the first and then the last word of the value. So it needs no list of values. In training, the words of values
are sometimes replaced by zeros, which teaches it to find an unknown value by its context.

Departures from the paper:
- One pointer network and one gate network serve all slots, and the gate also says which slots are asked about.
- The end is sought within a few words after the start, where the paper counts an end before the start as an error.
- Spans are mapped to values by the schema's lexicon and by aliases mined from training, not by hand-written rules.
- The settings `gate_pooling` and `occurrence` have values besides the paper's.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from random import Random
from typing import Literal, NamedTuple, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveInt
from rapidfuzz import process
from torch import Tensor, nn

from slotwise.corpora.values import map_slots
from slotwise.dialogue import DONTCARE, Belief, Context, Scalar, Schema, Span, Turn, flatten
from slotwise.dialogue.spoken import as_typed, drawn_text, hypotheses
from slotwise.language.mentions import MentionFinder, Origin
from slotwise.language.normalise import normalise
from slotwise.language.tokens import Word, split, value_words, words_of
from slotwise.systems.shared.augmentation import swap_values, swaps_for
from slotwise.systems.shared.base import Dropout
from slotwise.systems.shared.classic import UNKNOWN, ClassicLearner, ClassicTracker, Example, WordsConfig
from slotwise.systems.shared.layers import (
    RULED_OUT,
    Bidirectional,
    ByteDropout,
    final_states,
    marginal_loss,
    padding,
    summed_loss,
    take,
)
from slotwise.systems.shared.nlu import rule_nlu
from slotwise.systems.shared.ontology import Ontology, belief_after


class PointerConfig(WordsConfig):
    word_width: PositiveInt = 100
    speaker_width: PositiveInt = 8
    hidden: PositiveInt = 200
    history_words: PositiveInt = 540
    """Older words are not read."""
    system_side: Literal["text", "acts"] = "text"
    """Whether the system's turns are read as they were worded, or as their acts, which are shorter."""
    gate_pooling: Literal["final", "max"] = "final"
    """The gate reads the LSTM's final states, or also each feature's maximum over the history."""
    occurrence: Literal["last", "any"] = "last"
    """Which mention of the value training counts as right."""
    dropout: Dropout = 0.5
    targeted_dropout: Dropout = 0.05
    """How often a mention of a value is replaced by zeros."""
    word_dropout: Dropout = 0.01
    """How often any word is, so that not every unknown word is taken for a value."""


# A dialogue as one sequence of words, and the way from a span of it to a slot's value.

SPEAKERS = ("system", "user")
ENDS = ("<system>", "<user>")

LONGEST_VALUE = 8  # Words.
_LEAST_LIKENESS = 75
_FEWEST_TURNS, _LEAST_PRECISION = 2, 0.6  # For an alias.


class Utterance(NamedTuple):
    turn: int
    speaker: int
    text: str
    words: tuple[Word, ...]
    first: int
    """The place of its first word in the history. It is negative if the beginning was cut off."""


class History(NamedTuple):
    words: list[str]
    """Each utterance is followed by its speaker's end mark."""
    speakers: list[int]
    utterances: list[Utterance]

    def utterance_at(self, place: int) -> Utterance:
        return next(each for each in reversed(self.utterances) if each.first <= place)


class Mention(NamedTuple):
    slot: str
    value: str
    """In its normal form."""
    first: int
    last: int


def read_history(turns: Sequence[Turn], config: PointerConfig, ontology: Ontology) -> History:
    """The newest `history_words` words. A spoken turn is read from its best hypothesis."""
    backwards, count = [], 0
    for number in reversed(range(len(turns))):
        turn = turns[number]
        system = turn.system if config.system_side == "text" else _spelt_acts(turn, ontology)
        for speaker, text in ((1, hypotheses(turn, 1)[0][0]), (0, system)):
            if count < config.history_words:
                count += len(split(text)) + 1
                backwards.append(Utterance(number, speaker, text, split(text), -count))
        if count >= config.history_words:
            break
    kept = min(count, config.history_words)
    utterances = [each._replace(first=each.first + kept) for each in reversed(backwards)]
    words = [word for each in utterances for word in (*(it.text for it in each.words), ENDS[each.speaker])]
    speakers = [each.speaker for each in utterances for _ in range(len(each.words) + 1)]
    return History(words[-kept:], speakers[-kept:], utterances)


def mentions(history: History, turns: Sequence[Turn], ontology: Ontology) -> list[Mention]:
    """Where the history spells out a known value. This gives training its spans; tracking does not use it."""
    return [
        Mention(slot, value, each.first + first, each.first + last)
        for each in history.utterances
        for slot, value, first, last in _mentions(each.text, turns[each.turn].local_now, ontology)
        if each.first + first >= 0
    ]


def value_at(
    history: History, first: int, last: int, slot: str, turns: Sequence[Turn], ontology: Ontology
) -> tuple[Scalar | None, Span | None]:
    """The value that some words stand for, in the schema's spelling if it has one, and where the turn has them."""
    utterance = history.utterance_at(first)
    turn, speaker = turns[utterance.turn], SPEAKERS[utterance.speaker]
    words = utterance.words[first - utterance.first : last - utterance.first + 1]
    if not words:
        return None, None
    start, end = words[0].start, words[-1].end
    span = Span(utterance.turn, speaker, start, end) if utterance.text == getattr(turn, speaker) else None
    finder, column = rule_nlu(ontology.schema).finder, ontology.schema.slots[slot]
    overlapping = [
        mention
        for mention in finder.mentions(utterance.text, turn.local_now)
        if mention.entry.kind == "value" and finder.keys[mention.entry.number] == slot
        if mention.start < end and start < mention.end
    ]
    # An unlisted value may hold a listed one, as "south indian" does, so an open slot's mention must cover the span.
    is_open = column.type == "string" and not column.closed
    fitting = [it for it in overlapping if not is_open or (it.start <= start and end <= it.end)]
    if fitting:
        return min(fitting, key=lambda it: (it.nested, get_args(Origin).index(it.origin))).entry.value, span
    said = " ".join(utterance.text[start:end].lower().split())
    if is_open:
        return (said, span) if any(map(str.isalnum, said)) else (None, None)
    nearest = process.extractOne(said, [str(value).lower() for value in column.values], score_cutoff=_LEAST_LIKENESS)
    return (column.values[nearest[2]], span) if nearest and column.type == "string" else (None, None)


@lru_cache(maxsize=1 << 16)
def _mentions(text: str, now: datetime | None, ontology: Ontology) -> list[Mention]:
    finder = rule_nlu(ontology.schema).finder
    starts = {word.start: place for place, word in enumerate(split(text))}
    ends = {word.end: place for place, word in enumerate(split(text))}
    return [
        Mention(finder.keys[entry.number], normalise(entry.value), starts[start], ends[end])
        for entry, _, start, end, nested in finder.mentions(text, now)
        if entry.kind == "value" and not nested and start in starts and end in ends
    ]


def _spelt_acts(turn: Turn, ontology: Ontology) -> str:
    """`request food`, or `inform thai`: a goal's value stands for its slot."""
    return " ".join(
        f"{act.replace('-', '_')} {value if value and slot in ontology.goals else slot.partition('.')[2]}"
        for act, slot, value in rule_nlu(ontology.schema).system_acts(turn)
    )


# Shapes: B histories, T words, S goal slots, R requestable slots, H the hidden size.

NONE, ANY, OTHER = range(3)
ZEROS = 0  # The word that pads, and that stands for a dropped or an unknown one.


class Histories(NamedTuple):
    words: Tensor
    """[B, T]"""
    speakers: Tensor
    """[B, T]"""
    lengths: Tensor
    """[B]"""


class Encoder(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, config.word_width, padding_idx=ZEROS)
        self.speakers = nn.Embedding(2, config.speaker_width)
        self.lstm = Bidirectional(config.word_width + config.speaker_width, config.hidden)
        self.dropout = ByteDropout(config.dropout)
        self.words.weight.data.mul_(0.3)

    def forward(self, histories: Histories) -> tuple[Tensor, Tensor, Tensor]:
        """The word vectors [B, T, D], the states [B, T, 2H], and the final ones [B, 2H]."""
        words = self.dropout(self.words(histories.words))
        states = self.lstm(torch.cat([words, self.speakers(histories.speakers)], -1), histories.lengths)
        return words, states, final_states(states, histories.lengths)


class Gate(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int, goals: int, requestable: int) -> None:
        super().__init__()
        self.encoder, self.pools = Encoder(config, vocabulary), config.gate_pooling == "max"
        self.goals = goals
        self.output = nn.Linear((4 if self.pools else 2) * config.hidden, 3 * goals + 2 * requestable)
        self.dropout = ByteDropout(config.dropout)

    def forward(self, histories: Histories) -> tuple[Tensor, Tensor]:
        """Logits for each goal [B, S, 3] and each request [B, R, 2]."""
        _, states, final = self.encoder(histories)
        summary = [final]
        if self.pools:
            summary.append(states.masked_fill(padding(histories.lengths, states.shape[1])[..., None], -1).max(1).values)
        logits = self.output(self.dropout(torch.cat(summary, -1)))
        goals, requests = logits[:, : 3 * self.goals], logits[:, 3 * self.goals :]
        return goals.unflatten(1, (self.goals, 3)), requests.unflatten(1, (requests.shape[1] // 2, 2))


class Pointer(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int, goals: int) -> None:
        super().__init__()
        self.encoder = Encoder(config, vocabulary)
        self.slots = nn.Parameter(torch.randn(goals, config.word_width))
        self.decoder = nn.LSTMCell(config.word_width, config.hidden)
        self.from_history = nn.Linear(2 * config.hidden, config.hidden)
        self.from_decoder = nn.Linear(config.hidden, config.hidden)
        self.score = nn.Linear(config.hidden, 1, bias=False)

    def forward(self, histories: Histories, starts: Tensor | None) -> tuple[Tensor, Tensor]:
        """Logits [B, S, T] for the start, and for the end given `starts` [B, S] or else the best start."""
        words, states, final = self.encoder(histories)
        turns, slots = len(words), len(self.slots)
        keys = self.from_history(states)[:, None]  # [B, 1, T, H]
        is_padding = padding(histories.lengths, words.shape[1])[:, None]

        def attend(decoded: Tensor) -> Tensor:
            scores: Tensor = self.score((keys + self.from_decoder(decoded).view(turns, slots, 1, -1)).tanh())
            return scores[..., 0].float().masked_fill(is_padding, RULED_OUT)

        forwards = final.chunk(2, -1)[0].repeat_interleave(slots, 0).float()  # [B * S, H]
        state = self.decoder(self.slots.repeat(turns, 1), (forwards, torch.zeros_like(forwards)))
        start_logits = attend(state[0])
        chosen = start_logits.argmax(-1) if starts is None else starts
        return start_logits, attend(self.decoder(take(words, chosen).flatten(0, 1), state)[0])


class PointerNetwork(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int, goals: int, requestable: int) -> None:
        super().__init__()
        self.gate, self.pointer = Gate(config, vocabulary, goals, requestable), Pointer(config, vocabulary, goals)

    def forward(self, histories: Histories, starts: Tensor | None = None) -> tuple[Tensor, ...]:
        return *self.gate(histories), *self.pointer(histories, starts)


class PointerTracker(ClassicTracker[PointerConfig]):
    def __init__(self, config: PointerConfig, ontology: Ontology, acts: Sequence[str], words: list[str]) -> None:
        super().__init__(config, ontology, acts, words)
        self._numbers = {word: number for number, word in enumerate(words, start=ZEROS + 1)}
        self.network = PointerNetwork(config, len(words) + 1, len(ontology.goals), len(ontology.requestable))

    def predict(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]:
        histories = [read_history(context.turns, self.config, ontology) for context in contexts]
        outputs = self.network(self.tensors([(self.numbered(each), each.speakers) for each in histories]))
        rows = zip(*(output.float().cpu().numpy() for output in outputs), strict=True)
        return [
            self._belief(context, history, ontology, *row)
            for context, history, row in zip(contexts, histories, rows, strict=True)
        ]

    def _belief(self, context: Context, history: History, ontology: Ontology, *logits: NDArray[np.float32]) -> Belief:
        """The whole state is predicted afresh."""
        gates, requests, starts, ends = logits
        values: dict[str, Scalar | None] = {}
        spans = {}
        firsts = starts.argmax(-1).tolist()
        for key, gate, first, end in zip(ontology.goals, gates.argmax(-1), firsts, ends, strict=True):
            values[key] = DONTCARE if gate == ANY else None
            if gate == OTHER:
                utterance = history.utterance_at(first)
                stop = max(min(first + LONGEST_VALUE, utterance.first + len(utterance.words)), first + 1)
                last = first + int(end[first:stop].argmax())
                values[key], spans[key] = value_at(history, first, last, key, context.turns, ontology)
        asked = [key for key, (no, yes) in zip(ontology.requestable, requests, strict=True) if yes > no]
        belief = belief_after(context, values, asked)
        return replace(belief, spans={key: span for key in flatten(belief.state) if (span := spans.get(key))})

    def numbered(self, history: History) -> list[int]:
        return [self._numbers.get(word, ZEROS) for word in history.words]

    def tensors(self, rows: Sequence[tuple[list[int], list[int]]]) -> Histories:
        lengths = [len(words) for words, _ in rows]
        # A multiple of 8, so that the LSTM's kernels are reused.
        padded = np.zeros((2, len(rows), -(-max(lengths) // 8) * 8), np.int64)
        for number, row in enumerate(rows):
            padded[:, number, : lengths[number]] = row
        return Histories(self.tensor(padded[0]), self.tensor(padded[1]), self.tensor(lengths))


class _Encoded(NamedTuple):
    words: list[int]
    speakers: list[int]
    gates: list[int]
    requests: list[int]
    spans: list[list[Mention]]
    """For each goal slot, the mentions that count as right."""


class PointerLearner(ClassicLearner[PointerTracker]):
    config: PointerConfig
    tracker_type = PointerTracker

    def make_ontology(self, schema: Schema) -> Ontology:
        """Add aliases, such as "inexpensive" for cheap, so that they can be pointed at.

        A word is one if several turns set a value by it without naming that value, and few others have it.
        """
        finder = MentionFinder(schema, None)
        said: Counter[str] = Counter()
        explains: Counter[tuple[str, str, str]] = Counter()
        for example in self.examples:
            _, dialogue, number = example
            turn, labels, before = dialogue.turns[number], dialogue.labels[number], example.before.state
            if labels.state is None or before is None:
                continue
            text = turn.user if labels.transcript is None else labels.transcript
            words = dict.fromkeys(filter(str.isalpha, words_of(text)))
            said.update(list(words))
            named = {entry.value for each in (text, turn.system) for entry, *_ in finder.mentions(each, turn.local_now)}
            for key, value in flatten(labels.state).items():
                if isinstance(value, str) and value not in (DONTCARE, flatten(before).get(key), *named):
                    explains.update((key, word, value) for word in words)
        aliases: dict[str, dict[str, str]] = {key: {} for key in schema.slots}
        for (key, word, value), count in explains.items():
            if count >= max(_FEWEST_TURNS, _LEAST_PRECISION * said[word]) and value in schema.slots[key].values:
                aliases[key][word] = value
        return Ontology(map_slots(schema, lambda key, slot: replace(slot, synonyms={**aliases[key], **slot.synonyms})))

    def make_vocabulary(self) -> list[str]:
        """A word that training never meets is left out, so that it is read as zeros and not as a random vector."""
        swappable = (value for key in self.ontology.goals for value in swaps_for(self.ontology.schema.slots[key]))
        met = {word for value in swappable if self.config.value_swapping for word in value_words(value)}
        for _, dialogue, turn in self.examples:
            history = read_history(dialogue.turns[: turn + 1], self.config, self.ontology)
            met.update(history.words, words_of(dialogue.labels[turn].transcript or ""))
        return sorted(met)

    def length(self, example: Example) -> int:
        return len(read_history(example.dialogue.turns[: example.turn + 1], self.config, self.ontology).words)

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        batch = [self._encode(self.examples[number], rng) for number, rng in examples]
        histories = self.model.tensors([(encoded.words, encoded.speakers) for encoded in batch])
        right = np.zeros((2, len(batch), len(self.ontology.goals), histories.words.shape[1]), bool)
        for row, encoded in enumerate(batch):
            for slot, spans in enumerate(encoded.spans):
                for span in spans:
                    right[0, row, slot, span.first] = right[1, row, slot, span.last] = True
        starts = self.model.tensor([[spans[-1].first if spans else 0 for spans in encoded.spans] for encoded in batch])
        gates, requests, *pointed = network(histories, starts)
        return (
            summed_loss(gates, self.model.tensor([encoded.gates for encoded in batch]))
            + summed_loss(requests, self.model.tensor([encoded.requests for encoded in batch], starts.dtype))
            + sum(map(marginal_loss, pointed, self.model.tensor(right)))
        )

    def _encode(self, example: Example, rng: Random) -> _Encoded:
        config, ontology, (schema, dialogue, turn) = self.config, self.ontology, example
        # A history is all transcripts or all hypotheses, as a real one is.
        rate = float(rng.random() < config.transcript_rate)
        labels = dialogue.labels[: turn + 1]
        turns = tuple(
            as_typed(each, drawn_text(each, its, rate, config.asr_temperature, rng)) if each.asr else each
            for each, its in zip(dialogue.turns, labels, strict=False)
        )
        heard = replace(dialogue, turns=turns, labels=labels)
        dialogue = swap_values(heard, ontology.schema, config.value_swapping, rng)
        history, truth = read_history(dialogue.turns, config, ontology), dialogue.labels[-1]
        found = mentions(history, dialogue.turns, ontology)

        words = [ZEROS if rng.random() < config.word_dropout else word for word in self.model.numbered(history)]
        for first, last in dict.fromkeys((mention.first, mention.last) for mention in found):
            if rng.random() < config.targeted_dropout:
                words[first : last + 1] = [ZEROS] * (last - first + 1)

        state, gates, spans = flatten(truth.state or {}), [], []
        for key in ontology.goals:
            value = state.get(key)
            is_known = truth.state is not None and key in schema.slots and not isinstance(value, dict)
            gates.append(UNKNOWN if not is_known else NONE if value is None else ANY if value == DONTCARE else OTHER)
            # Where recognition has destroyed the value there is no span, and only the gate learns.
            gold = (key, normalise(value)) if gates[-1] == OTHER and isinstance(value, Scalar) else None
            right = sorted((it for it in found if (it.slot, it.value) == gold), key=lambda it: it.first)
            spans.append(right[-1:] if config.occurrence == "last" else right)
        return _Encoded(words, history.speakers, gates, self.request_targets(truth, schema), spans)
