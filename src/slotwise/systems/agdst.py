"""AG-DST: "Amendable Generation for Dialogue State Tracking" (Tian et al. 2021).

One network reads the latest exchange and the previous state and writes a draft of the new state. It then reads the
same exchange and that draft, and writes the state again, amended. It learns to amend on corrupted gold states.

Departures from the paper:
- The network is GPT-2, causal throughout, where the paper's PLATO-2 reads its source in both directions.
- The exchange comes before the token that names the pass, so that both passes share its encoding.
- Decoding is greedy, where the paper has a beam of five.
- With `mark_names`, names are marked from the database. The paper marks them from gold spans, in the test set too.
- Corrupted states are drawn afresh in every epoch, and confusable slots are found from the schema.
- The second pass may read earlier exchanges (`amending_exchanges`), and may learn from stale and spurious values
  (`inherited_rate`) and from the network's own drafts (`rollout_share`).
- With `all_slots` off, a state lists only the slots that are set, where the paper lists all.
- With an `amending_share` below one, only that share of the turns teach the second pass, where in the paper all do.
- Where training has requests, they are written after the state.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from math import isqrt
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from slotwise.dialogue import (
    DONTCARE,
    Belief,
    Context,
    Dialogue,
    Labels,
    Schema,
    Slot,
    State,
    Tracker,
    Turn,
    Value,
    flatten,
    nest,
)
from slotwise.errors import SlotwiseError
from slotwise.language.tokens import value_words, words_of
from slotwise.systems.saved import read_manifest
from slotwise.systems.shared.augmentation import swap_values
from slotwise.systems.shared.base import Rate, TrainingData, domain_in_focus, naming_dialogue, refuse_unknown_slots
from slotwise.systems.shared.causal.backbone import Backbone, CausalConfig, CausalLearner
from slotwise.systems.shared.causal.decoding import Decoder, Job
from slotwise.systems.shared.causal.packing import Passage, Piece
from slotwise.systems.shared.causal.text import (
    FENCE,
    TARGET,
    USER,
    History,
    Spelling,
    StateFormat,
    fit_history,
    mark,
    prompt_text,
    slot_token,
)


class AgDstConfig(CausalConfig):
    passes: Literal[1, 2] = 2
    sampling: Literal["heuristic", "random", "none"] = "heuristic"
    """How the drafts that it learns to amend are made. `heuristic` confuses related slots, and where it cannot, makes
    `random` mistakes. With `none`, the network writes the drafts itself."""
    corruption_rate: Rate = 1.0
    """The share of sampled drafts that have mistakes. The rest teach it to leave a right draft alone."""
    inherited_rate: Rate = 0.0
    """The share of sampled drafts with a stale or spurious value in a slot that the turn does not change."""
    rollout_share: Rate = 0.0
    """The share of batches whose drafts are not sampled, but tracked by the network over the exchanges amended from."""
    amending_exchanges: PositiveInt = 1
    """How many of the latest exchanges the second pass reads, where `inputs` is `state`."""
    amending_share: Rate = 1.0
    """The share of the training turns that teach the second pass too."""
    inputs: Literal["state", "history", "both"] = "state"
    """What the first pass reads beside the latest exchange: the previous state, the earlier turns, or both."""
    special_tokens: bool = True
    """If false, speakers, slots and special values are written in ordinary words."""
    mark_names: bool = False
    """The names of the tables' rows are marked wherever the text spells one out."""
    tags: bool = True
    """Add role and segment embeddings."""
    all_slots: bool = True
    """If false, a state lists only the slots that are set."""


# AG-DST's sequences.
# <utt/> <sys> what else? <user> a cheap one </utt>  <gen/>    <ds/> previous state </ds> </gen>   <ds/> draft </ds>
# <utt/> <sys> what else? <user> a cheap one </utt>  <amend/>  <ds/> draft </ds>        </amend>   <ds/> state </ds>
# The second pass may read earlier exchanges too, and a row's name may stand between <name/> and </name>.

Pass = Literal["gen", "amend"]

