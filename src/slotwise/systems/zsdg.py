"""ZSDG: "Zero-Shot Dialog Generation with Cross-Domain Latent Actions" (Zhao and Eskenazi 2018).

One recognition network maps utterances and their annotations to latent actions. A hierarchical encoder maps a context
to the same space, and a decoder with attention and a pointer-sentinel writes the reply from there. Action Matching
trains on dialogues and on seed responses in turn, pulling each pair of latent actions together, so that a domain known
only by its seeds can be spoken of. It keeps no state: a database query is something that it says.

Departures from the paper:
- It is smaller, and attention is bilinear where the paper's is additive.
- The vocabulary has no word of a test set. Training hides some values, so that unknown words are copied.
- An example is a whole dialogue, whose replies share one pass of the encoders.
- The encoders are not told the domain. The decoder is given it at every step, and it biases the choice of words;
  in the paper every utterance begins with it.
- With copying, the encoder takes an annotation's values for unknown words.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from slotwise.corpora.queries import is_result, read_query, values_in, write_result, written
from slotwise.corpora.seeds import draw_seeds
from slotwise.dialogue import (
    DONTCARE,
    Belief,
    Context,
    Database,
    Dialogue,
    Memory,
    Response,
    Row,
    Schema,
    Seed,
    Situation,
    Turn,
    flatten,
)
from slotwise.errors import SlotwiseError
from slotwise.language.tokens import is_marker, joined, terms_of
from slotwise.policy.nlg import TemplateNLG
from slotwise.systems.saved import Tables
from slotwise.systems.shared.base import Dropout, Rate, SystemConfig, TrainingData, naming_dialogue, sole_domain
from slotwise.systems.shared.copying import (
    END,
    PAD,
    START,
    UNKNOWN,
    CopyingSystem,
    Embedding,
    Step,
    Vocabulary,
    by_word,
    likelihood,
    padded,
    search,
)
from slotwise.systems.shared.layers import RULED_OUT, Bidirectional, ByteDropout, final_states
from slotwise.systems.shared.nlu import rule_nlu
from slotwise.systems.shared.replies import refuse_without_responses, schema_and_tables, tidied
from slotwise.systems.shared.tensors import TrackerLearner


class ZsdgConfig(SystemConfig):
    copying: bool = True
    action_matching: bool = True
    """Without it there is neither a distance between latent actions nor any use of the seed responses."""

    vocabulary: PositiveInt = 5000
    """How many of the dialogues' commonest words are kept. Those of the seeds are kept besides."""
    word_width: PositiveInt = 64
    hidden: PositiveInt = 64
    """Of each direction of the recognition network. Latent actions and both LSTMs are twice as wide."""
    dropout: Dropout = 0.2
    value_dropout: Rate = 0.3
    """How often training makes a value an unknown word, which can only be copied."""
    word_dropout: Rate = 0.05
    """How often it does so to any other word of a dialogue, its domain among them."""

    matching_weight: NonNegativeFloat = 10
    """Of the mean squared distance between two latent actions, beside a reply's summed cross-entropy."""
    pointer_weight: NonNegativeFloat = 0.01
    """Of the loss that has the pointer take each word that it could copy, and the sentinel each other one."""
    seed_share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """The share of the batches that hold seeds."""
    seeds_together: PositiveInt = 3
    """How many seeds take the place of one dialogue in a batch."""

    longest_context: PositiveInt = 24
    """In turns. A longer training dialogue is cut into parts."""
    longest_utterance: PositiveInt = 40


# The recognition network, the hierarchical encoder and the pointer-sentinel decoder.


class Sources(NamedTuple):
    """B contexts, or annotations, made of the batch's U different utterances."""

    domains: Tensor  # [B], as words
    words: Tensor  # [U, L]
    confidences: Tensor  # [U]
    utterances: Tensor  # [B, N], each context's
    places: Tensor  # [B, S], where each word of a context lies in `words`, flattened
    owners: Tensor  # [B, S], where its utterance lies in `utterances`, flattened
    numbers: Tensor  # [B, S], what copying it gives


