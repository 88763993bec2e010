"""AG-DST's sequences.

<utt/> <sys> what else? <user> a cheap one </utt>  <gen/>    <ds/> previous state </ds> </gen>   <ds/> draft </ds>
<utt/> <sys> what else? <user> a cheap one </utt>  <amend/>  <ds/> draft </ds>        </amend>   <ds/> state </ds>

The second pass may read earlier exchanges too, and a row's name may stand between <name/> and </name>.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from slotwise.dialogue import Labels, State, Turn
from slotwise.systems.agdst.config import AgDstConfig
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.history import History, fit_history
from slotwise.systems.causal.packing import Piece
from slotwise.systems.causal.states import Spelling, StateFormat, slot_token
from slotwise.systems.causal.vocabulary import TARGET, USER, mark, plain

Pass = Literal["gen", "amend"]

# Each special token, and the ordinary text that stands for it in a model without them.
_IN_WORDS = {
    "<utt/>": "",
    "</utt>": "\n",
    "<sys>": " system:",
    "<user>": " user:",
    "<gen/>": " generate",
    "</gen>": "",
    "<amend/>": " amend",
    "</amend>": "",
    "<ds/>": " state",
    "</ds>": "\n",
    "<req>": " ; requests",
    "<nm>": " not mentioned",
    "<dc>": " dont care",
}
_NAME_IN_WORDS = {"<name/>": " [", "</name>": " ]"}


def added_tokens(config: AgDstConfig, slots: Iterable[str]) -> list[str]:
    return [*_in_words(config), *map(slot_token, slots)] if config.special_tokens else []


def _in_words(config: AgDstConfig) -> dict[str, str]:
    return _IN_WORDS | _NAME_IN_WORDS if config.mark_names else _IN_WORDS


class AgDstText:
    def __init__(self, config: AgDstConfig, backbone: Backbone) -> None:
        self._config, self._encode, self._window = config, backbone.vocabulary.encode, backbone.outline.shape.window
        marks = {name: mark(name) if config.special_tokens else text for name, text in _in_words(config).items()}
        self._marks = marks
        asking = marks["<req>"] if backbone.outline.requests else ""
        spelling = Spelling(config.special_tokens, asking, marks["<dc>"], marks["<nm>"], config.all_slots)
        self.states = StateFormat(dict(backbone.outline.slots), spelling)
        self._user, self._target = (USER, TARGET) if config.tags else (0, 0)
        names = sorted(backbone.outline.names if config.mark_names else (), key=len, reverse=True)
        self._names = re.compile(rf"(?:{'|'.join(map(re.escape, names))})(?!\w)") if names else None
        self._exchange = lru_cache(maxsize=1 << 16)(self._encode_exchange)

    def prompt(self, turns: Sequence[Turn], state: State, pass_: Pass) -> History:
        """`state` is the previous one, or the draft."""
        marks, encode = self._marks, self._encode
        shown = marks["<ds/>"] + self.states.write(state) + marks["</ds>"]
        if pass_ == "gen" and self._config.inputs == "history":
            shown = ""
        task = encode(marks[f"<{pass_}/>"] + shown + marks[f"</{pass_}>"]) + encode(marks["<ds/>"], self._target)
        count = self._config.amending_exchanges if pass_ == "amend" else 1
        read = turns[-count:] if self._config.inputs == "state" else turns
        exchanges = [self._exchange(turn.system, turn.user) for turn in read]
        room = self._window - self._config.longest_output
        return fit_history(encode(marks["<utt/>"]), exchanges, encode(marks["</utt>"]) + task, room)

    def output(self, state: State, requests: Iterable[str] = ()) -> list[int]:
        """It ends in the token that stops decoding."""
        text = self.states.write(state) + self.states.write_requests(requests) + self._marks["</ds>"]
        return self._encode(text, self._target)

    def target(self, labels: Labels) -> Piece:
        tokens = self.output(labels.state or {}, labels.requests or ())
        is_cut = labels.requests is None and self.states.write_requests()  # The stop would say "no requests".
        return Piece(tokens[:-1] if is_cut else tokens, 1)

    def _encode_exchange(self, system: str, user: str) -> list[int]:
        marks = self._marks
        texts = [plain(system), plain(user)]
        if self._names:
            texts = [self._names.sub(lambda name: marks["<name/>"] + name[0] + marks["</name>"], it) for it in texts]
        return self._encode(marks["<sys>"] + texts[0]) + self._encode(marks["<user>"] + texts[1], self._user)