# Each special token, and the ordinary text that stands for it in a model without them.
_IN_WORDS = {
    "<utt/>": "",
    "</utt>": "\n",
    "<sys>": " system:",
    "<user>": " user:",
    "<gen/>": " generate",
    "</gen>": "",
    "<amend/>": " amend",
    "</amend>": "",
    "<ds/>": " state",
    "</ds>": "\n",
    "<req>": " ; requests",
    "<nm>": " not mentioned",
    "<dc>": " dont care",
}
_NAME_IN_WORDS = {"<name/>": " [", "</name>": " ]"}


def added_tokens(config: AgDstConfig, slots: Iterable[str]) -> list[str]:
    return [*_in_words(config), *map(slot_token, slots)] if config.special_tokens else []


def _in_words(config: AgDstConfig) -> dict[str, str]:
    return _IN_WORDS | _NAME_IN_WORDS if config.mark_names else _IN_WORDS


class AgDstText:
    def __init__(self, config: AgDstConfig, backbone: Backbone) -> None:
        self._config, self._encode, self._window = config, backbone.vocabulary.encode, backbone.info.shape.window
        marks = {name: mark(name) if config.special_tokens else text for name, text in _in_words(config).items()}
        self._marks = marks
        asking = marks["<req>"] if backbone.info.requests else ""
        spelling = Spelling(config.special_tokens, asking, marks["<dc>"], marks["<nm>"], config.all_slots)
        self.states = StateFormat(dict(backbone.info.slots), spelling)
        self._user, self._target = (USER, TARGET) if config.tags else (0, 0)
        names = sorted(backbone.info.names if config.mark_names else (), key=len, reverse=True)
        self._names = re.compile(rf"(?:{'|'.join(map(re.escape, names))})(?!\w)") if names else None
        self._exchange = lru_cache(maxsize=1 << 16)(self._encode_exchange)

    def prompt(self, turns: Sequence[Turn], state: State, pass_: Pass) -> History:
        """`state` is the previous one, or the draft."""
        marks, encode = self._marks, self._encode
        shown = marks["<ds/>"] + self.states.write(state) + marks["</ds>"]
        if pass_ == "gen" and self._config.inputs == "history":
            shown = ""
        task = encode(marks[f"<{pass_}/>"] + shown + marks[f"</{pass_}>"]) + encode(marks["<ds/>"], self._target)
        count = self._config.amending_exchanges if pass_ == "amend" else 1
        read = turns[-count:] if self._config.inputs == "state" else turns
        exchanges = [self._exchange(turn.system, turn.user) for turn in read]
        room = self._window - self._config.longest_output
        return fit_history(encode(marks["<utt/>"]), exchanges, encode(marks["</utt>"]) + task, room)

    def output(self, state: State, requests: Iterable[str] = ()) -> list[int]:
        """It ends in the token that stops decoding."""
        text = self.states.write(state) + self.states.write_requests(requests) + self._marks["</ds>"]
        return self._encode(text, self._target)

    def target(self, labels: Labels) -> Piece:
        tokens = self.output(labels.state or {}, labels.requests or ())
        is_cut = labels.requests is None and self.states.write_requests()  # The stop would say "no requests".
        return Piece(tokens[:-1] if is_cut else tokens, 1)

    def _encode_exchange(self, system: str, user: str) -> list[int]:
        marks = self._marks
        texts = [prompt_text(system), prompt_text(user)]
        if self._names:
            texts = [self._names.sub(lambda name: marks["<name/>"] + name[0] + marks["</name>"], it) for it in texts]
        return self._encode(marks["<sys>"] + texts[0]) + self._encode(marks["<user>"] + texts[1], self._user)


def load_tracker(folder: Path, config: AgDstConfig) -> "AgDstTracker":
    return AgDstTracker(config, Backbone.load(config, folder))