class Replies(NamedTuple):
    """R replies, whose W words at most are gathered for each context, so that little is padding."""

    last: Tensor  # [R], where the utterance that each answers lies in `utterances`, flattened
    own: Tensor  # [R], the reply itself among the U utterances
    contexts: Tensor  # [R], which of the B each belongs to
    inputs: Tensor  # [R, T]
    steps: Tensor  # [B, W], where each word's step lies in `inputs`, flattened
    reach: Tensor  # [B, W], how many of the context's words came before its reply
    targets: Tensor  # [B, W]


class Encoded(NamedTuple):
    recognised: Tensor  # [U, D], each utterance's latent action
    actions: Tensor  # [B * N, D], the latent action of a reply after each utterance
    memory: Tensor  # [B, S, D]


class ActionMatcher(nn.Module):
    def __init__(self, config: ZsdgConfig, words: int) -> None:
        super().__init__()
        self.config, width = config, 2 * config.hidden
        self.embedding = Embedding(words, config.word_width)
        # A word that only the seeds have then starts out much like an unknown one, and moves only as they teach.
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.domain_bias = nn.Linear(config.word_width, words, bias=False)
        self.dropout = ByteDropout(config.dropout)
        self.recognition = Bidirectional(config.word_width + 1, config.hidden, nn.GRU)
        self.context = nn.LSTM(width, width, batch_first=True)
        self.policy = nn.Linear(width, width)
        self.decoder = nn.LSTM(2 * config.word_width, width, batch_first=True)
        self.query = nn.Linear(width, width)
        self.sentinel = nn.Linear(width, 1) if config.copying else None
        self.generate = nn.Sequential(nn.Linear(2 * width, width), nn.Tanh(), self.dropout, nn.Linear(width, words))

    def forward(self, sources: Sources, replies: Replies, are_seeds: bool) -> Tensor:
        """The summed loss of replies to contexts, or of seeds given their annotations."""
        config, encoded = self.config, self.encode(sources, are_seeds)
        actions = encoded.actions[replies.last]
        inputs = self._read(replies.inputs, sources.domains[replies.contexts])
        states = self.decoder(inputs, (actions[None], actions[None]))[0]
        choices = self._choices(_rows(states, replies.steps), encoded.memory, replies.reach, sources.domains)
        copied = sources.numbers[:, : None if config.copying else 0]
        loss = -likelihood(choices, copied, replies.targets).sum()
        if config.copying:
            loss = loss + config.pointer_weight * _pointer_loss(choices, copied, replies)
        if config.action_matching:
            distances = (actions - encoded.recognised[replies.own]).float().square().mean(1)
            loss = loss + config.matching_weight * distances.sum()
        return loss

    def encode(self, sources: Sources, are_seeds: bool = False) -> Encoded:
        lengths = (sources.words != PAD).sum(1)
        embedded = self.dropout(self.embedding(sources.words))
        confidences = sources.confidences[:, None, None].expand(-1, embedded.shape[1], 1).to(embedded)
        states = self.recognition(torch.cat([embedded, confidences], -1), lengths)  # [U, L, D]
        recognised, memory = final_states(states, lengths), _rows(states, sources.places)
        utterances = _rows(recognised, sources.utterances)  # [B, N, D]
        if are_seeds:
            return Encoded(recognised, utterances.flatten(0, 1), memory)
        turns = self.context(self.dropout(utterances))[0]
        return Encoded(recognised, self.policy(turns).flatten(0, 1), memory + _rows(turns, sources.owners))

    def stepper(self, sources: Sources, last: Tensor) -> Step:
        """For one reply to each context, decoded greedily. `last` [B] is as in `Replies`."""
        encoded = self.encode(sources)
        state = (encoded.actions[last][None],) * 2
        reach = (sources.numbers != PAD).sum(1, keepdim=True)

        def step(words: Tensor, _: Tensor) -> Tensor:
            nonlocal state
            output, state = self.decoder(self._read(words[:, None], sources.domains), state)
            choices = self._choices(output, encoded.memory, reach, sources.domains)[:, 0]
            return by_word(choices, sources.numbers[:, : None if self.config.copying else 0])

        return step

    def _read(self, words: Tensor, domains: Tensor) -> Tensor:
        """words [R, T], domains [R] -> [R, T, 2 * E]"""
        both = torch.stack([words, domains[:, None].expand_as(words)], -1)
        return self.dropout(self.embedding(both).flatten(2))  # type: ignore[no-any-return]

    def _choices(self, states: Tensor, memory: Tensor, reach: Tensor, domains: Tensor) -> Tensor:
        """states [B, W, D], memory [B, S, D], reach [B, W], domains [B] -> log probabilities [B, W, V (+ S)]"""
        scores = self.query(states) @ memory.transpose(1, 2)
        scores = scores.masked_fill(torch.arange(memory.shape[1], device=reach.device) >= reach[..., None], RULED_OUT)
        seen = scores.softmax(-1) @ memory
        logits = self.generate(torch.cat([states, seen], -1)) + self.domain_bias(self.embedding(domains))[:, None]
        generated: Tensor = logits.float().log_softmax(-1)
        if self.sentinel is None:
            return generated
        pointed = torch.cat([self.sentinel(states), scores], -1).float().log_softmax(-1)
        return torch.cat([generated + pointed[..., :1], pointed[..., 1:]], -1)


