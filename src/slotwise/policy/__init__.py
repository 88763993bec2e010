"""The table assistant's responders."""

from slotwise.policy.move import order_for
from slotwise.policy.state_policy import StatePolicy
from slotwise.policy.table_policy import TablePolicy, introduction
from slotwise.policy.wording import Manner

__all__ = ["Manner", "StatePolicy", "TablePolicy", "introduction", "order_for"]
