"""A simulated user, who talks to a system through a noisy channel and so yields labelled dialogues for any table."""

from slotwise.simulation.behaviour import SPOKEN, Behaviour
from slotwise.simulation.dialogues import simulate
from slotwise.simulation.made_up import MadeUpDatabase, made_up_databases, subjects
from slotwise.simulation.phrasebooks import read_phrasebooks
from slotwise.simulation.sources import open_domain
from slotwise.simulation.written import written

__all__ = [
    "SPOKEN",
    "Behaviour",
    "MadeUpDatabase",
    "made_up_databases",
    "open_domain",
    "read_phrasebooks",
    "simulate",
    "subjects",
    "written",
]
