"""SimpleTOD end to end: after the belief come the query, the actions and the response."""

from collections.abc import Sequence
from pathlib import Path

from slotwise.dialogue import Database, EndToEnd, Response, Situation
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.decoding import Decoder, Job
from slotwise.systems.causal.history import History
from slotwise.systems.filling import fill, matches
from slotwise.systems.saved import read_tables
from slotwise.systems.simpletod.config import SimpleTodConfig
from slotwise.systems.simpletod.text import Segment
from slotwise.systems.simpletod.tracker import SimpleTodTracker
from slotwise.tables import rows_database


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
