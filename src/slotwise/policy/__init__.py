"""The table assistant's responders."""

from slotwise.policy.errand import assume_booked
from slotwise.policy.move import order_for
from slotwise.policy.schema_policy import SchemaPolicy
from slotwise.policy.table_policy import TablePolicy, introduction
from slotwise.policy.wording import Manner

__all__ = ["Manner", "SchemaPolicy", "TablePolicy", "assume_booked", "introduction", "order_for"]