def _pointer_loss(choices: Tensor, source: Tensor, replies: Replies) -> Tensor:
    size = choices.shape[2] - source.shape[1]
    pointed = choices[..., size:].masked_fill(source[:, None] != replies.targets[..., None], RULED_OUT).logsumexp(-1)
    is_copyable = pointed > RULED_OUT / 2
    return -(torch.where(is_copyable, pointed, choices[..., :size].logsumexp(-1)) * (replies.targets != PAD)).sum()


def _rows(states: Tensor, places: Tensor) -> Tensor:
    """states [..., D] are flattened, and places [B, N] pick from them -> [B, N, D]"""
    return nn.functional.embedding(places, states.flatten(0, -2))


# From dialogues and seeds, as words, to the network's inputs.


class Utterance(NamedTuple):
    words: tuple[str, ...]
    """Its speaker comes first."""
    confidence: float = 1


class Passage(NamedTuple):
    """A dialogue, or a seed's annotation."""

    domain: str | None
    context: Sequence[Utterance]
    replies: Sequence[tuple[int, Utterance]] = ()
    """Each with the number of the context's utterances before it."""
    hidden: Set[str] = frozenset()
    """These count as unknown words."""
    masked: Set[str] = frozenset()
    """The encoders alone take these for unknown, and only in the context."""

    @property
    def marker(self) -> str:
        return domain_marker(self.domain)

    @property
    def source(self) -> list[str]:
        return [word for utterance in self.context for word in utterance.words]


def domain_marker(domain: str | None) -> str:
    return f"<in {domain}>"


def utterance(speaker: str, text: str, longest: int, confidence: float = 1) -> Utterance:
    return Utterance((f"<{speaker}>", *terms_of(text)[:longest]), confidence)


def spoken(turn: Turn, longest: int) -> list[Utterance]:
    """The system's utterance, if there was one, and the user's."""
    user = utterance("user", turn.user, longest, max((weight for _, weight in turn.asr), default=1))
    return [utterance("system", turn.system, longest), user] if turn.system else [user]


