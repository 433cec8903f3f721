"""Judging a change that has passed the gate. docs/milestones.md says how."""
