"""AG-DST in the training loop. An example is one turn."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from torch import Tensor, nn

from slotwise.dialogue import Belief, Context, Dialogue, Schema, State, Turn
from slotwise.systems.agdst.config import AgDstConfig
from slotwise.systems.agdst.negatives import Negatives
from slotwise.systems.agdst.text import AgDstText, Pass, added_tokens
from slotwise.systems.agdst.tracker import AgDstTracker
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.decoding import Decoder
from slotwise.systems.causal.learner import CausalLearner
from slotwise.systems.causal.packing import Passage, Piece
from slotwise.systems.causal.vocabulary import plain
from slotwise.systems.learning import Material, blaming
from slotwise.systems.swapping import swap_values

_ROLLOUTS_FROM = 0.1  # Of the steps. Before that the network writes noise, and at great length.


class _Example(NamedTuple):
    schema: Schema
    negatives: Negatives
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
    def __init__(self, config: AgDstConfig, materials: Sequence[Material], start: Path | None) -> None:
        backbone = Backbone.start(config, start, tagged=config.tags)
        super().__init__(backbone, materials, lambda slots: added_tokens(config, slots))
        if config.mark_names:
            names = _row_names(materials).union(backbone.outline.names)
            backbone.outline = replace(backbone.outline, names=tuple(sorted(names)))
        self._config, self._text, self._progress = config, AgDstText(config, backbone), 0.0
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

    def reach(self, progress: float) -> None:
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


def _row_names(materials: Sequence[Material]) -> set[str]:
    """As the text spells them. People leave out a name's article as often as not, so it is no part of the name."""
    return {
        re.sub("^ the(?= )", "", plain(str(row[slot.name])))
        for material in materials
        for domain in material.schema.domains
        for slot in domain.slots
        if slot.names_row or slot.name == "name"
        for row in material.tables.get(domain.name, ())
        if row.get(slot.name)
    } - {""}
