"""The command table, and the commands that need no engine."""
