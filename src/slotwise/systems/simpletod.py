"""SimpleTOD: "A Simple Language Model for Task-Oriented Dialogue" (Hosseini-Asl et al. 2020).

One causal language model reads the whole dialogue and writes the belief. Writing pauses while the belief is run as a
query. The model then reads how many rows match, and writes its actions and a delexicalised response.

Departures from the paper, each of which a setting undoes:
- A marker, slot or placeholder is one added token, not several of ordinary text (`added_tokens`).
- The loss leaves out the context (`context_weight`).

Others:
- Placeholders name no domain, and a tracking model lists only the slots that are set.
- The database segment holds the count alone. The paper adds whether booking is possible, from the user's goal.
- Where training has requests, they are written after the belief.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple, Self, get_args

from pydantic import NonNegativeFloat, PositiveFloat, model_validator
from torch import Tensor, nn

from slotwise.corpora import CHOICE, PLACEHOLDER, Delexicaliser
from slotwise.dialogue import (
    Belief,
    Context,
    Database,
    Dialogue,
    DialogueAct,
    EndToEnd,
    Response,
    Schema,
    Situation,
    State,
    Tracker,
    Turn,
)
from slotwise.systems.saved import read_tables, write_tables
from slotwise.systems.shared.augmentation import swap_values
from slotwise.systems.shared.base import TrainingData, domain_in_focus, naming_dialogue, refuse_unknown_slots
from slotwise.systems.shared.causal.backbone import Backbone, CausalConfig, CausalLearner
from slotwise.systems.shared.causal.decoding import Decoder, Job
from slotwise.systems.shared.causal.packing import Passage, Piece
from slotwise.systems.shared.causal.text import (
    FENCE,
    History,
    Spelling,
    StateFormat,
    fit_history,
    mark,
    prompt_text,
    slot_token,
)
from slotwise.systems.shared.replies import (
    fill,
    matches,
    refuse_without_responses,
    schema_and_tables,
    tables_of,
    with_databases,
)
from slotwise.tables import rows_database


class SimpleTodConfig(CausalConfig):
    end_to_end: bool = False
    """It writes actions and a response after the belief. If false, it only tracks."""
    database: Literal["none", "oracle", "dynamic"] = "dynamic"
    """Before acting it reads nothing, or how many rows match the gold state, or how many match its own belief. A
    conversation has no gold state, so there `oracle` is `dynamic`."""
    models: Literal[1, 3] = 1
    """With 3, the belief, the actions and the response each have a network."""
    markers: bool = True
    """If false, nothing marks a speaker or opens a segment, and a line break ends one."""
    added_tokens: bool = True
    """If false, markers, slots and placeholders are spelt out in the backbone's own tokens."""
    context_weight: NonNegativeFloat = 0
    """The weight in the loss of each token of the dialogue so far. The paper's is 1."""
    belief_weight: PositiveFloat = 1
    """The weight in the loss of each token of the belief."""

    @model_validator(mode="after")
    def _three_models_need_three_tasks(self) -> Self:
        if self.models == 3 and not self.end_to_end:
            raise ValueError("models = 3 needs end_to_end = true")
        return self


# SimpleTOD's sequence.
# <|context|> <|user|> a cheap hotel <|system|> which area? <|user|> the north <|endofcontext|>
# <|belief|> <hotel.area> north <hotel.pricerange> cheap <|endofbelief|>
# <|dbsearch|> hotel two <|endofdbsearch|>
# <|action|> recommend <hotel.name> , offerbook hotel <|endofaction|>
# <|response|> i recommend [name] . shall i book it? <|endofresponse|>

Segment = Literal["context", "belief", "dbsearch", "action", "response"]

_MARKERS = (
    *(f"<|{end}{segment}|>" for segment in get_args(Segment) for end in ("", "endof")),
    *("<|user|>", "<|system|>", "<|request|>"),
)
_COUNTS = ("none", "one", "two", "three", "many")


def added_tokens(config: SimpleTodConfig, slots: Iterable[str]) -> list[str]:
    keys = list(slots)
    names = [*(key.partition(".")[2].lower() for key in keys), CHOICE] if config.end_to_end else []
    tokens = [*_MARKERS, *map(slot_token, keys), *(f"[{name}]" for name in names)]
    return tokens if config.added_tokens else []


