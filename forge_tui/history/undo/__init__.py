"""Undo: finding what a run changed, planning how to take it back, and doing so."""
