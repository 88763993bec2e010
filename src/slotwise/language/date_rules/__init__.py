"""The actions of the date grammars in `data/LANGUAGE/dates.toml`. Each is a method that returns None to decline."""

from slotwise.language.date_rules.calendar import TodayUnknownError
from slotwise.language.date_rules.ranges import DateRules

__all__ = ["DateRules", "TodayUnknownError"]
