"""Which domain a reply is about, for corpora that do not say."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from slotwise.corpora.delexicalisation.cues import SlotCues, owners, phrasebook, words
from slotwise.corpora.delexicalisation.mention import Mention
from slotwise.dialogue import Schema, State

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
