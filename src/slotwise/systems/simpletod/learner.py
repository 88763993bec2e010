"""SimpleTOD in the training loop. An example is a whole dialogue, so that its turns share one history."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from torch import Tensor, nn

from slotwise.corpora import Delexicaliser
from slotwise.dialogue import Database, Dialogue, Schema, State
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.learner import CausalLearner
from slotwise.systems.causal.packing import Passage, Piece
from slotwise.systems.filling import matches
from slotwise.systems.fixed_slots import domain_in_focus
from slotwise.systems.learning import Material, blaming
from slotwise.systems.replying import refuse_without_responses, schema_and_tables, tables_of, with_databases
from slotwise.systems.saved import write_tables
from slotwise.systems.simpletod.config import SimpleTodConfig
from slotwise.systems.simpletod.responder import SimpleTod
from slotwise.systems.simpletod.text import SimpleTodText, added_tokens
from slotwise.systems.simpletod.tracker import SimpleTodTracker
from slotwise.systems.swapping import swap_values
from slotwise.tables import rows_database


class _Example(NamedTuple):
    schema: Schema
    dialogue: Dialogue
    searches: list[list[int]]
    """Each turn's database segment."""


class SimpleTodLearner(CausalLearner):
    def __init__(self, config: SimpleTodConfig, materials: Sequence[Material], start: Path | None) -> None:
        backbone = Backbone.start(config, start, count=config.models)
        super().__init__(backbone, materials, lambda slots: added_tokens(config, slots))
        self._config, self._text = config, SimpleTodText(config, backbone)
        if config.end_to_end:
            refuse_without_responses(materials, "set model.end_to_end to false")
            self._tables = schema_and_tables(materials, start)
        self._examples = [example for material in materials for example in self._examples_of(material)]
        self.count = len(self._examples)
        written = set[int]().union(*self._text.belief({}, self._text.states.heads))
        for example in self._examples:
            with blaming(example.dialogue):
                for _, passage in self._passages(example):
                    written.update(*(piece.tokens for piece in passage if piece.weight))
        backbone.allow(written)

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        passages: list[list[Passage]] = [[] for _ in range(self._config.models)]
        for number, chance in examples:
            example = self._examples[number]
            swapped = swap_values(example.dialogue, example.schema, self._config.value_swapping, chance)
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

    def _examples_of(self, material: Material) -> list[_Example]:
        schema = material.schema
        labelled = [each for each in material.dialogues if any(labels.state is not None for labels in each.labels)]
        if not self._config.end_to_end:
            return [_Example(schema, dialogue, []) for dialogue in labelled]
        delexicalise = Delexicaliser(schema, tables_of(material))
        return [
            _Example(schema, delexicalise(dialogue), list(self._searches(dialogue, database)))
            for dialogue, database in with_databases(material._replace(dialogues=labelled))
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
            tasks = [
                [
                    Piece(history.tokens, config.context_weight),
                    Piece(text.opening("belief")),
                    Piece(stated, config.belief_weight),
                    Piece(end, config.belief_weight * is_end_known),
                ]
            ]
            if config.end_to_end and labels.response is not None:
                acts = text.actions(labels.response_acts or ())
                tasks.append([Piece(example.searches[turn] + text.opening("action")), Piece(acts, 1)])
                tasks.append([Piece(text.opening("response")), Piece(text.response(labels.response), 1)])
            if config.models == 1:
                yield 0, [piece for task in tasks for piece in task]
                continue
            for model, task in enumerate(tasks):
                yield model, [Piece(piece.tokens) for earlier in tasks[:model] for piece in earlier] + task
