"""Sequicity in a conversation: the first stage tracks, and the second replies."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import torch

from slotwise.dialogue import Belief, Context, Response, Schema, Situation, Turn, flatten, nest
from slotwise.language.tokens import is_marker, joined, words_of
from slotwise.systems.copying import END, CopyingSystem, Vocabulary, padded, search
from slotwise.systems.filling import fill, matches
from slotwise.systems.fixed_slots import domain_in_focus, refuse_strange, sole_domain
from slotwise.systems.saved import Tables
from slotwise.systems.sequicity.config import SequicityConfig
from slotwise.systems.sequicity.network import Batch, TwoStageCopyNet
from slotwise.systems.sequicity.spans import END_OF_VALUES, spans_for
from slotwise.systems.sequicity.text import Texts, history


class Exchange(NamedTuple):
    """One turn in words, up to the reply."""

    source: Sequence[str]
    span: Sequence[str]
    matches: int | None
    hidden: Container[str] = ()

    @property
    def copied(self) -> Sequence[str]:
        """What the reply may copy. A requested slot's name gives its placeholder."""
        if not self.span:
            return self.source
        end = self.span.index(END_OF_VALUES) + 1
        return [*self.span[:end], *(f"[{word}]" for word in self.span[end:])]


class Sequicity(CopyingSystem[SequicityConfig]):
    """A belief's notes hold its span, and the source that the span was written from."""

    network: TwoStageCopyNet

    def __init__(self, config: SequicityConfig, vocabulary: Vocabulary, schema: Schema, tables: Tables) -> None:
        super().__init__(config, vocabulary, schema, tables)
        self.network = TwoStageCopyNet(config, len(vocabulary)).eval()
        self.texts = Texts(schema, tables)
        values = (value for slot in schema.slots.values() if slot.informable for value in slot.values)
        self._ordinary = set(vocabulary.words).difference(*(words_of(str(value)) for value in values))

    @torch.no_grad()
    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        for schema in {context.schema for context in contexts}:
            refuse_strange(schema, self.database.schema.slots)
        network = self.network.eval()
        if network.spans is None:
            return self._track_by_replying(contexts)
        sources = [
            self.texts.source(previous.notes.get("span", ()), previous.state, previous.domain, turns[-1])
            for _, turns, previous in contexts
        ]
        first = network.first_stage(padded([self.vocabulary.numbers(it, it) for it in sources], self.device))
        step = network.spans.stepper(first, network.embedding)
        found = search(step, len(sources), self.device, longest=self.config.longest_span)
        beliefs = []
        for (schema, turns, previous), source, (numbers,) in zip(contexts, sources, found, strict=True):
            span, spans = self.vocabulary.spelt(numbers, source), spans_for(schema)
            is_whole = END_OF_VALUES in span
            if not is_whole:
                span = spans.write(previous.state, ())
            state = spans.read_state(span, previous.state, turns[-1])
            if strays := [key for key, value in spans.unlisted(state).items() if self._is_ordinary(value)]:
                held = flatten(previous.state)
                kept = {key: value for key, value in flatten(state).items() if key not in strays}
                state = nest(kept | {key: held[key] for key in strays if key in held})
                span = spans.write(state, spans.read_requests(span, previous.domain))
            domain = domain_in_focus(state, previous.state, previous.domain or sole_domain(schema))
            requests = spans.read_requests(span, domain)
            domain = domain or next((key.partition(".")[0] for key in requests), None)
            notes = {"span": span, "source": source}
            beliefs.append(Belief(state, requests, domain=domain, unparsable=not is_whole, notes=notes))
        return beliefs

    @torch.no_grad()
    def respond_batch(self, situations: Sequence[Situation]) -> list[Response]:
        exchanges = [
            self._exchange(it) if self.config.belief_span else self._whole_history(it.turns) for it in situations
        ]
        return [
            fill(template, situation.belief.domain, situation, exchange.matches)
            for template, situation, exchange in zip(self._write_replies(exchanges), situations, exchanges, strict=True)
        ]

    def batch(self, exchanges: Sequence[Exchange]) -> Batch:
        numbers, classes = self.vocabulary.numbers, self.config.match_classes
        signals = [
            [float(it.matches is not None and min(it.matches, classes - 1) == kind) for kind in range(classes)]
            for it in exchanges
        ]
        return Batch(
            padded([numbers(it.source, it.source, it.hidden) for it in exchanges], self.device),
            padded([[*numbers(it.span, it.source, it.hidden), END] for it in exchanges], self.device),
            padded([numbers(it.copied, it.copied, it.hidden) for it in exchanges], self.device),
            padded(signals, self.device) * self.config.word_width**0.5,  # As loud as the word beside it.
        )

    def _is_ordinary(self, text: str) -> bool:
        """Training met each word, and never as part of a value, as with "different" in "a different food"."""
        return self._ordinary.issuperset(words_of(text))

    def _exchange(self, situation: Situation) -> Exchange:
        """A belief from another tracker has no notes, so its span is written from its state."""
        turns, belief, database, _ = situation
        span = belief.notes.get("span") or spans_for(database.schema).write(belief.state, belief.requests)
        source = belief.notes.get("source") or self.texts.source(span, belief.state, belief.domain, turns[-1])
        return Exchange(source, span, matches(database, belief.domain, belief.state))

    def _whole_history(self, turns: Sequence[Turn]) -> Exchange:
        return Exchange(history(turns, self.config.longest_history), (), None)

    def _write_replies(self, exchanges: Sequence[Exchange]) -> list[str]:
        config, network = self.config, self.network.eval()
        second, _ = network.second_stage(self.batch(exchanges))
        found = search(
            network.replies.stepper(second.repeated(config.beam), network.embedding),
            len(exchanges),
            self.device,
            longest=config.longest_reply,
            width=config.beam,
            bonus=config.length_bonus,
        )
        replies = (self.vocabulary.spelt(best, it.copied) for it, (best, *_) in zip(exchanges, found, strict=True))
        return [joined(word for word in reply if not is_marker(word)) for reply in replies]

    def _track_by_replying(self, contexts: Sequence[Context]) -> list[Belief]:
        beliefs = []
        replies = self._write_replies([self._whole_history(context.turns) for context in contexts])
        for (schema, _, previous), reply in zip(contexts, replies, strict=True):
            state = nest(flatten(previous.state) | spans_for(schema).values_in(reply))
            domain = domain_in_focus(state, previous.state, previous.domain or sole_domain(schema))
            beliefs.append(Belief(state, domain=domain))
        return beliefs