class AgDstTracker(Tracker):
    def __init__(self, config: AgDstConfig, backbone: Backbone, decoders: Sequence[Decoder] = ()) -> None:
        self._config, self._vocabulary = config, backbone.vocabulary
        self._text = AgDstText(config, backbone)
        self._decoders = decoders or backbone.decoders()

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        drafts = self.write(contexts, "gen")
        if self._config.passes == 1:
            return drafts
        drafted = [each._replace(previous=draft) for each, draft in zip(contexts, drafts, strict=True)]
        amended = self.write(drafted, "amend")
        return [
            replace(
                belief,
                domain=domain_in_focus(belief.state, context.previous.state, context.previous.domain),
                unparsable=belief.unparsable or draft.unparsable,
                notes={"draft": draft.state},
            )
            for context, draft, belief in zip(contexts, drafts, amended, strict=True)
        ]

    def write(self, contexts: Sequence[Context], pass_: Pass) -> list[Belief]:
        """One pass, which reads each context's `previous`."""
        jobs = []
        for schema, turns, previous in contexts:
            refuse_unknown_slots(schema, self._text.states.heads)
            prompt, ends = self._text.prompt(turns, previous.state, pass_)
            draft = self._text.output(previous.state, previous.requests if pass_ == "amend" else ())
            is_shared = self._config.passes == 2 and min(self._config.amending_exchanges, len(turns)) == 1
            is_read_again = self._config.inputs != "state" or (pass_ == "gen" and is_shared)
            keep = ends[0] if is_read_again else None
            jobs.append(Job(prompt, draft[-1], self._config.longest_output, draft, ends, keep))
        outputs = self._decoders[0].decode(jobs)
        texts = [None if tokens is None else self._vocabulary.decode(tokens) for tokens in outputs]
        return [self._text.states.read(text, it.schema, it.previous) for text, it in zip(texts, contexts, strict=True)]


_CONFUSION_RATE = 0.6
# The paper's odds of becoming unset, "don't care" and another value.
_ODDS_IF_SET, _ODDS_IF_DONTCARE, _ODDS_IF_UNSET = (0.6, 0.2, 0.2), (0.8, 0, 0.2), (0, 0.7, 0.3)


class NegativeSampler:
    def __init__(self, schema: Schema, dialogues: Iterable[Dialogue], *, heuristic: bool) -> None:
        slots = {key: slot for key, slot in schema.slots.items() if slot.informable}
        self.partners = {
            key: [other for other in slots if heuristic and _confusable(key, slot, other, slots[other])]
            for key, slot in slots.items()
        }
        # Times and numbers are listed nowhere but in the labels.
        found = {key: dict.fromkeys(slot.values) for key, slot in schema.slots.items()}
        for dialogue in dialogues:
            for labels in dialogue.labels:
                for key, value in flatten(labels.state or {}).items():
                    if not isinstance(value, dict) and value != DONTCARE:
                        found[key][value] = None
        self._values = {key: list(values) for key, values in found.items()}
        self._spelt = {
            key: [(value, f" {' '.join(value_words(value))} ") for value in values] for key, values in found.items()
        }

    def corrupt(self, state: State, previous: State, rng: Random) -> State:
        """In each domain where n slots changed, the square root of n of them go wrong."""
        gold, before = flatten(state), flatten(previous)
        changed: dict[str, list[str]] = {}
        for key in sorted(gold.keys() | before.keys()):
            if gold.get(key) != before.get(key):
                changed.setdefault(key.partition(".")[0], []).append(key)
        chosen = [key for keys in changed.values() for key in rng.sample(keys, isqrt(len(keys)))]
        wrong = {**gold, **{key: self._mistake(key, gold, rng) for key in chosen}}
        return nest({key: value for key, value in wrong.items() if value is not None})

    def corrupt_inherited(self, draft: State, states: Sequence[State], text: str, rng: Random) -> State:
        """Spoil one slot that the latest turn leaves alone, in a way that `text` can reveal.

        `states` are the gold ones, from before `text` to after it. The slot is stale, with the value that it had
        before, or spurious, with a value that the text mentions or that a confusable slot holds.
        """
        first, previous, gold = (flatten(states[at]) for at in (0, -2, -1))
        steady = [
            key for key in self.partners if key.partition(".")[0] in states[-1] and gold.get(key) == previous.get(key)
        ]
        stale = [(key, first.get(key)) for key in steady if first.get(key) != gold.get(key)]
        words = f" {' '.join(words_of(text))} "
        unset = [key for key in steady if key not in gold]
        spurious: list[tuple[str, Value | None]] = [
            *((key, value) for key in unset for value, spelt in self._spelt[key] if spelt in words),
            *((key, gold[other]) for key in unset for other in self.partners[key] if other in gold),
        ]
        if not (kinds := [kind for kind in (stale, spurious) if kind]):
            return draft
        key, wrong = rng.choice(rng.choice(kinds))
        return nest({key: value for key, value in (flatten(draft) | {key: wrong}).items() if value is not None})

    def _mistake(self, key: str, gold: dict[str, Value], rng: Random) -> Value | None:
        right = gold.get(key)
        confused = [gold[other] for other in self.partners.get(key, ()) if gold.get(other, right) != right]
        if confused and rng.random() < _CONFUSION_RATE:
            return rng.choice(confused)
        odds = _ODDS_IF_UNSET if right is None else _ODDS_IF_DONTCARE if right == DONTCARE else _ODDS_IF_SET
        others = [value for value in self._values[key] if value != right]
        choices: list[Value | None] = [None, DONTCARE, rng.choice(others) if others else None]
        return rng.choices(choices, odds)[0]


