"""The public `Assistant`, and the domains that it talks about."""

from slotwise.assistant.conversation import MAX_MESSAGE_LENGTH, Answer, Assistant, Conversation
from slotwise.assistant.domains import LoadedDomain, load_domain

__all__ = ["MAX_MESSAGE_LENGTH", "Answer", "Assistant", "Conversation", "LoadedDomain", "load_domain"]