class Batcher:
    """An utterance that recurs in the batch is encoded once."""

    def __init__(self, passages: Sequence[Passage], vocabulary: Vocabulary, device: torch.device) -> None:
        self._passages, self._vocabulary, self._device = passages, vocabulary, device
        self._distinct: dict[tuple[tuple[int, ...], float], int] = {}
        self._contexts = [[self._place(it, each.hidden | each.masked) for it in each.context] for each in passages]
        self._own = [self._place(it, passage.hidden) for passage in passages for _, it in passage.replies]
        self._most_utterances = max(map(len, self._contexts))

    def sources(self) -> Sources:
        longest = max(len(words) for words, _ in self._distinct)
        places, owners, numbers = [], [], []
        for row, (passage, context) in enumerate(zip(self._passages, self._contexts, strict=True)):
            spots = [(at, word) for at, it in enumerate(passage.context) for word in range(len(it.words))]
            places.append([context[at] * longest + word for at, word in spots])
            owners.append([row * self._most_utterances + at for at, _ in spots])
            numbers.append(self._vocabulary.numbers(source := passage.source, source, passage.hidden))
        domains = [self._vocabulary.numbers([it.marker], [it.marker], it.hidden)[0] for it in self._passages]
        return Sources(
            torch.tensor(domains, device=self._device),
            padded([words for words, _ in self._distinct], self._device),
            torch.tensor([confidence for _, confidence in self._distinct], device=self._device),
            *(padded(rows, self._device) for rows in (self._contexts, places, owners, numbers)),
        )

    def last_utterances(self) -> torch.Tensor:
        rows = [row * self._most_utterances + len(context) - 1 for row, context in enumerate(self._contexts)]
        return torch.tensor(rows, device=self._device)

    def replies(self) -> Replies:
        longest = max(len(it.words) for passage in self._passages for _, it in passage.replies)
        last: list[int] = []
        owners, inputs = [], []
        gathered: list[list[tuple[int, int, int]]] = [[] for _ in self._passages]
        for row, passage in enumerate(self._passages):
            source, ends = passage.source, [0, *accumulate(len(it.words) for it in passage.context)]
            for count, reply in passage.replies:
                numbers = self._vocabulary.numbers(reply.words[1:], source[: ends[count]], passage.hidden)
                targets = enumerate([*numbers, END], start=len(last) * longest)
                gathered[row] += [(step, ends[count], target) for step, target in targets]
                last.append(row * self._most_utterances + count - 1)
                owners.append(row)
                inputs.append([START, *numbers])
        of_replies = [torch.tensor(rows, device=self._device) for rows in (last, self._own, owners)]
        of_words = [padded([[each[part] for each in row] for row in gathered], self._device) for part in range(3)]
        return Replies._make([*of_replies, padded(inputs, self._device), *of_words])

    def _place(self, said: Utterance, hidden: Set[str]) -> int:
        numbers = self._vocabulary.numbers(said.words, ())
        seen = tuple(UNKNOWN if word in hidden else it for word, it in zip(said.words, numbers, strict=True))
        return self._distinct.setdefault((seen, said.confidence), len(self._distinct))


class Zsdg(CopyingSystem[ZsdgConfig]):
    network: ActionMatcher
    tracks_state = False

    def __init__(self, config: ZsdgConfig, vocabulary: Vocabulary, schema: Schema, tables: Tables) -> None:
        super().__init__(config, vocabulary, schema, tables)
        self.network = ActionMatcher(config, len(vocabulary)).eval()

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        beliefs = [Belief(domain=context.previous.domain or _domain_meant(context)) for context in contexts]
        for domain in {belief.domain for belief in beliefs} if self.config.action_matching else ():
            if domain_marker(domain) not in self.vocabulary:
                raise SlotwiseError(
                    f"This model has met neither dialogues nor seed responses of the domain {domain!r}. "
                    f"Train it with them: --set 'seeds=[\"{domain}.tsv\"]'."
                )
        return beliefs

    @torch.no_grad()
    def respond_batch(self, situations: Sequence[Situation]) -> list[Response]:
        """The next thing that the system says, which may be a query."""
        config, domains = self.config, [situation.belief.domain for situation in situations]
        recent = (situation.turns[-config.longest_context :] for situation in situations)
        passages = [
            Passage(domain, [it for turn in turns for it in spoken(turn, config.longest_utterance)])
            for turns, domain in zip(recent, domains, strict=True)
        ]
        batcher = Batcher(passages, self.vocabulary, self.device)
        step = self.network.eval().stepper(batcher.sources(), batcher.last_utterances())
        found = search(step, len(passages), self.device, longest=config.longest_utterance)
        responses = []
        for passage, domain, (numbers,) in zip(passages, domains, found, strict=True):
            text = joined(word for word in self.vocabulary.spelt(numbers, passage.source) if not is_marker(word))
            responses.append(Response(tidied(text), domain=domain, template=text))
        return responses

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        """A query is run and answered within the turn. The memory holds the talk as the model saw it."""
        seen = [Turn(*pair) for pair in memory.get("turns", ())]
        seen = [*seen, Turn(memory["said"], turns[-1].user, turns[-1].asr)] if seen else list(turns)

        def next_words() -> str:
            return self.respond_batch([Situation(seen, belief, database, {})])[0].template or ""

        spoken_aloud = said = next_words()
        row: Row = {}
        if belief.domain and (query := read_query(said, database.schema.domain(belief.domain))):
            rows = database.rows(belief.domain, query.constraints, limit=1)
            row = {name: each[name] for each in rows for name in query.goals if name in each}
            seen.append(Turn(said, write_result(row)))
            said = next_words()
            again = read_query(said, database.schema.domain(belief.domain))
            spoken_aloud = f"{query.lead} {again.lead if again else said}".strip()
        reply = _spelt_as_in(row, tidied(spoken_aloud)) or TemplateNLG(database.schema.language).say("unfilled")
        kept = [[turn.system, turn.user] for turn in seen[-self.config.longest_context :]]
        return Response(reply, {"turns": kept, "said": said}, belief.domain, template=said)


