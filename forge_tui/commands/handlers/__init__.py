"""The functions that the command table names, by topic. None of them needs an engine."""
