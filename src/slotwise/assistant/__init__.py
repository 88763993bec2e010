"""The public `Assistant`."""

from slotwise.assistant.conversation import MAX_MESSAGE_LENGTH, Answer, Assistant, Conversation

__all__ = ["MAX_MESSAGE_LENGTH", "Answer", "Assistant", "Conversation"]