class SimpleTodText:
    def __init__(self, config: SimpleTodConfig, backbone: Backbone) -> None:
        self._config, self._vocabulary, self._encode = config, backbone.vocabulary, backbone.vocabulary.encode
        self._room = backbone.info.shape.window - config.longest_output
        asking = (self._marker("request") or " ;") if backbone.info.requests else ""
        self.states = StateFormat(dict(backbone.info.slots), Spelling(config.added_tokens, asking))
        self._domains = {key.partition(".")[0] for key, _ in backbone.info.slots}

    def opening(self, segment: Segment) -> list[int]:
        return self._encode(self._marker(segment))

    def closing(self, segment: Segment) -> list[int]:
        """Its last token stops decoding."""
        is_one_token = self._config.markers and self._config.added_tokens
        return self._encode(self._marker(f"endof{segment}")) + ([] if is_one_token else self._encode("\n"))

    def history(self, turns: Sequence[Turn]) -> History:
        system, user = self._marker("system"), self._marker("user")
        exchanges = [
            (self._encode(system + prompt_text(turn.system)) if turn.system else [])
            + self._encode(user + prompt_text(turn.user))
            for turn in turns
        ]
        closing = self.closing("context") if self._config.markers else []
        return fit_history(self.opening("context"), exchanges, closing, self._room)

    def belief(self, state: State, requests: Iterable[str] = ()) -> tuple[list[int], list[int]]:
        """The state, and then the requests with the segment's end."""
        stated = self._encode(self.states.write(state) + self.states.write_requests())
        whole = self._encode(self.states.write(state) + self.states.write_requests(requests))
        return stated, whole[len(stated) :] + self.closing("belief")

    def search(self, domain: str | None, count: int | None) -> list[int]:
        """The whole segment. `count` is None for a domain that has no table."""
        if self._config.database == "none":
            return []
        found = "" if count is None else _COUNTS[min(count, len(_COUNTS) - 1)]
        return (
            self.opening("dbsearch") + self._encode(prompt_text(f"{domain or ''} {found}")) + self.closing("dbsearch")
        )

    def actions(self, acts: Iterable[DialogueAct]) -> list[int]:
        groups = [
            prompt_text(act) + "".join(self.states.heads.get(each.slot) or prompt_text(each.slot) for each in members)
            for act, members in groupby(dict.fromkeys(each._replace(value="") for each in acts), lambda each: each.act)
        ]
        return self._encode(" ,".join(groups)) + self.closing("action")

    def response(self, template: str) -> list[int]:
        def one_token(match: re.Match[str]) -> str:
            return mark(match[0].strip()) if match[0].strip() in self._vocabulary.added else match[0]

        return self._encode(re.sub(rf" ?{PLACEHOLDER.pattern}", one_token, prompt_text(template))) + self.closing(
            "response"
        )

    def read(self, segment: Segment, tokens: list[int] | None) -> str | None:
        """The text of a segment that was decoded up to its stop."""
        if tokens is None:
            return None
        return self._vocabulary.decode(tokens).removesuffix(self._vocabulary.decode(self.closing(segment)[:-1]))

    def read_domain(self, actions: str) -> str | None:
        """The first that the actions name."""
        named = [key.partition(".")[0] for key in self.states.keys_in(actions)]
        return next(iter(named + [word for word in re.findall(r"\w+", actions) if word in self._domains]), None)

    def read_template(self, response: str) -> str:
        parts = re.sub(r"<\|\w*\|>", " ", response).split(FENCE)
        parts[1::2] = [f" {name}" if PLACEHOLDER.fullmatch(name) else " " for name in parts[1::2]]
        return " ".join("".join(parts).split())

    def _marker(self, name: str) -> str:
        if not self._config.markers:
            return ""
        return mark(f"<|{name}|>") if self._config.added_tokens else f" <|{name}|>"


class SimpleTodTracker(Tracker):
    def __init__(self, config: SimpleTodConfig, backbone: Backbone, decoders: Sequence[Decoder] = ()) -> None:
        self._config, self._text = config, SimpleTodText(config, backbone)
        self._decoders = decoders or backbone.decoders()

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        text, jobs = self._text, []
        for schema, turns, previous in contexts:
            refuse_unknown_slots(schema, text.states.heads)
            history = text.history(turns)
            # The previous state only speeds decoding: the belief is written afresh from the history.
            stated, end = text.belief(previous.state)
            prompt, limit = history.tokens + text.opening("belief"), self._config.longest_output
            jobs.append(Job(prompt, end[-1], limit, stated + end, history.ends[1:], history.ends[0]))
        return [
            text.states.read(text.read("belief", tokens), context.schema, context.previous)
            for tokens, context in zip(self._decoders[0].decode(jobs), contexts, strict=True)
        ]


def load_tracker(folder: Path, config: SimpleTodConfig) -> SimpleTodTracker:
    backbone = Backbone.load(config, folder)
    if config.end_to_end:
        return SimpleTod(config, backbone, rows_database(*read_tables(folder)))
    return SimpleTodTracker(config, backbone)


