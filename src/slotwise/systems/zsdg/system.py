"""ZSDG in a conversation. It tracks nothing but the domain."""

import re
from collections.abc import Sequence

import torch

from slotwise.corpora.queries import read_query, write_result
from slotwise.dialogue import Belief, Context, Database, Memory, Response, Row, Schema, Situation, Turn
from slotwise.errors import SlotwiseError
from slotwise.language.tokens import is_marker, joined
from slotwise.policy.nlg import TemplateNLG
from slotwise.systems.copying import CopyingSystem, Vocabulary, search
from slotwise.systems.filling import tidied
from slotwise.systems.saved import Tables
from slotwise.systems.understanding import understander
from slotwise.systems.zsdg.batches import Batcher, Passage, domain_marker, spoken
from slotwise.systems.zsdg.config import ZsdgConfig
from slotwise.systems.zsdg.network import ActionMatcher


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
    schema, finder = context.schema, understander(context.schema).finder
    for (kind, number, _), *_ in finder.mentions(context.turns[0].user, None) if len(schema.domains) > 1 else ():
        if kind in ("domain", "value"):
            return schema.domains[number].name if kind == "domain" else finder.keys[number].partition(".")[0]
    return schema.domains[0].name


def _spelt_as_in(row: Row, text: str) -> str:
    """The model writes lower case."""
    cells = {cell.lower(): cell for cell in row.values() if isinstance(cell, str) and cell != cell.lower()}
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, cells)) or '(?!)'})(?!\w)"
    return re.sub(pattern, lambda found: cells.get(found[0].lower(), found[0]), text, flags=re.IGNORECASE)
