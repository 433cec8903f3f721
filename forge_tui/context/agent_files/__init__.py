"""The instructions, skills and commands that people keep for other coding agents."""
