"""AG-DST's two passes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from slotwise.dialogue import Belief, Context, Tracker
from slotwise.systems.agdst.config import AgDstConfig
from slotwise.systems.agdst.text import AgDstText, Pass
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.decoding import Decoder, Job
from slotwise.systems.fixed_slots import domain_in_focus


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
        amended = self.write(
            [each._replace(previous=draft) for each, draft in zip(contexts, drafts, strict=True)], "amend"
        )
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
            self._text.states.refuse_strange(schema)
            prompt, ends = self._text.prompt(turns, previous.state, pass_)
            draft = self._text.output(previous.state, previous.requests if pass_ == "amend" else ())
            is_shared = self._config.passes == 2 and min(self._config.amending_exchanges, len(turns)) == 1
            is_read_again = self._config.inputs != "state" or (pass_ == "gen" and is_shared)
            jobs.append(
                Job(prompt, draft[-1], self._config.longest_output, draft, ends, ends[0] if is_read_again else None)
            )
        texts = [
            None if tokens is None else self._vocabulary.decode(tokens) for tokens in self._decoders[0].decode(jobs)
        ]
        return [
            self._text.states.read(text, each.schema, each.previous) for text, each in zip(texts, contexts, strict=True)
        ]
