"""Git work: worktrees, trees, snapshots, commits, hooks and merges."""