class SimpleTod(SimpleTodTracker, EndToEnd):
    def __init__(self, config: SimpleTodConfig, backbone: Backbone, database: Database) -> None:
        super().__init__(config, backbone)
        self.database = database
        self.wants_oracle = config.database == "oracle"

    def respond_batch(self, situations: Sequence[Situation]) -> list[Response]:
        text = self._text
        histories = [text.history(situation.turns) for situation in situations]
        counts = [matches(database, belief.domain, belief.state) for _, belief, database, _ in situations]
        prompts = []
        for history, (_, belief, *_), count in zip(histories, situations, counts, strict=True):
            stated, end = text.belief(belief.state, belief.requests)
            found = text.search(belief.domain, count)
            prompts.append(history.tokens + text.opening("belief") + stated + end + found + text.opening("action"))
        actions = self._write("action", self._decoders[1 % len(self._decoders)], prompts, histories)
        after = text.closing("action")[-1:] + text.opening("response")
        prompts = [prompt + (tokens or []) + after for prompt, tokens in zip(prompts, actions, strict=True)]
        templates = self._write("response", self._decoders[-1], prompts, histories)
        return [
            fill(
                text.read_template(text.read("response", template) or ""),
                text.read_domain(text.read("action", acts) or "") or situation.belief.domain,
                situation,
                count,
            )
            for situation, acts, template, count in zip(situations, actions, templates, counts, strict=True)
        ]

    def _write(
        self, segment: Segment, decoder: Decoder, prompts: Sequence[list[int]], histories: Sequence[History]
    ) -> list[list[int] | None]:
        stop, limit = self._text.closing(segment)[-1], self._config.longest_output // 2
        return decoder.decode(
            [Job(prompt, stop, limit, (), ends, ends[0]) for prompt, (_, ends) in zip(prompts, histories, strict=True)]
        )


class _Example(NamedTuple):
    schema: Schema
    dialogue: Dialogue
    searches: list[list[int]]
    """Each turn's database segment."""


class SimpleTodLearner(CausalLearner):
    def __init__(self, config: SimpleTodConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        backbone = Backbone.start(config, start, count=config.models)
        super().__init__(backbone, datasets, lambda slots: added_tokens(config, slots))
        self._config, self._text = config, SimpleTodText(config, backbone)
        if config.end_to_end:
            refuse_without_responses(datasets, "set model.end_to_end to false")
            self._tables = schema_and_tables(datasets, start)
        self._examples = [example for data in datasets for example in self._examples_of(data)]
        self.lengths = [1] * len(self._examples)
        written = set[int]().union(*self._text.belief({}, self._text.states.heads))
        for example in self._examples:
            with naming_dialogue(example.dialogue):
                for _, passage in self._passages(example):
                    written.update(*(piece.tokens for piece in passage if piece.weight))
        backbone.allow(written)

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        passages: list[list[Passage]] = [[] for _ in range(self._config.models)]
        for number, rng in examples:
            example = self._examples[number]
            swapped = swap_values(example.dialogue, example.schema, self._config.value_swapping, rng)
            for model, passage in self._passages(example._replace(dialogue=swapped)):
                passages[model].append(passage)
        return network(passages)  # type: ignore[no-any-return]

    def tracker(self) -> SimpleTodTracker:
        if self._config.end_to_end:
            return SimpleTod(self._config, self.network, rows_database(*self._tables))
        return SimpleTodTracker(self._config, self.network)

    def save(self, folder: Path) -> None:
        super().save(folder)
        if self._config.end_to_end:
            write_tables(folder, self._tables[1])

    def _examples_of(self, data: TrainingData) -> list[_Example]:
        schema = data.schema
        labelled = [each for each in data.dialogues if any(labels.state is not None for labels in each.labels)]
        if not self._config.end_to_end:
            return [_Example(schema, dialogue, []) for dialogue in labelled]
        delexicalise = Delexicaliser(schema, tables_of(data))
        return [
            _Example(schema, delexicalise(dialogue), list(self._searches(dialogue, database)))
            for dialogue, database in with_databases(data._replace(dialogues=labelled))
        ]

    def _searches(self, dialogue: Dialogue, database: Database) -> Iterator[list[int]]:
        previous: State = {}
        domain = None
        for labels in dialogue.labels:
            state = previous if labels.state is None else labels.state
            domain, previous = domain_in_focus(state, previous, domain), state
            yield self._text.search(domain, matches(database, domain, state))

    def _passages(self, example: _Example) -> Iterator[tuple[int, Passage]]:
        """Each labelled turn's sequences, with the number of the network that learns them."""
        config, text, dialogue = self._config, self._text, example.dialogue
        for turn, labels in enumerate(dialogue.labels):
            if labels.state is None:
                continue
            history = text.history(dialogue.turns[: turn + 1])
            stated, end = text.belief(labels.state, labels.requests or ())
            is_end_known = labels.requests is not None or not text.states.write_requests()
            prompt = [Piece(history.tokens, config.context_weight), Piece(text.opening("belief"))]
            tasks = [[*prompt, Piece(stated, config.belief_weight), Piece(end, config.belief_weight * is_end_known)]]
            if config.end_to_end and labels.response is not None:
                acts = text.actions(labels.response_acts or ())
                tasks.append([Piece(example.searches[turn] + text.opening("action")), Piece(acts, 1)])
                tasks.append([Piece(text.opening("response")), Piece(text.response(labels.response), 1)])
            if config.models == 1:
                yield 0, [piece for task in tasks for piece in task]
                continue
            for model, task in enumerate(tasks):
                yield model, [Piece(piece.tokens) for earlier in tasks[:model] for piece in earlier] + task
