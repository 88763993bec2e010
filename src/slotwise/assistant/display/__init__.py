"""What a chat window shows beside a reply: cards for its rows, chips for the search, and buttons for what to say."""

from slotwise.assistant.display.buttons import Button
from slotwise.assistant.display.openings import Openings
from slotwise.assistant.display.turn import Display, display_of

__all__ = ["Button", "Display", "Openings", "display_of"]
