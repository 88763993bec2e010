"""The table assistant's responders."""

from slotwise.policy.state_policy import StatePolicy
from slotwise.policy.table_policy import TablePolicy, introduction, order_for

__all__ = ["StatePolicy", "TablePolicy", "introduction", "order_for"]
