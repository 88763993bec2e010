"""Finding values in text: listed ones by a lexicon, and amounts, times and dates by one reader each."""

from slotwise.language.amounts import Amount, whole_amount
from slotwise.language.dates import whole_date
from slotwise.language.expressions import DateOrder, Expression, Interval
from slotwise.language.lexicon import Lexicon, Match
from slotwise.language.quantities import Quantity, find_quantities, read_values
from slotwise.language.times import whole_time

__all__ = [
    "Amount",
    "DateOrder",
    "Expression",
    "Interval",
    "Lexicon",
    "Match",
    "Quantity",
    "find_quantities",
    "read_values",
    "whole_amount",
    "whole_date",
    "whole_time",
]
