"""A booking that is not recorded yet, as a conversation remembers it. Stores hold it."""

from pydantic import BaseModel

from slotwise.dialogue import Row, Scalar, Value
from slotwise.policy.form.booking import Booking
from slotwise.policy.form.filling.when import When

CONFIRM, CANCEL, CHANGE = "<confirm>", "<cancel>", "<change>"
_STEPS_KEPT = 8


class Opening(BaseModel):
    """Something free that a reply has offered: a row, with a date, a time or a quantity."""

    key: Row
    name: str
    details: dict[str, Scalar]


class Draft(BaseModel):
    action: str
    reference: str
    """Chosen at the start, so that confirming twice records once. It is "" until the user asks to book."""
    revision: int = 1
    key: Row = {}
    """Empty until the user has chosen a row."""
    row_name: str = ""
    details: dict[str, Scalar] = {}
    asked: str | None = None
    """What the last reply asked: a slot, `CONFIRM`, `CANCEL` or `CHANGE`."""
    asks: dict[str, int] = {}
    unsure: dict[str, list[Scalar]] = {}
    """Slots that must be asked about, whatever they hold, each with the values that may be meant."""
    known: dict[str, Scalar] = {}
    """The details against which a summary marks changes: those recorded, or else those last summed up."""
    earlier: list[dict[str, Scalar]] = []
    """The details before each of the latest messages that changed them, for "undo"."""
    night: str | None = None
    """The date whose night the user spoke of."""
    when: When | None = None
    """What the user has said of the day and the time, short of naming them."""
    offers: list[Opening] = []
    """What the last reply said is free."""
    is_cut: bool = False
    """The offers skip from the first times of a day to its last."""
    among: dict[str, Value] = {}
    """Where rows are slots, the constraints that the row of another date or time must meet too."""
    implied: list[str] = []
    """The slots that a row has filled, and not the user."""
    quoted: int | float | None = None
    """The total in the last summary, or in the last quote."""
    agreed: int | float | None = None
    """The total that is recorded."""

    @staticmethod
    def revising(booking: Booking) -> "Draft":
        kept = {name: getattr(booking, name) for name in ("action", "reference", "key", "row_name", "details")}
        return Draft(**kept, revision=booking.revision + 1, known=booking.details, agreed=booking.total)

    def sure_of(self, slot: str) -> str | None:
        """Return a date or a time that it has and that is not in doubt."""
        return str(self.details[slot]) if slot in self.details and slot not in self.unsure else None

    def reopen(self, slot: str) -> None:
        """Have a slot asked for again. What it holds is kept meanwhile."""
        if slot in self.details:
            self.unsure[slot] = []

    def forget_implied(self) -> None:
        """Drop what a row has filled in, since another row is now meant."""
        self.details = {name: it for name, it in self.details.items() if name not in self.implied}
        self.unsure, self.implied = {name: it for name, it in self.unsure.items() if name not in self.implied}, []

    def remember_step(self, before: dict[str, Scalar]) -> None:
        """Keep the details as they were before a message, if it has changed them."""
        if self.details != before:
            self.earlier = [*self.earlier[-_STEPS_KEPT:], before]
