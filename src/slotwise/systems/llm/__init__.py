"""A tracker that asks a language model, on any OpenAI-compatible server, for each turn's edits.

It needs the `llm` extra. Nothing is trained: the model is told the columns, and may be shown a few labelled turns.
"""

from slotwise.errors import needs_extra

with needs_extra("llm"):
    from slotwise.systems.llm.client import LanguageModel
    from slotwise.systems.llm.tracker import LlmTracker, draw_examples

__all__ = ["LanguageModel", "LlmTracker", "draw_examples"]
