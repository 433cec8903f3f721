"""Filling a worktree with files: from a pool of finished worktrees, and with submodules."""
