"""How often the simulated user does each thing."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, ValidationError

from slotwise.errors import invalid
from slotwise.tables.settings import Settings

Rate = Annotated[float, Field(ge=0, le=1)]


class Behaviour(Settings):
    """Each rate is the probability of a behaviour wherever it is possible. A rate of 0 removes it."""

    # What is asked for
    table_only: Rate = 0.18
    """Opens with no constraint: "I need a hotel"."""
    several_slots: Rate = 0.5
    """Adds one more constraint to a turn, and then perhaps another."""
    off_goal: Rate = 0.1
    """Takes a constraint from another row than the goal, so that nothing may match."""
    unknown_value: Rate = 0.04
    """Wants a value that the table lacks."""
    dontcare: Rate = 0.14
    exclusion: Rate = 0.1
    alternatives: Rate = 0.1
    bounds: Rate = 0.86
    """Gives a limit for a number, time or date. Halved for a column of few values."""
    ranges: Rate = 0.18
    """Gives the limit a second end."""
    ordering: Rate = 0.08
    name_row: Rate = 0.05

    # How the talk goes
    short_answer: Rate = 0.7
    other_slot: Rate = 0.14
    """Passes over the question and speaks of another slot."""
    change_of_mind: Rate = 0.14
    persistence: Rate = 0.95
    """Changes a constraint when nothing matches, rather than leaving."""
    drop: Rate = 0.14
    """Makes a change by withdrawing the constraint."""
    request: Rate = 0.45
    several_goals: Rate = 0.25
    """Asks for one more fact in the same turn."""
    yes_no_question: Rate = 0.35
    """Asks for a fact by guessing at it: "is it in the north?"."""
    another: Rate = 0.18
    accept: Rate = 0.4
    undo: Rate = 0.04
    restart: Rate = 0.015
    switch: Rate = 0.15
    """Turns to another table. Four times as likely once content with this one."""
    carry: Rate = 0.6
    """Refers to a constraint on another table: "in the same area"."""
    courtesy: Rate = 0.14
    """Greets, thanks and says please. Four times as likely on leaving."""
    small_talk: Rate = 0.04

    # How it is put
    paraphrase: Rate = 0.3
    """Uses words for a value that the schema does not list."""
    number_words: Rate = 0.2
    relative_dates: Rate = 0.6
    self_correction: Rate = 0.04
    hesitation: Rate = 0.04
    false_start: Rate = 0.02
    """Breaks a sentence off and starts it again."""
    terse: Rate = 0.12
    typos: Rate = 0.05
    """The probability for each listed value, and again for the rest of the sentence."""
    any_case: Rate = 0.5
    no_punctuation: Rate = 0.35

    # How it is heard
    recognition_errors: Rate = 0
    """A turn's confidence, which is the probability that a value is heard right, is drawn around 1 less this."""
    explicit_confirmation: Rate = 0.6
    """Below this confidence, the system asks whether it heard right."""
    implicit_confirmation: Rate = 0.95
    """Below this confidence, the operator says what it heard. The table assistant always does."""

    def changed(self, settings: Iterable[str]) -> "Behaviour":
        """Return a copy with settings such as `hesitation=0.3`."""
        given = {name.strip(): rate.strip() for name, _, rate in (setting.partition("=") for setting in settings)}
        try:
            return Behaviour.model_validate(self.model_dump() | given)
        except ValidationError as error:
            raise invalid("--set", error) from error


# SimDial's rates, and none of what SimDial or speech lacks.
SPOKEN = Behaviour(
    table_only=0.5,
    several_slots=0.3,
    dontcare=0.1,
    several_goals=0.4,
    yes_no_question=0.4,
    request=0.6,
    change_of_mind=0.1,
    courtesy=0.25,
    self_correction=0.2,
    hesitation=0.4,
    false_start=0.1,
    recognition_errors=0.3,
    **dict.fromkeys(("off_goal", "unknown_value", "exclusion", "alternatives", "ordering", "name_row", "drop"), 0),
    **dict.fromkeys(("another", "undo", "restart", "small_talk", "paraphrase", "typos", "any_case"), 0),
)
