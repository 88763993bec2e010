"""The assistant that a server's settings describe."""

from prometheus_client import Counter

from slotwise.assistant import Assistant
from slotwise.server.settings import Settings
from slotwise.server.threads import spare_thread

_FALLBACK_TURNS = Counter("slotwise_llm_turns", "Turns, by what came of the language-model fallback.", ["outcome"])


def open_assistant(settings: Settings) -> Assistant:
    """Return the assistant for one worker. Turns that wait for a language model keep no others waiting."""
    assistant = Assistant(
        settings.domain,
        settings.model,
        store=settings.store,
        listed_only=settings.anonymous,
        llm=settings.llm,
        llm_model=settings.llm_model,
        llm_timeout=settings.llm_timeout,
        auto_refresh=False,  # A chore reads saved files.
    )
    if assistant.language_model:
        assistant.language_model.waiting = spare_thread
    if assistant.fallback:
        counters = {outcome: _FALLBACK_TURNS.labels(outcome) for outcome in assistant.fallback.outcomes}
        assistant.fallback.observe = lambda outcome: counters[outcome].inc()
    return assistant
