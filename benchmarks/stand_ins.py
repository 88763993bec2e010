"""Trackers that do the same work in a turn as a recipe's trained model, and take seconds to make.

Most networks cost the same whatever their weights. Those that write their state are made to write the right tokens.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import tables

from slotwise.dialogue import Belief
from slotwise.metrics import read_predictions
from slotwise.systems import load_model
from slotwise.systems.agdst import AgDstText, AgDstTracker
from slotwise.systems.registry import part
from slotwise.systems.saved import find_model, write_manifest
from slotwise.systems.sequicity import spans_for
from slotwise.systems.shared.base import TrainingData
from slotwise.systems.shared.causal.backbone import Backbone
from slotwise.systems.shared.causal.decoding import Decoder
from slotwise.systems.shared.causal.products import for_decoding
from slotwise.systems.shared.causal.text import TAG
from slotwise.systems.simpletod import SimpleTodText, SimpleTodTracker

DIALOGUES = 1000
"""From which a vocabulary is gathered."""


class Tracking:
    """Calling it tracks a dialogue's turn, from its own belief after the turn before."""

    def __init__(self, tracker, schema):
        self.tracker, self.schema, self.belief = tracker, schema, Belief()

    def __call__(self, dialogue, turn):
        self.belief = self.tracker.track(self.schema, dialogue.turns[: turn + 1], self.belief if turn else Belief())


class Dictated(Decoder):
    """It runs every pass of the network, but takes the tokens from `outputs`, one list for each job."""

    def __init__(self, backbone):
        super().__init__(for_decoding(backbone.networks[0], backbone.config.precision), backbone.shortlist)
        self.outputs = []

    def _writer(self, job):
        writer, output = super()._writer(job), [token % TAG for token in self.outputs.pop(0)]
        accept = writer.accept
        writer.accept = lambda guess, best: accept(guess, output[len(writer.written) :][: len(best)])
        return writer


class Replaying(Tracking):
    """SimpleTOD or AG-DST, writing what the published model wrote. So its drafts and caches save the same work."""

    def __init__(self, recipe, backbone, schema):
        config, self.decoder = recipe.model_settings(), Dictated(backbone)
        self.is_amending = recipe.system == "agdst"
        kind, text = (AgDstTracker, AgDstText) if self.is_amending else (SimpleTodTracker, SimpleTodText)
        super().__init__(kind(config, backbone, [self.decoder]), schema)
        self.text = text(config, backbone)
        self.published = {it.id: it.turns for it in read_predictions(tables.RESULTS / f"{recipe.name}.jsonl.gz")}

    def __call__(self, dialogue, turn):
        wrote = self.published[dialogue.id][turn]
        if self.is_amending:
            self.decoder.outputs = [self.text.output(state, wrote.requests) for state in (wrote.draft, wrote.state)]
        else:
            self.decoder.outputs = [sum(self.text.belief(wrote.state, wrote.requests), [])]  # noqa: RUF017
        super().__call__(dialogue, turn)
        if self.belief.state != wrote.state:
            raise RuntimeError(f"{dialogue.id}, turn {turn + 1}: the published state was not replayed.")


class Spanning(Tracking):
    """Sequicity, which reads the last gold span and writes as many words as the next one has."""

    def __call__(self, dialogue, turn):
        states = [{}, *(labels.state for labels in dialogue.labels)]
        before, after = (spans_for(self.schema).write(state, ()) for state in states[turn : turn + 2])
        self.tracker.config = self.tracker.config.model_copy(update={"longest_span": len(after) + 1})
        self.belief = replace(self.belief, state=states[turn], notes={"span": before})
        super().__call__(dialogue, turn)


def stand_in(recipe, corpus, scratch):
    """Made by the recipe's learner, saved in `scratch` before its first step, and opened as a user would."""
    config, folder = recipe.model_settings(), Path(mkdtemp(dir=scratch))
    data = TrainingData(corpus.schema, corpus.split("train")[:DIALOGUES], corpus.tables)
    part(recipe.system, "learner")(config, [data], recipe.start_from and find_model(recipe.start_from)).save(folder)
    write_manifest(folder, recipe.system, config, corpus.schema)
    if recipe.system in ("simpletod", "agdst"):
        return Replaying(recipe, Backbone.load(config, folder), corpus.schema)
    kind = Spanning if recipe.system == "sequicity" else Tracking
    return kind(load_model(folder).tracker, corpus.schema)
