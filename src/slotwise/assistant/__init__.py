"""The public `Assistant`."""

from slotwise.assistant.answer import Answer
from slotwise.assistant.assistant import Assistant
from slotwise.assistant.conversation import MAX_MESSAGE_LENGTH, Conversation
from slotwise.assistant.search import SearchResult

__all__ = ["MAX_MESSAGE_LENGTH", "Answer", "Assistant", "Conversation", "SearchResult"]
