"""Commands about the ledger, decisions, memories, skills and rules."""