def _domain_meant(context: Context) -> str:
    """Of several, the first that the opening message names or has a value of."""
    schema, finder = context.schema, rule_nlu(context.schema).finder
    for (kind, number, _), *_ in finder.mentions(context.turns[0].user, None) if len(schema.domains) > 1 else ():
        if kind in ("domain", "value"):
            return schema.domains[number].name if kind == "domain" else finder.keys[number].partition(".")[0]
    return schema.domains[0].name


def _spelt_as_in(row: Row, text: str) -> str:
    """The model writes lower case."""
    cells = {cell.lower(): cell for cell in row.values() if isinstance(cell, str) and cell != cell.lower()}
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, cells)) or '(?!)'})(?!\w)"
    return re.sub(pattern, lambda found: cells.get(found[0].lower(), found[0]), text, flags=re.IGNORECASE)


_SEEDS_DRAWN = 100


class _Example(NamedTuple):
    passage: Passage
    values: Sequence[tuple[str, ...]]
    """The words of each value that may be hidden."""


class ZsdgLearner(TrackerLearner[Zsdg]):
    """Batches of dialogues and batches of seeds alternate at random."""

    def __init__(self, config: ZsdgConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        refuse_without_responses(datasets, "choose a system that only tracks")
        self._config = config
        self._dialogues: list[_Example] = []
        dialogues = [_in_one_domain(it, data.schema) for data in datasets for it in data.dialogues if it.turns]
        for dialogue in dialogues:
            with naming_dialogue(dialogue):
                self._dialogues += self._examples_of(dialogue)
        seeds = _seeds(datasets, dialogues) if config.action_matching and datasets else []
        self._seeds = list(map(self._example_of, seeds))
        about = schema_and_tables(datasets, start)
        self.model = Zsdg.load(start, config, about) if start else Zsdg(config, self._vocabulary(), *about)
        if start and any(word not in self.model.vocabulary for word in self._seed_words()):
            raise SlotwiseError(f"start_from: {start} lacks words of the seed responses. Train a new model with them.")
        self.network = self.model.network
        # A length of 0 brings the seeds together in batches of their own.
        odds = config.seed_share / (1 - config.seed_share) * bool(self._seeds)
        self.lengths = [len(it.passage.source) for it in self._dialogues] + [0] * round(odds * len(self._dialogues))

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        dialogues, seeds = [], []
        for number, rng in examples:
            if number < len(self._dialogues):
                dialogues.append(self._augmented(self._dialogues[number], rng))
            else:
                seeds += [self._augmented(it, rng) for it in rng.choices(self._seeds, k=self._config.seeds_together)]
        system, losses = self.model, []
        for are_seeds, passages in ((False, dialogues), (True, seeds)):
            if passages:
                batcher = Batcher(passages, system.vocabulary, system.device)
                losses.append(network(batcher.sources(), batcher.replies(), are_seeds))
        return torch.stack(losses).sum()

    def _examples_of(self, dialogue: Dialogue) -> Iterator[_Example]:
        longest, span = self._config.longest_utterance, self._config.longest_context
        exchanges = list(zip(dialogue.turns, dialogue.labels, strict=True))
        for start in range(0, len(exchanges), span):
            context, replies, values = [], [], set()
            for turn, labels in exchanges[start : start + span]:
                context += spoken(turn, longest)
                if labels.response is not None:
                    replies.append((len(context), utterance("system", labels.response, longest)))
                values |= {terms_of(written(it)) for it in flatten(labels.state or {}).values()}
                values |= set(map(terms_of, values_in(turn.user))) if is_result(turn.user) else set()
            if replies:
                yield _Example(Passage(dialogue.labels[0].domain, context, replies), sorted(values - {(DONTCARE,)}))

    def _example_of(self, seed: Seed) -> _Example:
        longest = self._config.longest_utterance
        annotation, said = (utterance(seed.speaker, text, longest) for text in (seed.annotation, seed.text))
        values = sorted(set(map(terms_of, values_in(seed.annotation))) - {(DONTCARE,)})
        # Blind to its values, an annotation's latent action is the same in every domain, and so draws theirs together.
        masked = {word for value in values for word in value if self._config.copying}
        return _Example(Passage(seed.domain, [annotation], [(1, said)], masked=masked), values)

    def _augmented(self, example: _Example, rng: Random) -> Passage:
        config, passage = self._config, example.passage
        if not config.copying:
            return passage
        hidden = {word for value in example.values if rng.random() < config.value_dropout for word in value}
        words = dict.fromkeys([passage.marker, *passage.source])
        hidden |= {word for word in words if rng.random() < config.word_dropout}
        return passage._replace(hidden=hidden - {"<user>", "<system>"})

    def _vocabulary(self) -> Vocabulary:
        counts = Counter(word for passage, _ in self._dialogues for word in _words(passage))
        return Vocabulary([*(word for word, _ in counts.most_common(self._config.vocabulary)), *self._seed_words()])

    def _seed_words(self) -> list[str]:
        return [word for passage, _ in self._seeds for word in _words(passage)]


def _in_one_domain(dialogue: Dialogue, schema: Schema) -> Dialogue:
    """Every turn is labelled with the dialogue's first domain, as a conversation stays in the one that it opens."""
    named = (name for labels in dialogue.labels for name in (labels.domain, *(labels.state or ())) if name)
    if (domain := sole_domain(schema.only(dialogue.domains)) or next(named, None)) is None:
        raise SlotwiseError(f"dialogue {dialogue.id!r} does not show its domain. Give it `domains`.")
    return replace(dialogue, labels=tuple(replace(labels, domain=domain) for labels in dialogue.labels))


def _seeds(datasets: Sequence[TrainingData], dialogues: Sequence[Dialogue]) -> list[Seed]:
    """A domain that has dialogues and no seeds gets them from its dialogues' acts."""
    seeds = [seed for data in datasets for seed in data.seeds()]
    seeded = {seed.domain for seed in seeds}
    schema = Schema(tuple({it.name: it for data in datasets for it in data.schema.domains}.values()))
    seeds += draw_seeds((it for it in dialogues if it.labels[0].domain not in seeded), schema, _SEEDS_DRAWN)
    if not seeds:
        raise SlotwiseError(
            "Action Matching needs seed responses, and the corpus has neither those nor `response_acts`. "
            "Name a file of them under `seeds`, or set model.action_matching to false."
        )
    return seeds


def _words(passage: Passage) -> list[str]:
    return [passage.marker, *passage.source, *(word for _, reply in passage.replies for word in reply.words)]
