"""From a dialogue with written replies to one whose replies hold placeholders."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from slotwise.corpora.delexicalisation.acts import ActReader
from slotwise.corpora.delexicalisation.cues import PLACEHOLDER, Mention, longest_first, phrasebook, slot_cues, words
from slotwise.corpora.delexicalisation.slots import SlotChooser, Topics
from slotwise.corpora.delexicalisation.values import ListedValues, Shapes
from slotwise.dialogue import Dialogue, Row, Schema, State, flatten

# Takes a `domain.slot` and its value.
Kept = Callable[[str, str], bool]


class Delexicaliser:
    """Lower-cases each `response` and puts `[slot]` for its values, and `[choice]` for a number of matches.

    A reply's `response_acts` and `domain` are derived where the corpus has none. The turns are left as they are.
    """

    def __init__(self, schema: Schema, tables: Mapping[str, Sequence[Row]]) -> None:
        self._cues = slot_cues(schema)
        self._listed = ListedValues(schema, tables, self._cues)
        self._shapes = Shapes(schema, self._cues)
        self._topics = Topics(schema, self._cues)
        self._slots = SlotChooser(schema, tables, self._cues)
        self._acts = ActReader(schema, self._cues)
        self._literal = words(*phrasebook()["literal"], tail="")

    def __call__(self, dialogue: Dialogue) -> Dialogue:
        labelled = []
        state: State = {}
        domain = None
        for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
            before, state = state, state if labels.state is None else labels.state
            if labels.response is None:
                labelled.append(labels)
                continue
            text = " ".join(labels.response.split())
            mentions, named = self._mentions(text), self._topics.named_in(text)
            domain = labels.domain or self._topics.choose(domain, turn.user, before, state, named, mentions)
            reply, informed = self._replace(text, mentions, [domain, *named] if domain else named, state)
            acts = labels.response_acts
            acts = self._acts.read(reply, informed, domain or "") if acts is None else acts
            labelled.append(replace(labels, response=reply, response_acts=acts, domain=domain))
        return replace(dialogue, labels=tuple(labelled))

    def reply(self, text: str, domain: str | None, state: State, is_kept: Kept) -> str:
        """One reply about `domain`, in which the values that `is_kept` chooses stay as words."""
        text = " ".join(text.split())
        domains = [domain] if domain else self._topics.named_in(text)
        return self._replace(text, self._mentions(text), domains, state, is_kept)[0]

    def _mentions(self, text: str) -> list[Mention]:
        # A placeholder that is already there is a mention of no slot, and so stays.
        kept = [Mention(*found.span(), (), "") for found in PLACEHOLDER.finditer(text)]
        literal = [range(*found.span()) for found in self._literal.finditer(text)]
        return [
            mention
            for mention in longest_first([*kept, *self._listed.find(text), *self._shapes.find(text)])
            if mention.is_telling or not any(mention.start in phrase for phrase in literal)
        ]

    def _replace(
        self,
        text: str,
        mentions: Sequence[Mention],
        domains: Sequence[str],
        state: State,
        is_kept: Kept = lambda *_: False,
    ) -> tuple[str, list[str]]:
        """The delexicalised text, and the `domain.slot` of each of its placeholders."""
        values = flatten(state)
        pieces, position = [], 0
        keys: list[str] = []
        for mention in mentions:
            if (key := self._slots.choose(text, mention, domains, values)) is None or is_kept(key, mention.value):
                continue
            between, position = text[position : mention.start], mention.end
            # An address comes in parts: "Pool Way, Whitehill Road".
            if keys[-1:] == [key] and not between.strip(", ") and self._is_address(key):
                continue
            pieces += [between.lower(), f"[{key.partition('.')[2]}]"]
            keys.append(key)
        return "".join([*pieces, text[position:].lower()]), keys

    def _is_address(self, key: str) -> bool:
        return key in self._cues and "address" in self._cues[key].roles
