"""AG-DST's sequences.

<utt/> <sys> what else? <user> a cheap one </utt>  <gen/>    <ds/> previous state </ds> </gen>   <ds/> draft </ds>
<utt/> <sys> what else? <user> a cheap one </utt>  <amend/>  <ds/> draft </ds>        </amend>   <ds/> state </ds>
"""

from collections.abc import Iterable, Sequence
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


def added_tokens(config: AgDstConfig, slots: Iterable[str]) -> list[str]:
    return [*_IN_WORDS, *map(slot_token, slots)] if config.special_tokens else []


class AgDstText:
    def __init__(self, config: AgDstConfig, backbone: Backbone) -> None:
        self._config, self._encode, self._window = config, backbone.vocabulary.encode, backbone.outline.shape.window
        self._marks = marks = {name: mark(name) if config.special_tokens else text for name, text in _IN_WORDS.items()}
        asking = marks["<req>"] if backbone.outline.requests else ""
        spelling = Spelling(config.special_tokens, asking, marks["<dc>"], marks["<nm>"], config.all_slots)
        self.states = StateFormat(dict(backbone.outline.slots), spelling)
        self._user, self._target = (USER, TARGET) if config.tags else (0, 0)

    def prompt(self, turns: Sequence[Turn], state: State, pass_: Pass) -> History:
        """`state` is the previous one, or the draft."""
        marks, encode = self._marks, self._encode
        shown = marks["<ds/>"] + self.states.write(state) + marks["</ds>"]
        if pass_ == "gen" and self._config.inputs == "history":
            shown = ""
        task = encode(marks[f"<{pass_}/>"] + shown + marks[f"</{pass_}>"]) + encode(marks["<ds/>"], self._target)
        exchanges = [
            encode(marks["<sys>"] + plain(turn.system)) + encode(marks["<user>"] + plain(turn.user), self._user)
            for turn in (turns[-1:] if self._config.inputs == "state" else turns)
        ]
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
