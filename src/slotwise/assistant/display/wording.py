"""The phrasebook of buttons and cards."""

from typing import Any

from slotwise.language.phrasebook import languages_with, load_phrasebook


def wording(language: str) -> dict[str, Any]:
    """Return the language's `display` phrasebook or, as for replies, the English one if it has none."""
    return load_phrasebook(language if language in languages_with("display") else "en", "display")
