"""A conversation between two turns."""

from dataclasses import dataclass, field, replace

from slotwise.actions import Booking, Notes
from slotwise.dialogue import Belief, Response, Turn


@dataclass(frozen=True)
class Progress:
    turns: tuple[Turn, ...] = ()
    """Those that the tracker has read. One that the clerk answered alone is not among them."""
    belief: Belief = field(default_factory=Belief)
    response: Response = field(default_factory=lambda: Response(""))
    said_to_tracker: str = ""
    """The last reply, unless it was about an action."""
    doubted: Belief | None = None
    """What the last reply asked the user to confirm."""
    notes: Notes = field(default_factory=Notes)
    recorded: Booking | None = None
    """What the reply says is recorded. The caller commits it before showing the reply."""

    def answered(self, reply: str) -> "Progress":
        """The conversation after a message that got this reply without the tracker."""
        response = replace(self.response, reply=reply, template=None)
        return replace(self, belief=self.belief.standing(), response=response, doubted=None, recorded=None)
