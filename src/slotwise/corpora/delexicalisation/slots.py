"""Which domain a reply is about, and which slot each mention in it is a value of."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from slotwise.corpora.delexicalisation.cues import (
    SENTENCE_END,
    Mention,
    SlotCues,
    just_after,
    just_before,
    owners,
    phrasebook,
    words,
)
from slotwise.dialogue import Row, Schema, State, Value
from slotwise.dialogue.protocols import CHOICE
from slotwise.language.normalise import normalise

# How much each sign counts for a domain. Any fresh sign from the user outweighs staying with the last domain.
_LAST_DOMAIN, _USER_WORD, _REPLY_WORD, _STATE_CHANGE, _REPLY_VALUE = 3, 4, 2, 5, 6


class Topics:
    def __init__(self, schema: Schema, cues: Mapping[str, SlotCues]) -> None:
        self._cues = cues
        others = phrasebook()["domains"]
        self._words = {
            domain.name: words(
                *(f"{re.escape(name)}s?" for name in (domain.spoken_name, *domain.synonyms)),
                *([others[domain.name]] if domain.name in others else []),
            )
            for domain in schema.domains
        }

    def named_in(self, text: str) -> list[str]:
        return [domain for domain, pattern in self._words.items() if pattern.search(text)]

    def choose(
        self, last: str | None, user: str, before: State, state: State, named: Sequence[str], found: Sequence[Mention]
    ) -> str | None:
        """`named` and `found` are the domains and the values in the reply."""
        if len(self._words) == 1:
            return next(iter(self._words))
        changed = [domain for domain, slots in state.items() if not slots.items() <= before.get(domain, {}).items()]
        signs: Counter[str] = Counter()
        for weight, domains in (
            (_STATE_CHANGE, changed),
            (_REPLY_VALUE, self._identified(found)),
            (_USER_WORD, self.named_in(user)),
            (_REPLY_WORD, named),
            (_LAST_DOMAIN, [last] if last else []),
        ):
            signs.update(dict.fromkeys(domains, weight))
        return max(signs, key=signs.__getitem__, default=None)

    def _identified(self, found: Sequence[Mention]) -> list[str]:
        """Domains that alone can own one of the values: a restaurant's name, a train's id."""
        identified: list[str] = []
        for mention in found:
            domains = {key.partition(".")[0] for key in owners(mention.keys, self._cues)}
            if len(domains) == 1 and mention.is_telling:
                identified += domains
        return identified


class SlotChooser:
    def __init__(self, schema: Schema, tables: Mapping[str, Sequence[Row]], cues: Mapping[str, SlotCues]) -> None:
        self._cues = cues
        self._counting = just_before(phrasebook()["counting"])
        self._uncounted = just_after(phrasebook()["uncounted"])
        self._numbers = {
            f"{domain.name}.{slot.name}": {row.get(slot.name) for row in tables.get(domain.name, ())}
            for domain in schema.domains
            for slot in domain.slots
            if slot.type == "number"
        }

    def choose(self, text: str, mention: Mention, domains: Sequence[str], state: Mapping[str, Value]) -> str | None:
        """A `domain.slot`, or None to leave the words. `domains` are those in play, the reply's own first."""
        in_play = [[key for key in mention.keys if key.startswith(f"{domain}.")] for domain in domains]
        before, after = SENTENCE_END.split(text[: mention.start])[-1], text[mention.end :]
        held = [key for key in mention.keys if key in state and _is_same(state[key], mention.value)]
        if mention.is_number:
            own = in_play[0] if in_play else []
            if key := self._number_slot([*own, *mention.keys], own, held, mention.value, before, after):
                return key
            return f"{domains[0] if domains else ''}.{CHOICE}" if self._counts(text, mention, before) else None
        keys = next(filter(None, in_play), None) or (owners(mention.keys, self._cues) if mention.is_telling else [])
        if len(keys) < 2:
            return keys[0] if keys else None

        def evidence(key: str) -> tuple[bool, int, bool]:
            nearest_cue = max((cue.end() for cue in self._cues[key].before.finditer(before)), default=0)
            return key in held, nearest_cue, bool(self._cues[key].after.match(after))

        return max(keys, key=evidence)

    def _number_slot(
        self, keys: Sequence[str], own: Sequence[str], held: Sequence[str], number: str, before: str, after: str
    ) -> str | None:
        signalled = [key for key in keys if self._cues[key].after.match(after)]
        if signalled := signalled or [key for key in keys if self._cues[key].counted.search(before)]:
            return next((key for key in signalled if key in held and key in own), signalled[0])
        if self._counting.search(before) or not number[0].isdigit():
            return None
        in_table = [key for key in own if float(number) in self._numbers.get(key, ())]
        booked_for = [key for key in own if key in held and before.lower().endswith("for ")]
        return next(iter([*booked_for, *in_table]), None)

    def _counts(self, text: str, mention: Mention, before: str) -> bool:
        """Whether a number that is no slot's value counts matches. "One" is mostly a pronoun."""
        if self._uncounted.match(text, mention.end):
            return False
        return text[mention.start : mention.end].lower() != "one" or bool(self._counting.search(before))


def _is_same(value: Value, said: str) -> bool:
    return not isinstance(value, dict) and normalise(value) == normalise(said)
