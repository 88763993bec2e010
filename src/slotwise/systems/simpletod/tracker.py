"""SimpleTOD as far as the belief."""

from collections.abc import Sequence

from slotwise.dialogue import Belief, Context, Tracker
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.decoding import Decoder, Job
from slotwise.systems.simpletod.config import SimpleTodConfig
from slotwise.systems.simpletod.text import SimpleTodText


class SimpleTodTracker(Tracker):
    def __init__(self, config: SimpleTodConfig, backbone: Backbone, decoders: Sequence[Decoder] = ()) -> None:
        self._config, self._text = config, SimpleTodText(config, backbone)
        self._decoders = decoders or backbone.decoders()

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        text, jobs = self._text, []
        for schema, turns, previous in contexts:
            text.states.refuse_strange(schema)
            history = text.history(turns)
            # The previous state only speeds decoding: the belief is written afresh from the history.
            stated, end = text.belief(previous.state)
            prompt, limit = history.tokens + text.opening("belief"), self._config.longest_output
            jobs.append(Job(prompt, end[-1], limit, stated + end, history.ends[1:], history.ends[0]))
        return [
            text.states.read(text.read("belief", tokens), context.schema, context.previous)
            for tokens, context in zip(self._decoders[0].decode(jobs), contexts, strict=True)
        ]
