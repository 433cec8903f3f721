"""The user's git hooks: finding them, and giving them a place to run."""
