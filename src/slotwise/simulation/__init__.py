"""A simulated user, who talks to the table assistant and so yields labelled dialogues for any table."""

from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.dialogues import simulate
from slotwise.simulation.made_up import MadeUpDatabase, made_up_databases, subjects

__all__ = ["Behaviour", "MadeUpDatabase", "made_up_databases", "simulate", "subjects"]
