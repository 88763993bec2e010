"""AG-DST in the training loop. An example is one turn."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from torch import Tensor, nn

from slotwise.dialogue import Belief, Context, Dialogue, Labels, Schema, State
from slotwise.systems.agdst.config import AgDstConfig
from slotwise.systems.agdst.negatives import Negatives
from slotwise.systems.agdst.text import AgDstText, Pass, added_tokens
from slotwise.systems.agdst.tracker import AgDstTracker
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.decoding import Decoder
from slotwise.systems.causal.learner import CausalLearner
from slotwise.systems.causal.packing import Passage, Piece
from slotwise.systems.learning import Material, blaming
from slotwise.systems.swapping import swap_values


class _Example(NamedTuple):
    schema: Schema
    negatives: Negatives
    dialogue: Dialogue
    turn: int


class AgDstLearner(CausalLearner):
    def __init__(self, config: AgDstConfig, materials: Sequence[Material], start: Path | None) -> None:
        backbone = Backbone.start(config, start, tagged=config.tags)
        super().__init__(backbone, materials, lambda slots: added_tokens(config, slots))
        self._config, self._text = config, AgDstText(config, backbone)
        self._examples = []
        written = set(self._text.output({}, self._text.states.heads))
        for material in materials:
            negatives = Negatives(material.schema, material.dialogues, heuristic=config.sampling == "heuristic")
            for dialogue in material.dialogues:
                states = [{}, *(labels.state for labels in dialogue.labels)]
                for turn, labels in enumerate(dialogue.labels):
                    if labels.state is not None and (previous := states[turn]) is not None:
                        self._examples.append(_Example(material.schema, negatives, dialogue, turn))
                        with blaming(dialogue):
                            self._text.prompt(dialogue.turns[turn : turn + 1], previous, "amend")
                        written.update(self._text.target(labels).tokens)
        backbone.allow(written)
        self.count = len(self._examples)

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        config = self._config
        passages: list[Passage] = []
        amending: list[tuple[Context, Labels, Negatives, Random]] = []
        for number, chance in examples:
            schema, negatives, dialogue, turn = self._examples[number]
            dialogue = swap_values(dialogue, schema, config.value_swapping, chance)
            previous = (dialogue.labels[turn - 1].state or {}) if turn else {}
            context, labels = Context(schema, dialogue.turns[: turn + 1], Belief(previous)), dialogue.labels[turn]
            passages.append(self._passage(context, previous, "gen", labels))
            if config.passes == 2 and chance.random() < config.amending_share:
                amending.append((context, labels, negatives, chance))

        if config.sampling == "none":
            live = Decoder(self.network.networks[0].eval(), self.network.shortlist)
            tracker = AgDstTracker(config.model_copy(update={"passes": 1}), self.network, [live])
            drafts = [belief.state for belief in tracker.track_batch([context for context, *_ in amending])]
            network.train()
        else:
            drafts = [self._sampled(*each) for each in amending]
        for (context, labels, *_), draft in zip(amending, drafts, strict=True):
            passages.append(self._passage(context, draft, "amend", labels))
        return network([passages])  # type: ignore[no-any-return]

    def tracker(self) -> AgDstTracker:
        return AgDstTracker(self._config, self.network)

    def _sampled(self, context: Context, labels: Labels, negatives: Negatives, chance: Random) -> State:
        gold = labels.state or {}
        is_wrong = chance.random() < self._config.corruption_rate
        return negatives.corrupt(gold, context.previous.state, chance) if is_wrong else gold

    def _passage(self, context: Context, state: State, pass_: Pass, labels: Labels) -> Passage:
        return [Piece(self._text.prompt(context.turns, state, pass_).tokens), self._text.target(labels)]
