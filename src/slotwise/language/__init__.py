"""Finding values in text: listed ones by a lexicon, and numbers, times and dates by parsing."""

from slotwise.language.lexicon import Lexicon, Match
from slotwise.language.quantities import Quantity, find_quantities

__all__ = ["Lexicon", "Match", "Quantity", "find_quantities"]