def _confusable(key: str, slot: Slot, other_key: str, other: Slot) -> bool:
    """Two times or two places in one domain, or the same slot in two."""
    if key.partition(".")[0] != other_key.partition(".")[0]:
        return slot.name == other.name
    shared = len(set(slot.values) & set(other.values))
    alike = slot.type == other.type and (slot.is_quantity or 2 * shared > max(len(slot.values), len(other.values)))
    return key != other_key and alike


_ROLLOUTS_FROM = 0.1  # Of the steps. Before that the network writes noise, and at great length.


class _Example(NamedTuple):
    schema: Schema
    negatives: NegativeSampler
    dialogue: Dialogue
    turn: int

    @property
    def turns(self) -> Sequence[Turn]:
        return self.dialogue.turns[: self.turn + 1]

    def states(self, exchanges: int) -> list[State]:
        """The gold state before the last so many exchanges, and after each of them."""
        states = [{}, *(labels.state or {} for labels in self.dialogue.labels[: self.turn + 1])]
        return states[-exchanges - 1 :]


class AgDstLearner(CausalLearner):
    def __init__(self, config: AgDstConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        backbone = Backbone.start(config, start, tagged=config.tags)
        super().__init__(backbone, datasets, lambda slots: added_tokens(config, slots))
        if config.mark_names:
            names = _row_names(datasets).union(backbone.info.names)
            backbone.info = replace(backbone.info, names=tuple(sorted(names)))
        self._config, self._text, self._progress = config, AgDstText(config, backbone), 0.0
        self._examples = []
        written = set(self._text.output({}, self._text.states.heads))
        for data in datasets:
            negatives = NegativeSampler(data.schema, data.dialogues, heuristic=config.sampling == "heuristic")
            for dialogue in data.dialogues:
                states = [{}, *(labels.state for labels in dialogue.labels)]
                for turn, labels in enumerate(dialogue.labels):
                    if labels.state is not None and (previous := states[turn]) is not None:
                        self._examples.append(_Example(data.schema, negatives, dialogue, turn))
                        with naming_dialogue(dialogue):
                            self._text.prompt(dialogue.turns[turn : turn + 1], previous, "amend")
                        written.update(self._text.target(labels).tokens)
        backbone.allow(written)
        self.lengths = [1] * len(self._examples)

    def set_progress(self, progress: float) -> None:
        self._progress = progress

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        config = self._config
        passages: list[Passage] = []
        amending: list[tuple[_Example, Random]] = []
        for number, rng in examples:
            example = self._examples[number]
            swapped = swap_values(example.dialogue, example.schema, config.value_swapping, rng)
            example = example._replace(dialogue=swapped)
            passages.append(self._passage(example, example.states(1)[0], "gen"))
            if config.passes == 2 and rng.random() < config.amending_share:
                amending.append((example, rng))

        # Whole batches are rolled out, since decoding a few turns takes nearly as many steps as decoding many.
        share = config.rollout_share if self._progress >= _ROLLOUTS_FROM else 0
        if config.sampling == "none" or (share and examples[0][1].random() < share):
            drafts = self._rolled_out([example for example, _ in amending])
            network.train()
        else:
            drafts = [self._sampled(*each) for each in amending]
        passages += [self._passage(each, draft, "amend") for (each, _), draft in zip(amending, drafts, strict=True)]
        return network([passages])  # type: ignore[no-any-return]

    def tracker(self) -> AgDstTracker:
        return AgDstTracker(self._config, self.network)

    def _rolled_out(self, examples: Sequence[_Example]) -> list[State]:
        """The first pass's own states, fed back from turn to turn over the exchanges that the second pass reads."""
        live = Decoder(self.network.networks[0].eval(), self.network.shortlist)
        tracker = AgDstTracker(self._config.model_copy(update={"passes": 1}), self.network, [live])
        count = self._config.amending_exchanges
        drafts = [example.states(count)[0] for example in examples]
        for back in reversed(range(count)):
            contexts = {
                at: Context(schema, dialogue.turns[: turn + 1 - back], Belief(drafts[at]))
                for at, (schema, _, dialogue, turn) in enumerate(examples)
                if turn >= back
            }
            for at, belief in zip(contexts, tracker.track_batch(list(contexts.values())), strict=True):
                drafts[at] = belief.state
        return drafts

    def _sampled(self, example: _Example, rng: Random) -> State:
        config, negatives = self._config, example.negatives
        *_, previous, draft = states = example.states(config.amending_exchanges)
        if rng.random() < config.corruption_rate:
            draft = negatives.corrupt(draft, previous, rng)
        if config.inherited_rate and rng.random() < config.inherited_rate:
            text = " ".join(f"{turn.system} {turn.user}" for turn in example.turns[-config.amending_exchanges :])
            draft = negatives.corrupt_inherited(draft, states, text, rng)
        return draft

    def _passage(self, example: _Example, state: State, pass_: Pass) -> Passage:
        target = self._text.target(example.dialogue.labels[example.turn])
        return [Piece(self._text.prompt(example.turns, state, pass_).tokens), target]


def _row_names(datasets: Sequence[TrainingData]) -> set[str]:
    """As the text spells them. People leave out a name's article as often as not, so it is no part of the name."""
    return {
        re.sub("^ the(?= )", "", prompt_text(str(row[slot.name])))
        for data in datasets
        for domain in data.schema.domains
        for slot in domain.slots
        if slot.names_row or slot.name == "name"
        for row in data.tables.get(domain.name, ())
        if row.get(slot.name)
    } - {""}


class AmendingAttention:
    def __init__(self, folder: Path) -> None:
        system, config = read_manifest(folder)
        if not isinstance(config, AgDstConfig):
            raise SlotwiseError(f"{folder} is a {system} model, and only AG-DST has attention maps. Leave it out.")
        self._backbone = Backbone.load(config, folder)
        self._text = AgDstText(config, self._backbone)

    @torch.no_grad()
    def __call__(self, turns: Sequence[Turn], draft: State, amended: State) -> list[tuple[str, float]]:
        """Each token of the prompt, with the last layer's mean attention to it as a share of the greatest."""
        prompt, _ = self._text.prompt(turns, draft, "amend")
        before, after = self._text.output(draft), self._text.output(amended)
        agreed = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
        tokens = torch.tensor([*prompt, *after[:agreed]])
        weights: list[Tensor] = []
        is_later = torch.ones(len(tokens), len(tokens), dtype=torch.bool).triu(1)

        def attend(_: int, projected: Tensor) -> Tensor:
            queries, keys, values = projected.permute(1, 2, 0, 3)  # each [heads, N, D / heads]
            scores = queries @ keys.transpose(1, 2) * queries.shape[-1] ** -0.5
            weights.append(scores.masked_fill(is_later, -torch.inf).softmax(-1))
            mixed: Tensor = weights[-1] @ values
            return mixed.transpose(0, 1).flatten(1)

        self._backbone.networks[0](tokens, torch.arange(len(tokens)), attend, torch.tensor([len(tokens) - 1]))
        # GPT-2 parks most of its attention on the first token, whatever that is.
        looked = weights[-1][:, -1, 1 : len(prompt)].mean(0)
        pieces = (self._backbone.vocabulary.decode([token]).replace(FENCE, " ") for token in prompt[1:])
        return list(zip(pieces, (looked / looked.max()).tolist(), strict=True))
