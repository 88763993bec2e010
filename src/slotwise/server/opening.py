"""The assistant that a server's settings describe."""

from slotwise.assistant import Assistant
from slotwise.server.settings import Settings


def open_assistant(settings: Settings) -> Assistant:
    """Return the assistant for one worker."""
    return Assistant(settings.domain, settings.model, store=settings.store, listed_only=settings.anonymous)
