"""How often the simulated user does each thing."""

from typing import Annotated

from pydantic import Field

from slotwise.tables.settings import Settings

Rate = Annotated[float, Field(ge=0, le=1)]


class Behaviour(Settings):
    """Each rate is the chance of a behaviour wherever it is possible. A rate of 0 removes it."""

    # What is wanted
    table_only: Rate = 0.18
    """Opens with no wish: "I need a hotel"."""
    several_slots: Rate = 0.5
    """Adds one more wish to a turn, and then perhaps another."""
    off_goal: Rate = 0.1
    """Takes a wish from another row than the goal, so that nothing may match."""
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
    """Changes a wish when nothing matches, rather than leaving."""
    drop: Rate = 0.14
    """Makes a change by withdrawing the wish."""
    request: Rate = 0.45
    another: Rate = 0.18
    accept: Rate = 0.4
    undo: Rate = 0.04
    restart: Rate = 0.015
    switch: Rate = 0.15
    """Turns to another table. Four times as likely once content with this one."""
    carry: Rate = 0.6
    """Refers to a value wanted of another table: "in the same area"."""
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
    terse: Rate = 0.12
    typos: Rate = 0.05
    """The chance for each listed value, and again for the rest of the sentence."""
    any_case: Rate = 0.5
    no_punctuation: Rate = 0.35
