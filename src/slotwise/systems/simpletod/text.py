"""SimpleTOD's sequence.

<|context|> <|user|> a cheap hotel <|system|> which area? <|user|> the north <|endofcontext|>
<|belief|> <hotel.area> north <hotel.pricerange> cheap <|endofbelief|>
<|dbsearch|> hotel two <|endofdbsearch|>
<|action|> recommend <hotel.name> , offerbook hotel <|endofaction|>
<|response|> i recommend [name] . shall i book it? <|endofresponse|>
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, get_args

from slotwise.corpora import CHOICE, PLACEHOLDER
from slotwise.dialogue import DialogueAct, State, Turn
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.history import History, fit_history
from slotwise.systems.causal.states import Spelling, StateFormat, slot_token
from slotwise.systems.causal.vocabulary import FENCE, mark, plain
from slotwise.systems.simpletod.config import SimpleTodConfig

Segment = Literal["context", "belief", "dbsearch", "action", "response"]

_MARKERS = (
    *(f"<|{end}{segment}|>" for segment in get_args(Segment) for end in ("", "endof")),
    *("<|user|>", "<|system|>", "<|request|>"),
)
_COUNTS = ("none", "one", "two", "three", "many")


def added_tokens(config: SimpleTodConfig, slots: Iterable[str]) -> list[str]:
    keys = list(slots)
    names = [*(key.partition(".")[2].lower() for key in keys), CHOICE] if config.end_to_end else []
    tokens = [*_MARKERS, *map(slot_token, keys), *(f"[{name}]" for name in names)]
    return tokens if config.added_tokens else []


class SimpleTodText:
    def __init__(self, config: SimpleTodConfig, backbone: Backbone) -> None:
        self._config, self._vocabulary, self._encode = config, backbone.vocabulary, backbone.vocabulary.encode
        self._room = backbone.outline.shape.window - config.longest_output
        asking = (self._marker("request") or " ;") if backbone.outline.requests else ""
        self.states = StateFormat(dict(backbone.outline.slots), Spelling(config.added_tokens, asking))
        self._domains = {key.partition(".")[0] for key, _ in backbone.outline.slots}

    def opening(self, segment: Segment) -> list[int]:
        return self._encode(self._marker(segment))

    def closing(self, segment: Segment) -> list[int]:
        """Its last token stops decoding."""
        is_one_token = self._config.markers and self._config.added_tokens
        return self._encode(self._marker(f"endof{segment}")) + ([] if is_one_token else self._encode("\n"))

    def history(self, turns: Sequence[Turn]) -> History:
        system, user = self._marker("system"), self._marker("user")
        exchanges = [
            (self._encode(system + plain(turn.system)) if turn.system else []) + self._encode(user + plain(turn.user))
            for turn in turns
        ]
        closing = self.closing("context") if self._config.markers else []
        return fit_history(self.opening("context"), exchanges, closing, self._room)

    def belief(self, state: State, requests: Iterable[str] = ()) -> tuple[list[int], list[int]]:
        """The state, and then the requests with the segment's end."""
        stated = self._encode(self.states.write(state) + self.states.write_requests())
        whole = self._encode(self.states.write(state) + self.states.write_requests(requests))
        return stated, whole[len(stated) :] + self.closing("belief")

    def search(self, domain: str | None, count: int | None) -> list[int]:
        """The whole segment. `count` is None for a domain that has no table."""
        if self._config.database == "none":
            return []
        found = "" if count is None else _COUNTS[min(count, len(_COUNTS) - 1)]
        return self.opening("dbsearch") + self._encode(plain(f"{domain or ''} {found}")) + self.closing("dbsearch")

    def actions(self, acts: Iterable[DialogueAct]) -> list[int]:
        groups = [
            plain(act) + "".join(self.states.heads.get(each.slot) or plain(each.slot) for each in members)
            for act, members in groupby(dict.fromkeys(each._replace(value="") for each in acts), lambda each: each.act)
        ]
        return self._encode(" ,".join(groups)) + self.closing("action")

    def response(self, template: str) -> list[int]:
        def one_token(match: re.Match[str]) -> str:
            return mark(match[0].strip()) if match[0].strip() in self._vocabulary.added else match[0]

        return self._encode(re.sub(rf" ?{PLACEHOLDER.pattern}", one_token, plain(template))) + self.closing("response")

    def read(self, segment: Segment, tokens: list[int] | None) -> str | None:
        """The text of a segment that was decoded up to its stop."""
        if tokens is None:
            return None
        return self._vocabulary.decode(tokens).removesuffix(self._vocabulary.decode(self.closing(segment)[:-1]))

    def read_domain(self, actions: str) -> str | None:
        """The first that the actions name."""
        named = [key.partition(".")[0] for key in self.states.keys_in(actions)]
        return next(iter(named + [word for word in re.findall(r"\w+", actions) if word in self._domains]), None)

    def read_template(self, response: str) -> str:
        parts = re.sub(r"<\|\w*\|>", " ", response).split(FENCE)
        parts[1::2] = [f" {name}" if PLACEHOLDER.fullmatch(name) else " " for name in parts[1::2]]
        return " ".join("".join(parts).split())

    def _marker(self, name: str) -> str:
        if not self._config.markers:
            return ""
        return mark(f"<|{name}|>") if self._config.added_tokens else f" <|{name}|>"
