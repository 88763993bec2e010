"""What is free: working it out from the ledger, reading a question about it, and offering it."""
