"""Worktrees, commands, the gate and shipping."""
