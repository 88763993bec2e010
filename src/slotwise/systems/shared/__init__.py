"""What several systems share. `slotwise.systems` exports the parts that a new system needs."""
