"""Judging a change that has passed the gate. docs/review.md says how."""
