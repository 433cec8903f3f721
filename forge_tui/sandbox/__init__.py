"""Runs shell commands, confined by bubblewrap or Seatbelt."""
