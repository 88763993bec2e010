"""What a conversation remembers of its actions. Stores hold it, so every later release must read it."""

from pydantic import AliasChoices, BaseModel, Field

from slotwise.dialogue import Scalar
from slotwise.policy.form.draft import CANCEL, CHANGE, CONFIRM, Draft
from slotwise.policy.form.references import new_reference


class Step(BaseModel):
    """A booking, change or cancellation that this conversation recorded."""

    reference: str
    revision: int
    replaced: dict[str, Scalar]
    """For a change, the details before it."""


class FormState(BaseModel):
    """What the form policy remembers between turns."""

    draft: Draft | None = None
    enquiry: Draft | None = None
    """What the user has asked about being free, and not yet asked to book."""
    is_filtered: bool = False
    """The rows that the search last found were only those that are free, so "the second one" is among them."""
    references: list[str] = []
    """Those that "my booking" may mean."""
    pending: str | None = Field(default=None, validation_alias=AliasChoices("pending", "wanted"))
    """`CANCEL` or `CHANGE`, if the last reply asked of which booking."""
    latest: Step | None = None
    """What "undo" means, until the search changes."""
    wants_several: bool = False
    """The user searched for several rooms or the like, and has not been told that one is booked at a time."""

    @property
    def has_the_floor(self) -> bool:
        """Whether the last reply was the form's, so that the next message answers none of the search's questions."""
        return bool((self.draft and self.draft.asked) or (self.enquiry and (self.enquiry.asked or self.enquiry.key)))

    def begin(self, draft: Draft) -> None:
        """Make what the user had in mind a booking that is under way."""
        draft.reference = draft.reference or new_reference()
        self.draft, self.enquiry, self.latest = draft, None, None

    def remember(self, reference: str) -> None:
        self.references = [*dict.fromkeys([*self.references, reference])]

    def is_unsure_since(self, before: "FormState") -> bool:
        """Whether the turn put a detail in doubt, or asked for one again having read nothing."""
        old, new = before.draft, self.draft
        if new is None or new.asked not in new.asks or new.asked in (CONFIRM, CANCEL, CHANGE):
            return False
        return new.asked in new.unsure or (
            old is not None and (old.asked, old.key, old.details) == (new.asked, new.key, new.details)
        )
