"""The search policy, the form policy, and the wording of their replies."""

from slotwise.policy.nlg import NLGConfig
from slotwise.policy.results import order_for
from slotwise.policy.schema_policy import SchemaPolicy, assume_booked
from slotwise.policy.table_policy import TablePolicy, introduction

__all__ = ["NLGConfig", "SchemaPolicy", "TablePolicy", "assume_booked", "introduction", "order_for"]
